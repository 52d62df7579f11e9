package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/tools"
)

const (
	rulesHeader = "# Rules\n\nWhen a task fits one of these files, first read it.\n"
	// Matching tries every choice of each {a,b}, so a pattern may have only so many.
	maxPattern, maxBraces = 256, 3
)

// A ruleFormat is one agent's way to say where a rule applies.
type ruleFormat int

const (
	claudeRule ruleFormat = iota
	cursorRule
	copilotRule
)

func ruleSources(b boundary, dir string) []source {
	in := func(folder string, format ruleFormat) source {
		return source{boundary: b, kind: Rule, path: filepath.Join(dir, folder), base: dir, format: format}
	}
	return []source{in(".sluice/rules", claudeRule), in(".claude/rules", claudeRule), in(".cursor/rules", cursorRule), in(".github/instructions", copilotRule)}
}

// keys returns those that the format acts on, the one for its patterns first.
func (f ruleFormat) keys() []string {
	return [...][]string{{"paths", "globs"}, {"globs", "alwaysApply"}, {"applyTo"}}[f]
}

// A reach is where a rule applies. With neither, the model reads the rule if its description fits the task.
type reach struct {
	always   bool
	patterns []string
}

func (f ruleFormat) reach(meta frontMatter) (r reach, err error) {
	written := meta.list(f.keys()[0])
	if f == claudeRule { // its files are often Cursor's, renamed
		written = append(written, meta.list("globs")...)
	}
	if f == claudeRule && written == nil || f == cursorRule && meta.flag("alwaysApply", false) || slices.Equal(written, []string{"**"}) {
		return reach{always: true}, nil
	}
	for _, pattern := range written {
		if len(pattern) > maxPattern || strings.Count(pattern, "{") > maxBraces {
			return r, fmt.Errorf("a pattern may have at most %d bytes and %d pairs of braces", maxPattern, maxBraces)
		}
		if !doublestar.ValidatePattern(pattern) {
			return r, fmt.Errorf("%q is not a pattern such as src/**/*.go", pattern)
		}
		r.patterns = append(r.patterns, strings.Clone(pattern))
	}
	return r, nil
}

// covers reports whether the rule applies to a path from its base. As in a .gitignore, a pattern
// without a slash matches at any depth, a folder covers what is in it, and ! takes a match back.
func (r reach) covers(path string) bool {
	covered := r.always
	for _, pattern := range r.patterns {
		pattern, negated := strings.CutPrefix(strings.TrimSuffix(pattern, "/"), "!")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		if doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path) {
			covered = !negated
		}
	}
	return covered
}

func (r reach) onRequest() bool { return !r.always && r.patterns == nil }

// rulesOnRequest returns the part of the prompt that lists the rules which have only a description.
func (p *Project) rulesOnRequest() string {
	listed := slices.DeleteFunc(slices.Clone(p.rules), func(e *Entry) bool { return !e.reach.onRequest() || e.description == "" })
	if len(listed) == 0 {
		return ""
	}
	if len(listed) > maxListed {
		p.problems = append(p.problems, fmt.Sprintf("The model is told of only the first %d of %d rules that have no pattern.", maxListed, len(listed)))
		listed = listed[:maxListed]
	}
	return rulesHeader + bullets(listed, maxCatalog, func(e *Entry) string {
		relative, _ := filepath.Rel(p.cwd, e.Path) // these formats are only in the project
		return oneLine(relative)
	})
}

// rulesFor returns those of the rules that apply to a file, a note for each.
// Once they have filled the limit on instructions, the rest are only pointed to.
func (p *Project) rulesFor(path string, rules []*Entry, seen map[string]bool) (found []Nested) {
	room := maxInstructions
	for _, e := range rules {
		base := cmp.Or(e.from.base, p.boundary.root)
		if relative, _ := filepath.Rel(base, path); !tools.Within(base, path) || !e.reach.covers(filepath.ToSlash(relative)) {
			continue
		}
		c := collector{seen: seen}
		c.rule(e)
		for _, nested := range c.nested() {
			if len(nested.Text) > room {
				nested.Text = "The rule in " + oneLine(e.Path) + " applies to a file that you touched. Read it before you change that file."
			} else {
				room -= len(nested.Text)
			}
			found = append(found, nested)
		}
	}
	return found
}
