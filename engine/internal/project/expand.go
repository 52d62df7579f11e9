package project

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	skillVariable   = "${CLAUDE_SKILL_DIR}"
	projectVariable = "${CLAUDE_PROJECT_DIR}"
	pluginVariable  = "${CLAUDE_PLUGIN_ROOT}"
	dataVariable    = "${CLAUDE_PLUGIN_DATA}"
	sessionVariable = "${CLAUDE_SESSION_ID}"
)

var (
	// A shell command starts a word, so that "`!` or `?`" is not one, or is a block fenced by ```!.
	commandPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:^|\\s)(!`([^`]+)`)|(?ms:^(```![ \t]*\n(.*?)\n```))")
	})
	placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[\d{1,3}\]|ARGUMENTS\b|\d\b|\{CLAUDE_(?:SKILL_DIR|PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA|SESSION_ID)\})`)
	})
)

// Expand returns the prompt that a Markdown command or a skill makes of the
// text typed after its name. Each !`command` in the file is replaced by what
// run returns for it. The file is read in one pass, so nothing in the
// arguments or in a command's output is ever expanded.
func (d *Definition) Expand(arguments string, run func(command string) string) string {
	arguments = strings.TrimSpace(arguments)
	f := filler{all: arguments, words: splitWords(arguments), variables: d.variables, first: firstIndex(d.body)}
	var out strings.Builder
	out.WriteString(d.header())
	done := 0
	for _, match := range commandPattern().FindAllStringSubmatchIndex(d.body, -1) {
		start, from, to := max(match[2], match[6]), max(match[4], match[8]), max(match[5], match[9]) // in whichever form
		out.WriteString(f.prose(d.body[done:start]))
		out.WriteString(strings.TrimRight(run(f.shell(d.body[from:to])), "\r\n"))
		done = match[1]
	}
	out.WriteString(f.prose(d.body[done:]))
	if !f.used && arguments != "" {
		out.WriteString("\n\n" + arguments)
	}
	return out.String()
}

// fill puts in the variables, and leaves the arguments' placeholders.
func (d *Definition) fill(text string) string {
	return placeholderPattern().ReplaceAllStringFunc(text, func(placeholder string) string {
		return cmp.Or(d.variables[placeholder], placeholder)
	})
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
	all       string
	words     []string
	variables map[string]string
	first     int
	used      bool // whether an argument went anywhere
}

// value returns what a placeholder stands for, if anything.
func (f *filler) value(placeholder string) (string, bool) {
	var index int
	switch {
	case strings.HasPrefix(placeholder, "${"):
		value, known := f.variables[placeholder]
		return value, known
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
