// Package project reads what the user and the project have written for the
// model: instructions, skills and Markdown commands.
//
// Anyone can author a cloned repository, so a project's files reach only files
// inside the project, by link or by import. The user's own files reach anywhere.
package project

import (
	"fmt"
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/tools"
)

const maxProblems = 20

// Places are the absolute folders that a search starts from. An empty Home or
// ConfigDir is not searched.
type Places struct{ Cwd, Home, ConfigDir string }

// A Project is what [Load] found. It never changes, so goroutines may share it.
type Project struct {
	// Instructions are the user's own, then the project's from its root down to
	// the working folder, each file under a heading with its path.
	Instructions string
	// Skills are sorted by name.
	Skills []Skill
	// Commands are the Markdown commands and the skills, sorted by name.
	Commands []event.Command
	// Problems tell the user, a line each, what was left out and why.
	Problems []string

	cwd       string
	boundary  boundary
	given     map[string]bool // the files in Instructions, by their real paths
	templates map[string]template
}

// Load reads the files afresh. It never fails: see [Project.Problems].
func Load(places Places) *Project {
	cwd, home := realPath(places.Cwd), realPath(places.Home)
	root, _ := tools.GitRoot(cwd, home)
	p := &Project{cwd: cwd, boundary: boundary{root: root, home: home}, templates: map[string]template{}}
	user := boundary{home: home}
	folders := tools.Folders(root, cwd)

	c := collector{seen: map[string]bool{}}
	c.first(user, slices.Concat(
		under(places.ConfigDir, "AGENTS.md"),
		under(home, ".claude/CLAUDE.md", ".codex/AGENTS.md"),
	))
	for _, dir := range folders {
		c.folder(p.boundary, dir)
	}
	p.Instructions = c.render()
	p.given, p.Problems = c.seen, c.problems

	// The first to claim a name keeps it: the nearest folder, and the user's last.
	var agentDirs []agentDir
	add := func(b boundary, dirs []string) {
		for _, dir := range dirs {
			if isDir(dir) {
				agentDirs = append(agentDirs, agentDir{b, dir})
			}
		}
	}
	for _, dir := range slices.Backward(folders) {
		if dir != home {
			add(p.boundary, under(dir, ".sluice", ".agents", ".claude"))
		}
	}
	add(user, slices.Concat(under(places.ConfigDir, "."), under(home, ".agents", ".claude")))
	p.loadSkills(agentDirs)
	p.loadCommands(agentDirs)
	if more := len(p.Problems) - maxProblems; more > 0 {
		p.Problems = append(p.Problems[:maxProblems], fmt.Sprintf("And %d more problems.", more))
	}
	return p
}

// under joins each name to dir, unless dir is unset.
func under(dir string, names ...string) (paths []string) {
	if dir == "" {
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// realPath follows the links in path, if it can.
func realPath(path string) string {
	if resolved, err := tools.Resolve(path); err == nil && filepath.IsAbs(path) {
		return resolved
	}
	return path
}
