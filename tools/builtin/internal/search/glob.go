package search

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/tools"
)

// maxChoices bounds the ways through a glob's braces, as each is tried on each file.
const maxChoices = 1024

// A Glob picks files by their path from a tree's root. A nil Glob picks all.
type Glob struct {
	pattern           string
	anchored, negated bool
}

// ParseGlob reads a pattern with *, ?, **, [a-z] and {a,b}. Without a slash it
// matches a file's name at any depth, and after ! it picks the files that it does not match.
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
	choices := 1
	for group := range strings.SplitSeq(g.pattern, "{") {
		if choices *= 1 + strings.Count(group, ","); choices > maxChoices {
			return nil, fmt.Errorf("the glob has more than %d alternatives", maxChoices)
		}
	}
	return &g, nil
}

func (g *Glob) match(path string) bool {
	if g == nil {
		return true
	}
	if !g.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return doublestar.MatchUnvalidated(g.pattern, path) != g.negated
}

// mayHold is false for a folder whose files lie too deep to match.
func (g *Glob) mayHold(dir string) bool {
	return g == nil || !g.anchored || g.negated || strings.Contains(g.pattern, "**") ||
		strings.Count(dir, "/") < strings.Count(g.pattern, "/")
}
