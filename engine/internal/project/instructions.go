package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/internal/realpath"
	"sluice/tools"
)

// instruct gathers what always applies. Rules have a limit of their own, so that many cannot crowd out an AGENTS.md.
func (p *Project) instruct(configDir string, folders []string) {
	files, rules := collector{seen: p.given}, collector{seen: p.given}
	user := boundary{home: p.boundary.home}
	files.first(user, slices.Concat(under(configDir, "AGENTS.md"), under(user.home, ".claude/CLAUDE.md", ".codex/AGENTS.md")))
	for _, dir := range folders {
		files.folder(p.boundary, dir)
	}
	for _, e := range p.rules {
		if e.reach.always {
			rules.rule(e)
		}
	}
	parts := []string{files.render(), rules.render(), p.rulesOnRequest()}
	p.Instructions = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	p.briefed, p.problems = files, slices.Concat(files.problems, rules.problems, p.problems)
}

// Nested is a rule, or the instructions of one folder below the working folder.
type Nested struct {
	// Path is the rule's file, or the folder's first.
	Path string
	// Text is ready for the model, and never empty.
	Text string
	// Problems are as in [Project].
	Problems []string
}

// Nested reads what applies to a file or folder that the model touched: the instructions
// of the folders between the working folder and it, outermost first, and then the rules.
func (p *Project) Nested(path string) (found []Nested) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.cwd, path)
	}
	path = realpath.Of(path)
	dir := path
	if !isDir(dir) {
		dir = filepath.Dir(dir)
	}
	seen := maps.Clone(p.given)
	rules := slices.DeleteFunc(slices.Clone(p.rules), func(e *Entry) bool { return e.reach.always })
	for _, folder := range tools.Folders(p.cwd, dir) {
		if folder == p.cwd {
			continue
		}
		c := collector{seen: seen}
		c.folder(p.boundary, folder)
		for _, s := range scanAll(ruleSources(p.boundary, folder)) {
			rules, c.problems = append(rules, s.entries...), append(c.problems, s.problems...)
		}
		found = append(found, c.nested()...)
	}
	return append(found, p.rulesFor(path, rules, seen)...)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
