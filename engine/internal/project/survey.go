package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A File is one that was found, and what became of it.
type File struct {
	Kind Kind
	Path string
	// Use says how the file takes effect, and is empty if it does not.
	Use string
	// Notes say what of it is not in force, and why.
	Notes []string
}

// Survey lists every file that was found, and all the problems. More is asked about each definition's terms.
func (p *Project) Survey(more func(*Definition) []string) (files []File, problems []string) {
	problems = slices.Clone(p.problems)
	for _, path := range p.briefed.paths {
		files = append(files, File{Kind: Instructions, Path: path, Use: "always"})
	}
	files = append(files, p.briefed.passed...)
	for _, s := range p.shelves {
		for _, e := range s.entries {
			file := File{Kind: s.kind, Path: e.Path}
			first, hidden := p.hidden[e]
			switch {
			case s.kind == Rule:
				file.Use, file.Notes = e.surveyRule()
			case hidden && realPath(first.Path) == realPath(e.Path):
				continue
			case hidden:
				file.Notes = []string{fmt.Sprintf("the name %s is taken by %s", e.Name, first.Path)}
			default:
				d, err := p.Open(e, "")
				if err != nil {
					problems = append(problems, err.Error())
					continue
				}
				p.Prompt(d) // for its notes on skills
				file.Use, file.Notes = e.Name, slices.Concat(d.Lapses, d.notes, more(d))
			}
			files = append(files, file)
		}
		files = append(files, s.passed...)
	}
	return files, problems
}

func (e *Entry) surveyRule() (use string, notes []string) {
	meta, _, _ := e.from.readTemplate(e.Path) // it has just been read
	known := strings.Fields(plainKey(strings.Join(e.from.format.keys(), " ") + " " + inert))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if !slices.Contains(known, key) {
			notes = append(notes, "sluice does not act on "+meta[key].name)
		}
	}
	switch {
	case e.reach.always:
		return "always", notes
	case !e.reach.onRequest():
		return "for " + strings.Join(e.reach.patterns, ", "), notes
	case e.description != "":
		return "when its description fits", notes
	}
	return "", append(notes, "it has neither "+e.from.format.keys()[0]+" nor a description, so it applies only when you attach it")
}
