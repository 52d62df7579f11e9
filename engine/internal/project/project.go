// Package project reads what the user, the project and plugins have written for
// the model: instructions, rules, skills, Markdown commands and subagents.
//
// [Load] runs before each turn, so it keeps only an [Entry] for most files, in a cache
// that all sessions share. A file's text is read when it is used, as a [Definition].
//
// Anyone can author a cloned repository, so a project's files reach only files
// inside the project, by link or by import. The user's own files reach anywhere.
package project

import (
	"fmt"
	"path/filepath"
	"slices"

	"sluice/engine/config"
	"sluice/engine/internal/realpath"
	"sluice/tools"
)

const maxProblems = 20

// Places are the absolute folders that a search starts from. An empty Home or
// ConfigDir is not searched.
type Places struct {
	Cwd, Home, ConfigDir string
	Plugins              []config.Plugin
	// Writable are the folders beyond the project in which the model may be free to write.
	Writable []string
}

// A Project is what [Load] found. It never changes, so goroutines may share it.
type Project struct {
	*index
	// Instructions are the user's own, then the project's from its root down to the working
	// folder, then the rules that always apply, each file under a heading with its path.
	Instructions string
	// Readable are the folders of skills, whose files those refer to.
	Readable []string
	// Problems tell the user, a line each, what was left out and why.
	Problems []string

	cwd         string
	boundary    boundary
	writable    []string
	decodeHooks HookDecoder
	briefed     collector       // the instruction files
	given       map[string]bool // as in a collector
	problems    []string        // all of them
}

// Load catches up with the files. It never fails: see [Project.Problems].
func Load(places Places, decodeHooks HookDecoder) *Project {
	cwd, home := realpath.Of(places.Cwd), realpath.Of(places.Home)
	root, _ := tools.GitRoot(cwd, home)
	p := &Project{cwd: cwd, boundary: boundary{root: root, home: home}, writable: places.Writable, decodeHooks: decodeHooks, given: map[string]bool{}}
	folders := tools.Folders(root, cwd)

	p.index = currentIndex(cwd, scanAll(p.sources(places, folders)))
	p.instruct(places.ConfigDir, folders)
	for _, s := range p.scans {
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
