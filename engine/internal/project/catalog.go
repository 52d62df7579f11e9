package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event/snippet"
)

const (
	maxCatalog = 8 << 10
	// maxListed leaves each line of a catalog room for the longest name.
	maxListed  = 100
	maxMatches = 10
	maxWords   = 32

	skillsHeader = "# Skills\n\nWhen a task fits one of these, first load it with the skill tool.\n"
	agentsHeader = "# Subagents\n\nWhen a task fits one of these, give its name as run_subagent's subagent_type.\n"
)

// A Catalog is the skills or the agents that the model may use, the nearest first.
type Catalog struct {
	kind    Kind
	entries []*Entry
}

// Find returns the entry of exactly that name, as a permission rule would have matched it, or nil.
func (c Catalog) Find(name string) *Entry {
	if i := slices.IndexFunc(c.entries, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return c.entries[i]
	}
	return nil
}

// String returns the part of the prompt that lists the entries, or "" if there are none.
func (c Catalog) String() string {
	if c.entries == nil {
		return ""
	}
	header, footer := skillsHeader, ""
	if c.kind == Agent {
		header = agentsHeader
	}
	if c.overflows() {
		footer = fmt.Sprintf("\n\nThere are %d more. To search them all, give a few keywords in place of a name.", len(c.entries)-maxListed)
	}
	listed := slices.Clone(c.entries[:min(len(c.entries), maxListed)])
	slices.SortFunc(listed, func(a, b *Entry) int { return cmp.Compare(a.Name, b.Name) })
	return header + bullets(listed, maxCatalog-len(header)-len(footer), func(e *Entry) string { return e.Name }) + footer
}

func (c Catalog) overflows() bool { return len(c.entries) > maxListed }

// Nearest tells the model which entries come closest to words that name none.
func (c Catalog) Nearest(words string) string {
	found := c.search(words)
	if found == nil && c.overflows() {
		return "none matches those words; try others"
	}
	if found == nil {
		var names []string
		for _, e := range c.entries {
			names = append(names, e.Name)
		}
		return fmt.Sprintf("the %ss are: %s", c.kind, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return "call again with the name of one that fits:" + bullets(found, maxCatalog/2, func(e *Entry) string { return e.Name })
}

// search ranks the entries by the words that they have. A rare word counts for more, and so does one in a name.
func (c Catalog) search(text string) []*Entry {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = words[:min(len(words), maxWords)]
	having := make([]map[*Entry]float64, len(words))
	for i := range having {
		having[i] = map[*Entry]float64{}
	}
	for _, e := range c.entries {
		name, description := strings.ToLower(e.Name), strings.ToLower(e.description)
		for i, word := range words {
			if strings.Contains(name, word) {
				having[i][e] = 2
			} else if strings.Contains(description, word) {
				having[i][e] = 1
			}
		}
	}
	scores := map[*Entry]float64{}
	for _, entries := range having {
		for e, weight := range entries {
			scores[e] += weight / float64(len(entries))
		}
	}
	found := slices.DeleteFunc(slices.Clone(c.entries), func(e *Entry) bool { return scores[e] == 0 })
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b *Entry) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), maxMatches)]
}

// bullets lists entries in at most size bytes, by shortening the longest descriptions.
func bullets(entries []*Entry, size int, label func(*Entry) string) string {
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = "\n- " + label(e) + ": " + e.description
	}
	share := fairShare(lines, size)
	for i, line := range lines {
		lines[i] = snippet.Shorten(line, share)
	}
	return strings.Join(lines, "")
}
