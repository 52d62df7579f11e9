package project

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(])@((?:\\ |\S)+)`)
})

// imports lists the paths that text names as @path outside code, each once.
func imports(text string) (names []string) {
	fence, seen := "", map[string]bool{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case opensFence(line):
			fence = leadingRun(line)
		case strings.Contains(line, "@"):
			for _, match := range importPattern().FindAllStringSubmatch(withoutSpans(line), -1) {
				name, _, _ := strings.Cut(match[1], "#")
				name = strings.TrimRight(strings.ReplaceAll(name, `\ `, " "), `.,;:!?)"'*`)
				if name != "" && !seen[name] {
					names, seen[name] = append(names, name), true
				}
			}
		}
	}
	return names
}

func opensFence(line string) bool {
	return strings.HasPrefix(line, "~~~") ||
		strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")
}

// leadingRun returns the repeats of its first byte that s starts with.
func leadingRun(s string) string { return s[:len(s)-len(strings.TrimLeft(s, s[:1]))] }

// withoutSpans blanks the `code spans` in a line.
func withoutSpans(line string) string {
	var out strings.Builder
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			return out.String() + line
		}
		out.WriteString(line[:start] + " ")
		ticks := leadingRun(line[start:])
		line = line[start+len(ticks):]
		if _, after, closed := strings.Cut(line, ticks); closed {
			line = after
		}
	}
}

// looksLikeFile tells an import worth missing from @someone or @types/node.
func looksLikeFile(name string) bool {
	return strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") ||
		strings.HasPrefix(name, "~/") || strings.EqualFold(filepath.Ext(name), ".md")
}

// target is the path that an import in the folder dir names.
func (b boundary) target(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok && b.home != "" {
		return filepath.Join(b.home, rest)
	}
	// To Windows two leading slashes name another machine, which even a look would contact.
	if filepath.IsAbs(name) && !strings.HasPrefix(filepath.ToSlash(name), "//") {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
