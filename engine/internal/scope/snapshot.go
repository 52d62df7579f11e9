package scope

import (
	"path/filepath"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/hooks"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/project"
	"sluice/engine/internal/terms"
	"sluice/engine/journal"
	"sluice/engine/policy"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// A Snapshot is a scope at one moment. Each request goes by one, and so does each call.
type Snapshot struct {
	Settings config.Settings
	Project  *project.Project
	// State has the mode, the model and the effort.
	State event.State
	scope *Scope
	terms terms.Terms
}

// Snapshot reads the settings afresh.
func (s *Scope) Snapshot() Snapshot { return s.snapshot(s.reload()) }

// Latest is a snapshot of the settings as they were last read.
func (s *Scope) Latest() Snapshot { return s.snapshot(s.Settings()) }

func (s *Scope) snapshot(settings config.Settings) Snapshot {
	return Snapshot{Settings: settings, Project: s.Project(), State: s.resolve(settings, s.root.Facts()), scope: s}
}

// OutputDir holds the whole of the results that were too long for the model.
func (s *Scope) OutputDir() string {
	return filepath.Join(journal.Store{Dir: s.Source.SessionsDir()}.Folder(s.root.ID()), "outputs")
}

// Model returns where a request goes.
func (n Snapshot) Model() (models.Model, error) { return n.scope.Models.Find(n.Settings, n.State) }

// Policy returns the mode and the rules.
func (n Snapshot) Policy() policy.Policy {
	s := n.scope
	readable := slices.Concat(s.dependencies(), []string{s.OutputDir()}, n.Project.Readable)
	for _, plugin := range n.Settings.Plugins {
		readable = append(readable, plugin.Dir)
	}
	return policy.Policy{
		Mode: n.State.Mode, Rules: n.Settings.Permissions, Checks: n.Settings.Checks,
		Project: n.Settings.Project, Cwd: s.Cwd, Home: s.Source.Home(), Roots: s.Roots(), Readable: readable,
		Protected: n.Settings.Protected(), Secret: s.Source.Secrets(), Sealed: []string{s.Source.TokensDir()},
		Sandbox: sandbox.Available, SandboxKind: sandbox.Here,
	}
}

// Hooks returns the user's hooks, to be run for the given session.
func (n Snapshot) Hooks(session *ledger.Ledger) hooks.Runner {
	return hooks.Runner{
		Hooks: n.Settings.Hooks, SessionID: n.scope.root.ID(), Transcript: session.Path(), Cwd: n.scope.Cwd, Roots: n.scope.Roots(),
		Mode: n.State.Mode, Env: n.Settings.ChildEnv, Warn: n.scope.Warn, Session: n.scope.Hooks,
		Matches: func(r config.Rule, call tools.Call) (part, whole bool) { return n.Policy().Matches(r, call) },
	}
}
