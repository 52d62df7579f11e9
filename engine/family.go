package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/project"
	"sluice/engine/journal"
	"sluice/engine/llm/dialects"
	"sluice/tools"
	"sluice/tools/mcp"
)

const projectProblem = "A project file was not loaded in full"

// A family is what a session shares with its subagents, at every depth.
// They have one mode and one set of rules, so a child never has more leave than its parent.
type family struct {
	engine   *Engine
	root     *Session
	live     *config.Live
	lastRead atomic.Pointer[config.Settings]
	project  atomic.Pointer[project.Project]
	servers  *mcp.Pool
	asks     asks
	// Each step's scheduler is a sibling of this one, so the family's edits and commands never overlap.
	scheduler *tools.Scheduler

	fault  atomic.Value // what was wrong with the settings when they were last read, as a string
	warned sync.Map     // the notices given by warnOnce
}

// open starts the family with its root session.
func (f *family) open(id string, options Options, writer *journal.Writer, stored journal.Contents) *Session {
	f.asks.floor, f.scheduler = semaphore.NewWeighted(1), tools.NewScheduler()
	f.servers = mcp.NewPool(mcp.Config{Cwd: options.Cwd, Version: config.Version, Env: f.childEnv, Warn: f.warn, Transport: dialects.Transport})
	f.root = f.newSession(id, nil, options, writer, stored.Events)
	f.root.introduce()
	for _, notice := range stored.Notices {
		f.warn("The stored session was damaged", notice)
	}
	f.refresh()
	return f.root
}

// refresh catches up with the user's files. It runs when the session opens,
// before each turn, and when the user trusts the project.
func (f *family) refresh() {
	root, source := f.root, f.engine.source
	var servers []mcp.Server
	for _, server := range slices.Concat(root.options.Servers, f.reload().Servers) { // of two with one name, the first counts
		servers = append(servers, mcp.Server(server))
	}
	f.servers.Set(servers)
	root.announce()

	loaded := project.Load(project.Places{Cwd: root.options.Cwd, Home: source.Home(), ConfigDir: source.ConfigDir()})
	if before := f.project.Swap(loaded); before == nil || !slices.Equal(before.Commands, loaded.Commands) {
		root.emit(event.Commands{Commands: offeredCommands(loaded)})
	}
	for _, problem := range loaded.Problems {
		f.warnOnce(projectProblem, problem)
	}
}

// settings returns the settings as they were last read.
func (f *family) settings() config.Settings { return *f.lastRead.Load() }

// reload reads the settings afresh, as is done for each turn, request and call.
// If they have broken, the last good ones hold.
func (f *family) reload() config.Settings {
	settings, err := f.live.Load()
	f.lastRead.Store(&settings)
	fault := ""
	if err != nil {
		fault = err.Error()
	}
	if before := f.fault.Swap(fault); fault != "" && fault != before {
		f.warn("The settings have an error; the last good ones stay in force", fault)
	}
	for _, warning := range settings.Warnings {
		f.warnOnce("A setting is not in force", warning)
	}
	return settings
}

func (f *family) childEnv() []string { return f.settings().ChildEnv() }

func (f *family) warn(title, detail string) {
	f.root.emit(event.Notice{Severity: event.Warning, Title: title, Detail: detail})
}

// warnOnce is for a lasting fault, which would otherwise be reported at every step.
func (f *family) warnOnce(title, detail string) {
	if _, given := f.warned.LoadOrStore(title+detail, true); !given {
		f.warn(title, detail)
	}
}
