package scope

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/internal/fileindex"
	"sluice/engine/journal"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// confinement is what a scope keeps for its sandboxed commands.
type confinement struct {
	session    sandbox.Session
	read, edit fileindex.Index
	hosts      hostAsks
}

func (c *confinement) close() {
	c.session.Close()
	c.read.Close()
	c.edit.Close()
}

// Sandbox is where the commands of the session and of its subagents run, on one network.
func (s *Scope) Sandbox() *sandbox.Session { return &s.confinement.session }

// SandboxRules returns what a sandboxed command that starts now may do, beyond writing in the workspace.
func (n Snapshot) SandboxRules(ctx context.Context, command string, readOnly bool) (sandbox.Rules, error) {
	s, p := n.scope, n.Policy()
	// Only what exists can be hidden, and the command may still run when a token or a file with a key is stored.
	for _, dir := range []string{s.Source.TokensDir(), journal.Store{Dir: s.Source.SessionsDir()}.ContentsDir()} {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o700) // if this fails, so will storing
		}
	}
	if !readOnly {
		p.Protected = s.withOwnFolders(p.Protected)
	}
	rules, err := p.SandboxRules(ctx, readOnly, &s.confinement.read, &s.confinement.edit)
	rules.Quarantine, rules.LocalHosts, rules.Ports = s.OutputDir(), n.Settings.Hosts, n.Settings.Ports
	rules.AllowHost = func(ctx context.Context, host string) error { return s.allowHost(ctx, host, command) }
	return rules, err
}

// withOwnFolders protects the settings and the sessions whole, in place of the files in them.
// sluice itself makes files there while a command runs, which must not be taken for the command's.
func (s *Scope) withOwnFolders(protected []string) []string {
	for _, dir := range []string{s.Source.ConfigDir(), s.Source.SessionsDir()} {
		if dir == "" || os.MkdirAll(dir, 0o700) != nil {
			continue
		}
		protected = slices.DeleteFunc(protected, func(path string) bool {
			_, err := os.Lstat(path)
			return err != nil && tools.Within(dir, path)
		})
		if !slices.ContainsFunc(s.Roots(), func(root string) bool { return tools.Within(dir, root) }) {
			protected = append(protected, dir)
		}
	}
	return protected
}
