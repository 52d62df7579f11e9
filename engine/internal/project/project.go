// Package project reads what the user, the project and plugins have written for
// the model: instructions, rules, skills, Markdown commands and subagents.
//
// [Load] runs before each turn, so it keeps only an [Entry] for most files, on a
// shelf that all sessions share. A file's text is read when it is used, as a [Definition].
//
// Anyone can author a cloned repository, so a project's files reach only files
// inside the project, by link or by import. The user's own files reach anywhere.
package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
)

const maxProblems = 20

// Places are the absolute folders that a search starts from. An empty Home or
// ConfigDir is not searched.
type Places struct {
	Cwd, Home, ConfigDir string
	Plugins              []config.Plugin
}

// A Project is what [Load] found. It never changes, so goroutines may share it.
type Project struct {
	// Instructions are the user's own, then the project's from its root down to the working
	// folder, then the rules that always apply, each file under a heading with its path.
	Instructions string
	// Skills and Agents are those that the model may use.
	Skills, Agents Catalog
	// Commands are the Markdown commands and the skills, sorted by name.
	Commands []event.Command
	// Readable are the folders of skills, whose files those refer to.
	Readable []string
	// Problems tell the user, a line each, what was left out and why.
	Problems []string

	cwd      string
	boundary boundary
	shelves  []*shelf
	briefed  collector       // the instruction files
	given    map[string]bool // as in a collector
	commands map[string]*Entry
	rules    []*Entry
	hidden   map[*Entry]*Entry // by the entry that has its name
	problems []string          // all of them
}

// Load catches up with the files. It never fails: see [Project.Problems].
func Load(places Places) *Project {
	cwd, home := realPath(places.Cwd), realPath(places.Home)
	root, _ := tools.GitRoot(cwd, home)
	p := &Project{cwd: cwd, boundary: boundary{root: root, home: home}, given: map[string]bool{}, hidden: map[*Entry]*Entry{}}
	folders := tools.Folders(root, cwd)

	p.shelves = openShelves(p.sources(places, folders))
	p.index()
	p.instruct(places.ConfigDir, folders)
	for _, s := range p.shelves {
		p.Readable, p.problems = append(p.Readable, s.readable...), append(p.problems, s.problems...)
	}
	if p.Problems = p.problems; len(p.problems) > maxProblems {
		more := fmt.Sprintf("And %d more problems, which `sluice doctor` lists.", len(p.problems)-maxProblems)
		p.Problems = append(slices.Clone(p.problems[:maxProblems]), more)
	}
	return p
}

// sources lists where to look. The first to claim a name keeps it: a skill before
// a command, then the nearest folder, the user's own, and plugins last.
func (p *Project) sources(places Places, folders []string) (sources []source) {
	user := boundary{home: p.boundary.home}
	add := func(b boundary, dirs []string) {
		for _, dir := range dirs {
			if isDir(dir) {
				sources = append(sources, source{boundary: b, kind: Skill, path: filepath.Join(dir, "skills")},
					source{boundary: b, kind: Command, path: filepath.Join(dir, "commands")},
					source{boundary: b, kind: Agent, path: filepath.Join(dir, "agents")})
			}
		}
	}
	folders = slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return dir == user.home })
	for _, dir := range slices.Backward(folders) {
		add(p.boundary, under(dir, ".sluice", ".agents", ".claude"))
	}
	add(user, slices.Concat(under(places.ConfigDir, "."), under(user.home, ".agents", ".claude")))
	for _, plugin := range places.Plugins {
		sources = append(sources, pluginSources(user, plugin)...)
	}
	kinds := []Kind{Skill, Command, Agent}
	slices.SortStableFunc(sources, func(a, b source) int { return slices.Index(kinds, a.kind) - slices.Index(kinds, b.kind) })

	for _, dir := range slices.Concat(under(places.ConfigDir, "rules"), under(user.home, ".claude/rules")) {
		sources = append(sources, source{boundary: user, kind: Rule, path: dir})
	}
	for _, dir := range folders {
		sources = append(sources, ruleSources(p.boundary, dir)...)
	}
	return sources
}

// index gives each name to the first entry that claims it.
func (p *Project) index() {
	skills, agents := map[string]*Entry{}, map[string]*Entry{}
	p.commands = map[string]*Entry{}
	claim := func(names map[string]*Entry, e *Entry) bool {
		if first, taken := names[e.Name]; taken {
			p.hidden[e] = first
			return false
		}
		names[e.Name] = e
		return true
	}
	p.Skills.kind, p.Agents.kind = Skill, Agent
	for _, s := range p.shelves {
		for _, e := range s.entries {
			switch {
			case s.kind == Rule:
				p.rules = append(p.rules, e)
			case s.kind == Agent && claim(agents, e):
				p.Agents.entries = append(p.Agents.entries, e)
			case s.kind == Command, s.kind == Skill && claim(skills, e):
				if e.forModel {
					p.Skills.entries = append(p.Skills.entries, e)
				}
				if e.forUser && claim(p.commands, e) {
					p.Commands = append(p.Commands, event.Command{Name: e.Name, Description: e.summary, Hint: e.hint})
				}
			}
		}
	}
	slices.SortFunc(p.Commands, func(a, b event.Command) int { return cmp.Compare(a.Name, b.Name) })
}

// Command returns the Markdown command or the skill that the user may type as /name, or nil.
func (p *Project) Command(name string) *Entry { return p.commands[name] }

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
