package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// fewFiles are scanned sooner than a process starts.
const fewFiles = 32

// Ripgrep is the program of that name.
type Ripgrep struct {
	Path string
	Env  []string
}

// FindRipgrep returns nil if it is not on PATH.
func FindRipgrep(env []string) *Ripgrep {
	path, err := exec.LookPath("rg")
	if err != nil {
		return nil
	}
	return &Ripgrep{path, env}
}

// sieve drops files that cannot match. If anything goes wrong, it drops none.
func (r *Ripgrep) sieve(ctx context.Context, pattern *Pattern, paths []string) []string {
	if r == nil || len(paths) < fewFiles {
		return paths
	}
	args := []string{"--no-config", "--files-with-matches", "--null", "--text", "--regexp", widen(pattern.tree), "--"}
	options, kept := len(args), map[string]bool{}
	for _, path := range paths {
		// Ripgrep reads a named file to its end, even gigabytes that the scan would skip as binary.
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxBlock {
			args = append(args, path)
		} else {
			kept[path] = true
		}
	}
	if len(args) == options { // it would search its own folder
		return paths
	}
	cmd := exec.CommandContext(ctx, r.Path, args...)
	cmd.Env = append([]string{}, r.Env...) // nil would mean this process's own, keys and all
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if foundNone := exited && exit.ExitCode() == 1 && len(exit.Stderr) == 0; err != nil && !foundNone {
		return paths
	}
	for path := range strings.SplitSeq(string(out), "\x00") {
		kept[path] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !kept[path] })
}

// foreignBytes is any run of bytes that are not ASCII: a character, or a piece of another encoding.
const foreignBytes = `(?-u:[\x80-\xff])+`

// widen writes an expression in ripgrep's syntax that matches every line that re
// does, and perhaps more. The two read some of the same text differently, such as \w and \b.
func widen(re *syntax.Regexp) string {
	subs := make([]string, len(re.Sub))
	for i, sub := range re.Sub {
		subs[i] = "(?:" + widen(sub) + ")"
	}
	switch re.Op {
	case syntax.OpLiteral:
		return widenLiteral(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCharClass:
		return widenClass(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return widenClass([]rune{0, unicode.MaxRune})
	case syntax.OpBeginLine, syntax.OpBeginText:
		return "^"
	case syntax.OpEndLine, syntax.OpEndText:
		return `\r?$`
	case syntax.OpConcat, syntax.OpCapture:
		return strings.Join(subs, "")
	case syntax.OpAlternate:
		return strings.Join(subs, "|")
	case syntax.OpStar:
		return subs[0] + "*"
	case syntax.OpPlus:
		return subs[0] + "+"
	case syntax.OpQuest:
		return subs[0] + "?"
	case syntax.OpRepeat:
		return fmt.Sprintf("%s{%d,}", subs[0], re.Min)
	}
	return "x{0}"
}

func widenLiteral(runes []rune, fold bool) string {
	var out strings.Builder
	for _, r := range runes {
		if r == utf8.RuneError { // to Go, any stray byte is this
			out.WriteString(foreignBytes)
		} else {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
	if fold {
		return "(?i:" + out.String() + ")"
	}
	return out.String()
}

func widenClass(ranges []rune) string {
	var ascii strings.Builder
	var choices []string
	for pair := range slices.Chunk(ranges, 2) {
		if pair[0] < utf8.RuneSelf {
			fmt.Fprintf(&ascii, `\x%02x-\x%02x`, pair[0], min(pair[1], utf8.RuneSelf-1))
		}
		if pair[1] >= utf8.RuneSelf {
			choices = []string{foreignBytes}
		}
	}
	if ascii.Len() > 0 {
		choices = append(choices, "["+ascii.String()+"]")
	}
	return "(?:" + strings.Join(choices, "|") + ")"
}
