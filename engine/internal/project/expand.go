package project

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const skillDirVariable = "${CLAUDE_SKILL_DIR}"

var (
	// A shell command starts a word, so that "`!` or `?`" is not one.
	commandPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:^|\\s)!`([^`]+)`")
	})
	placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[\d{1,3}\]|ARGUMENTS\b|\d\b|\{CLAUDE_SKILL_DIR\})`)
	})
)

// Expand returns the prompt that a Markdown command or a skill makes of the
// text typed after its name. Each !`command` in the file is replaced by what
// run returns for it. The file is read in one pass, so nothing in the
// arguments or in a command's output is ever expanded.
func (p *Project) Expand(name, arguments string, run func(command string) string) (prompt string, ok bool) {
	t, ok := p.templates[name]
	if !ok {
		return "", false
	}
	arguments = strings.TrimSpace(arguments)
	f := filler{all: arguments, words: splitWords(arguments), dir: t.dir, first: firstIndex(t.body)}
	var out strings.Builder
	if t.dir != "" {
		out.WriteString(skillHeader(name, t.dir))
	}
	done := 0
	for _, match := range commandPattern().FindAllStringSubmatchIndex(t.body, -1) {
		out.WriteString(f.prose(t.body[done : match[2]-len("!`")]))
		out.WriteString(strings.TrimRight(run(f.shell(t.body[match[2]:match[3]])), "\r\n"))
		done = match[1]
	}
	out.WriteString(f.prose(t.body[done:]))
	if !f.used && arguments != "" {
		out.WriteString("\n\n" + arguments)
	}
	return out.String(), true
}

// firstIndex returns the N for which $N is the first argument. Files are
// written both ways, and one that counts from 0 has a use for argument 0.
func firstIndex(body string) int {
	if slices.ContainsFunc(placeholderPattern().FindAllString(body, -1), func(placeholder string) bool {
		return placeholder == "$0" || placeholder == "$ARGUMENTS[0]"
	}) {
		return 0
	}
	return 1
}

// A filler gives placeholders their values.
type filler struct {
	all   string
	words []string
	dir   string
	first int
	used  bool // whether an argument went anywhere
}

// value returns what a placeholder stands for, if anything.
func (f *filler) value(placeholder string) (string, bool) {
	var index int
	switch {
	case placeholder == skillDirVariable:
		return f.dir, f.dir != ""
	case placeholder == "$ARGUMENTS":
		f.used = true
		return f.all, true
	case numbered(placeholder):
		index = int(placeholder[1]-'0') - f.first
	default:
		index, _ = strconv.Atoi(strings.Trim(placeholder, "$ARGUMENTS[]")) // the pattern admits only digits
	}
	if index < 0 || index >= len(f.words) {
		return "", false
	}
	f.used = true
	return f.words[index], true
}

func numbered(placeholder string) bool { return len(placeholder) == len("$1") }

// prose fills in text. A placeholder without a value stays: it may be a price.
func (f *filler) prose(text string) string {
	return placeholderPattern().ReplaceAllStringFunc(text, func(placeholder string) string {
		if literal, escaped := strings.CutPrefix(placeholder, `\`); escaped {
			return literal
		}
		if value, ok := f.value(placeholder); ok {
			return value
		}
		return placeholder
	})
}
