// Package scope holds what a session shares with its subagents, at every depth:
// the settings, the project's files, MCP servers, trust, asks and policy.
// They have one mode and one set of rules, so a child may never do more than its parent.
//
// Its state is read through a [Snapshot], which never changes.
package scope

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/config"
	"sluice/engine/internal/hooks"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/project"
	"sluice/tools/mcp"
)

// Config says where a scope works.
type Config struct {
	Source      config.Source
	Models      models.Source
	Cwd         string
	Directories []string
	// Servers are MCP servers beyond those in the settings.
	Servers []config.Server
	// Unattended says that no person will answer a question.
	Unattended bool
	// Forms and Links say what the host can show in an ask, from the start.
	Forms, Links bool
}

// A Scope is safe for concurrent use.
type Scope struct {
	Config
	// MCP runs the servers.
	MCP *mcp.Pool
	// Hooks holds what hooks leave behind.
	Hooks *hooks.Session

	root      *ledger.Ledger
	live      *config.Live
	asks      asks
	workspace *semaphore.Weighted

	confinement confinement
	// dependencies are the folders that hold the sources of libraries.
	dependencies func() []string
	// unwatch stops servers' lists of models from reaching the picker.
	unwatch func()
	// serversChanged is set by WatchServers.
	serversChanged func()

	settings atomic.Pointer[config.Settings]
	project  atomic.Pointer[project.Project]

	// reloading is held from reading the settings to storing them, so that older never replace newer.
	reloading sync.Mutex
	fault     string   // what was wrong with the settings when they were last read
	warned    sync.Map // the notices given by warnOnce
}

// Open reads the settings, and fails if they are broken. It starts nothing.
func Open(c Config) (*Scope, error) {
	s := &Scope{Config: c, workspace: semaphore.NewWeighted(1), live: c.Source.Open(c.Cwd)}
	s.Hooks = hooks.NewSession(c.Source.SessionsDir())
	s.asks.one = semaphore.NewWeighted(1)
	s.dependencies = sync.OnceValue(func() []string { return dependencySources(c.Source) })
	s.asks.forms.Store(c.Forms)
	s.MCP, s.serversChanged = s.newPool(), func() {}
	settings, err := s.live.Load()
	s.settings.Store(&settings)
	return s, err
}

// Attach gives the scope its root session, whose stream has the choice of mode and model, and takes the notices.
func (s *Scope) Attach(root *ledger.Ledger) { s.root = root }

// WatchModels announces the state whenever a server's list arrives, which may be at once and for another session's sake.
func (s *Scope) WatchModels() { s.unwatch = s.Models.Listings.Watch(s.emitState) }

// Close ends the MCP servers, and the scope's use of its root session.
func (s *Scope) Close() {
	s.unwatch()
	s.confinement.close()
	s.MCP.Close()
}

// Refresh catches up with all of the user's files. It is for when the session
// opens, for each turn, and for when the user trusts the project.
func (s *Scope) Refresh() {
	var servers []mcp.Server
	for _, server := range slices.Concat(s.Servers, s.reload().Servers) { // of two with one name, the first counts
		servers = append(servers, mcp.Server(server))
	}
	s.MCP.Set(servers)
	s.announce()

	loaded := s.LoadProject(s.live, s.Settings())
	s.project.Store(loaded)
	s.warnOfProject(loaded.Problems)
}

// LoadProject reads the instructions, rules, skills, commands and agents.
func (c Config) LoadProject(live *config.Live, settings config.Settings) *project.Project {
	return project.Load(project.Places{
		Cwd: c.Cwd, Home: c.Source.Home(), ConfigDir: c.Source.ConfigDir(), Plugins: settings.Plugins,
		Writable: slices.Concat(c.Directories, settings.Directories, settings.Writable),
	}, live.MarkdownHooks)
}

// reload reads the settings afresh. If they have broken, the last good ones hold.
func (s *Scope) reload() config.Settings {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	settings, err := s.live.Load()
	s.settings.Store(&settings)
	if err == nil {
		s.fault = ""
	} else if err.Error() != s.fault {
		s.fault = err.Error()
		s.Warn("The settings have an error; the last good ones stay in force", s.fault)
	}
	for _, warning := range settings.Warnings {
		s.warnOnce("A setting is not in force", warning)
	}
	return settings
}

// LockWorkspace keeps calls that may change something from overlapping. It does
// not wait once the context has ended: a cancelled call has only its refusal to give.
func (s *Scope) LockWorkspace(ctx context.Context) (unlock func()) {
	if s.workspace.Acquire(ctx, 1) != nil {
		return func() {}
	}
	return func() { s.workspace.Release(1) }
}

// Settings returns the settings as they were last read.
func (s *Scope) Settings() config.Settings { return *s.settings.Load() }

// Project returns the project's files as they were last read.
func (s *Scope) Project() *project.Project { return s.project.Load() }

// ChildEnv returns the environment for a child process, with what hooks have exported.
func (s *Scope) ChildEnv() []string { return s.Settings().ChildEnvWith(s.Hooks.Exports()) }

// Redact hides providers' keys and servers' tokens.
func (s *Scope) Redact(text string) string { return s.MCP.Redact(s.settings.Load().Redact(text)) }

// Roots returns the workspace's folders: the working one, the host's, and those of the settings.
func (s *Scope) Roots() []string {
	return slices.Concat([]string{s.Cwd}, s.Directories, s.Settings().Directories)
}

// Instructions returns those of the subfolders on the way to a file, and the rules for it.
func (s *Scope) Instructions(path string) (texts []string) {
	for _, nested := range s.Project().Nested(path) {
		s.warnOfProject(nested.Problems)
		texts = append(texts, nested.Text)
	}
	return texts
}

// Warn gives the user a notice, in the root session.
func (s *Scope) Warn(title, detail string) { s.root.Warn(title, detail) }

// warnOnce is for a lasting fault, which would otherwise be reported at every step.
func (s *Scope) warnOnce(title, detail string) {
	if _, given := s.warned.LoadOrStore(title+detail, true); !given {
		s.Warn(title, detail)
	}
}

func (s *Scope) warnOfProject(problems []string) {
	for _, problem := range problems {
		s.warnOnce("A project file was not loaded in full", problem)
	}
}
