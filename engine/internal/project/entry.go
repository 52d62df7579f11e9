package project

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
)

const (
	maxTemplate    = 256 << 10
	maxName        = 64
	maxDescription = 1024
	// maxSummary is the most of a description that a menu of commands gets.
	maxSummary = 250
)

var errNoFrontMatter = errors.New("it has no front matter, so it defines no agent")

// A Kind is what a file is for.
type Kind string

// The kinds of file.
const (
	Rule    Kind = "rule"
	Skill   Kind = "skill"
	Command Kind = "command"
	Agent   Kind = "agent"
)

// An Entry is the little that is kept of a file until it is used. Its strings are
// copies, since a piece of the file's text would keep all of that in memory.
type Entry struct {
	Name, Path string

	from              *source
	description       string // for the model
	summary, hint     string // for the menu of commands
	forModel, forUser bool
	reach             reach // of a rule
}

// readEntry reads a file, whose place has given it a name.
func (s *scan) readEntry(path, name string) (*Entry, error) {
	meta, body, err := s.readTemplate(path)
	if err != nil {
		return nil, err
	}
	for _, item := range meta.words("disallowed-tools") {
		if _, err := parseRule("disallowed-tools", item); err != nil {
			return nil, err // to pass over it would leave the tool
		}
	}
	e := &Entry{Path: path, from: &s.source, description: strings.Clone(snippet.Shorten(meta.text("description"), maxDescription))}
	switch s.kind {
	case Skill:
		if e.description == "" {
			return nil, errors.New("its front matter has no description")
		}
		name = snippet.Clip(name, maxName)
		e.forModel, e.forUser = !meta.flag("disable-model-invocation", false), meta.flag("user-invocable", true)
	case Command:
		if e.forUser = true; body == "" {
			return nil, errors.New("it holds no prompt")
		}
	case Agent:
		if meta == nil {
			return nil, errNoFrontMatter
		}
		name = snippet.Clip(commandName(cmp.Or(meta.word("name"), name)), maxName)
	case Rule:
		e.reach, err = s.format.reach(meta)
		return e, err
	}
	if e.description == "" {
		firstLine, _, _ := strings.Cut(body, "\n")
		e.description = strings.Clone(snippet.Shorten(oneLine(strings.TrimLeft(firstLine, "#")), maxSummary))
	}
	if s.plugin.name != "" {
		name = s.plugin.name + ":" + name
	}
	e.Name, e.summary = strings.Clone(name), snippet.Shorten(e.description, maxSummary)
	e.hint = strings.Clone(snippet.Shorten(meta.text("argument-hint"), maxSummary))
	return e, nil
}

func (s source) readTemplate(path string) (frontMatter, string, error) {
	limit := int64(maxTemplate)
	if s.kind == Rule { // as with other instructions, a long one is cut
		limit = textfile.MaxSize
	}
	text, err := s.read(path, limit)
	if err != nil {
		return nil, "", err
	}
	if line := strayValue(text); line > 0 {
		return nil, "", fmt.Errorf("line %d has a byte that is not UTF-8; save the file as UTF-8", line)
	}
	return splitFrontMatter(strings.ToValidUTF8(text, "\ufffd"))
}

// valuePattern matches what sluice acts on in a template: a !`command`, or a setting in its front matter, with any list below it.
var valuePattern = sync.OnceValue(func() *regexp.Regexp {
	const keys = `disable-model-invocation|user-invocable|(?:(?:dis)?allowed-?)?tools|permissionMode|readonly|paths|globs|applyTo|alwaysApply`
	return regexp.MustCompile(commandPattern().String() + `|(?im)^(?:` + keys + `)[^\w\n]*:[^#\n]*(?:\n[ \t]*- [^#\n]*)*`)
})

// strayValue returns the line of the first value with a byte that is not UTF-8, or 0. In prose one does no harm.
func strayValue(text string) (line int) {
	if utf8.ValidString(text) {
		return 0
	}
	for _, match := range valuePattern().FindAllStringIndex(text, -1) {
		for i, r := range text[match[0]:match[1]] {
			if r == utf8.RuneError {
				return 1 + strings.Count(text[:match[0]+i], "\n")
			}
		}
	}
	return 0
}

// commandName makes a file's name typeable after a slash.
func commandName(file string) string {
	return cmp.Or(strings.Join(strings.Fields(file), "-"), "-")
}
