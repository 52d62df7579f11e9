package search

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/tools"
	"sluice/tools/builtin/internal/text"
)

// maxChoices bounds the ways through a glob's braces, as each is tried on each file.
const maxChoices = 1024

// A Glob picks files by their path from a tree's root. A nil Glob picks all.
type Glob struct {
	pattern, looks    string
	anchored, negated bool
}

// ParseGlob reads a pattern with *, ?, **, [a-z] and {a,b}. Without a slash it
// matches a file's name at any depth, and after ! it picks the files that it does not match.
// Brackets and braces also match themselves, as in app/[id], and a name matches by its looks.
func ParseGlob(pattern string) (*Glob, error) {
	var g Glob
	g.pattern, g.negated = strings.CutPrefix(pattern, "!")
	g.anchored = strings.Contains(g.pattern, "/")
	if strings.HasSuffix(g.pattern, "/") {
		g.pattern += "**"
	}
	g.pattern = strings.TrimPrefix(g.pattern, "./")
	if g.pattern == "" || !doublestar.ValidatePattern(g.pattern) {
		return nil, tools.Advise(fmt.Errorf("%q is not a valid glob", pattern), `put \ before a bracket or brace that is part of a name`)
	}
	if tooManyChoices(g.pattern) {
		return nil, fmt.Errorf("the glob has more than %d alternatives", maxChoices)
	}
	if wider := orLiterally(g.pattern); !tooManyChoices(wider) && doublestar.ValidatePattern(wider) {
		g.pattern = wider
	}
	g.looks = text.Looks(g.pattern)
	return &g, nil
}

func tooManyChoices(pattern string) bool {
	choices := 1
	for group := range strings.SplitSeq(pattern, "{") {
		if choices *= 1 + strings.Count(group, ","); choices > maxChoices {
			return true
		}
	}
	return false
}

// orLiterally lets each [id], [[...id]], {id} and {{id}} match a name that is spelled so.
func orLiterally(pattern string) string {
	const word = `[^\[\]{},/\\]+`
	groups := regexp.MustCompile(`\\.|\[\[` + word + `\]\]|\[` + word + `\]|\{\{` + word + `\}\}|\{` + word + `\}`)
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	return groups.ReplaceAllStringFunc(pattern, func(group string) string {
		if group[0] == '\\' {
			return group
		}
		return "{" + group + "," + escape.Replace(group) + "}"
	})
}

// picks reports whether a file matches, or a folder may hold one that does.
func (g *Glob) picks(path string, isFolder bool) bool {
	if g == nil || isFolder {
		return g.mayHold(path)
	}
	if !g.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	matched := doublestar.MatchUnvalidated(g.pattern, path)
	if looks := text.Looks(path); !matched && (looks != path || g.looks != g.pattern) {
		matched = doublestar.MatchUnvalidated(g.looks, looks)
	}
	return matched != g.negated
}

// mayHold is false for a folder whose files lie too deep to match.
func (g *Glob) mayHold(dir string) bool {
	return g == nil || !g.anchored || g.negated || strings.Contains(g.pattern, "**") ||
		strings.Count(dir, "/") < strings.Count(g.pattern, "/")
}
