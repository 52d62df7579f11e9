package builtin

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/tools/internal/mend"
)

const timeoutAdvice = "give timeout_ms, in milliseconds"

func (s *Shell) translateBash(c *mend.Call) {
	var words []string
	if json.Unmarshal([]byte(c.Get("command").String()), &words) == nil {
		if line, ok := commandLine(words); ok {
			c.Set("command", line)
		}
	}
	translateTimeout(c)
	c.Take("sandbox_permissions", "use_default")
	if c.Get("sandbox_permissions").Str == "require_escalated" {
		c.Replace("sandbox_permissions", "unsandboxed", true)
	}
	if folder, patch, ok := patchCommand(c.Get("command").Str); ok && (folder == "" || !c.Get("workdir").Exists()) {
		c.Tool = "apply_patch"
		c.Replace("command", "patch", patch)
		c.Remove("timeout", "timeout_ms", "background", "unsandboxed") // no process is started
		if folder != "" {
			c.Set("workdir", folder)
		}
	}
	if first, rest, _ := strings.Cut(filepath.ToSlash(c.Get("workdir").Str), "/"); first == "~" {
		if home, err := os.UserHomeDir(); err == nil {
			c.Set("workdir", filepath.Join(home, rest))
		}
	}
	if folder := c.Get("workdir").Str; folder != "" && slices.Contains([]string{".", filepath.Clean(s.config.Cwd)}, filepath.Clean(folder)) {
		c.Remove("workdir")
	}
}

// translateTimeout reads a timeout, which some agents give in seconds and others in milliseconds.
// A bare number is taken only if the other unit would be absurd: under a tenth of a second, or over an hour.
func translateTimeout(c *mend.Call) {
	for _, name := range []string{"timeout_seconds", "timeout_secs", "timeout_sec", "timeout_s"} {
		if seconds, ok := c.Int(name); ok {
			c.Replace(name, "timeout_ms", seconds*1000)
		}
	}
	n, isNumber := c.Int("timeout")
	stated, _ := time.ParseDuration(c.Get("timeout").Str)
	switch {
	case isNumber && 0 < n && n < 100:
		c.Replace("timeout", "timeout_ms", n*1000)
	case isNumber && n > 3600:
		c.Replace("timeout", "timeout_ms", n)
	case stated >= time.Millisecond:
		c.Replace("timeout", "timeout_ms", stated.Milliseconds())
	}
}

// commandLine returns the command that runs a program with its arguments, given as words.
func commandLine(words []string) (string, bool) {
	switch {
	case len(words) == 1:
		return words[0], true
	case len(words) == 3 && slices.Contains([]string{"bash", "sh"}, path.Base(words[0])) && slices.Contains([]string{"-c", "-lc"}, words[1]):
		return words[2], true
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		switch {
		case slices.Contains([]string{"|", "||", "&&", "&", ";", "<", ">", ">>", "2>", "2>&1"}, word):
			return "", false // it may be meant for the shell or for the program
		case plainWord().MatchString(word) && (i > 0 || !strings.Contains(word, "=")):
		case runtime.GOOS == "windows" && words[0] != "apply_patch":
			return "", false // the shell may be PowerShell, which quotes otherwise
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " "), len(words) > 0
}

var (
	plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@%+=:,./-]+$`) })
	// patchStart captures the folder of a cd, and then a here-document's quote and delimiter if there is one.
	patchStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:cd ["']?([^"'$\n;&|]+?)["']? *&&\s*)?apply_?patch *(?:<< *(["']?)(\w+)["']? *\r?\n|')`)
	})
)

// patchCommand reads a command that only hands a patch to apply_patch, which Codex has as a program.
func patchCommand(command string) (folder, patch string, ok bool) {
	start := patchStart().FindStringSubmatch(command)
	if start == nil {
		return "", "", false
	}
	folder, quote, delimiter, rest := start[1], start[2], start[3], strings.TrimSpace(command[len(start[0]):])
	if delimiter == "" {
		patch, ok = strings.CutSuffix(rest, "'")
		return folder, strings.ReplaceAll(patch, `'\''`, "'"), ok && !strings.Contains(strings.ReplaceAll(patch, `'\''`, ""), "'")
	}
	patch, after, ended := strings.Cut(rest, "\n"+delimiter)
	// Nothing in a patch is expanded, so an escape against that has two readings.
	escaped := quote == "" && (strings.Contains(patch, `\$`) || strings.Contains(patch, "\\`"))
	return folder, patch, ended && after == "" && !escaped
}
