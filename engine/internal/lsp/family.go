package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"sluice/engine/config"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/realpath"
	"sluice/engine/internal/scope"
	"sluice/engine/journal"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// A family is a session and its subagents, as the users of servers.
type family struct {
	pool  *Pool
	scope *scope.Scope
	// fits reports whether the lsp tool is offered. The answer holds for the session, or the provider's cache would not.
	fits func() bool
	// pathKnown is closed once the user's login shell has said where programs are, which the first call has it do.
	pathKnown func() <-chan struct{}
	warned    sync.Map // the names of servers whose failure the user knows of

	mu    sync.Mutex
	links map[string]*link // by the launch's key
}

// A link is a family's hold on a server.
type link struct {
	*server
	launch launch
	// folder is the launch's root as the session names it, which may be through a symbolic link.
	folder string
}

func newFamily(pool *Pool, in *scope.Scope) *family {
	askShell := func() <-chan struct{} {
		known := make(chan struct{})
		go func() { // the shell's own time limit ends it
			defer close(known)
			_, _ = in.Settings().LoginPath()
		}()
		return known
	}
	return &family{pool: pool, scope: in, fits: sync.OnceValue(func() bool { return anyFits(in) }), pathKnown: sync.OnceValue(askShell)}
}

// awaitPath reports whether servers can now be looked for without waiting.
func (f *family) awaitPath(ctx context.Context, longest time.Duration) bool {
	select {
	case <-f.pathKnown():
		return true
	case <-time.After(longest):
	case <-ctx.Done():
	}
	return false
}

// anyFits reports whether a server is installed for a file near the top of the workspace.
// It looks on sluice's own PATH, since the first request must not wait for the login shell's.
func anyFits(in *scope.Scope) bool {
	settings := in.Settings()
	untried := settings.LanguageServers.All()
	hasServer := func(path string) (found bool) {
		untried = slices.DeleteFunc(untried, func(server config.LanguageServer) bool {
			if !found && serves(server, path) {
				_, err := server.Find(settings.Project, in.Source.Environ)
				found = err == nil
			}
			return serves(server, path)
		})
		return found
	}
	return len(untried) > 0 && slices.ContainsFunc(in.Roots(), func(root string) bool { return glimpse(root, hasServer) })
}

func servedBy(servers []config.LanguageServer, path string) bool {
	return slices.ContainsFunc(servers, func(server config.LanguageServer) bool { return serves(server, path) })
}

var errOutside = errors.New("it is outside the workspace, which is all that language servers are given")

// linkFor returns the server for a file, given by its real path. It may ask the user.
func (f *family) linkFor(ctx context.Context, session *ledger.Ledger, path string) (*link, error) {
	for _, folder := range f.scope.Roots() {
		if root := realpath.Of(folder); tools.Within(root, path) {
			l, err := f.launchFor(path)
			if err != nil {
				return nil, err
			}
			if l.root = root; l.rules == nil && !f.scope.AllowServer(ctx, session, commandLine(l.LanguageServer)) {
				return nil, fmt.Errorf("the language server %s is not allowed to run", l.Name)
			}
			return f.link(l, folder), nil
		}
	}
	return nil, errOutside
}

func (f *family) launchFor(path string) (launch, error) {
	settings := f.scope.Settings()
	for _, server := range settings.LanguageServers.All() {
		if !serves(server, path) {
			continue
		}
		l := launch{LanguageServer: server, env: settings.ChildEnv(), store: journal.Store{Dir: f.scope.Source.SessionsDir()}, maxStorage: int64(settings.MaxStorage)}
		var err error
		if l.path, err = server.Find(settings.Project, l.env); err != nil {
			if slices.ContainsFunc(settings.LanguageServers.Named, func(named config.LanguageServer) bool { return named.Name == server.Name }) {
				f.warn(server.Name, err)
			}
			continue
		}
		if !f.pool.unconfined && sandbox.Available() == nil {
			l.rules = func(ctx context.Context) (sandbox.Rules, error) {
				return f.scope.Latest().SandboxRules(ctx, server.Command, true)
			}
		}
		return l, nil
	}
	return launch{}, fmt.Errorf("no language server is installed for %s files", "*"+extensionOf(path))
}

func commandLine(server config.LanguageServer) string {
	words := append([]string{server.Command}, server.Args...)
	for i, word := range words {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only for what no program can be given
	}
	return strings.Join(words, " ")
}

func (f *family) link(l launch, folder string) *link {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links == nil {
		f.links = map[string]*link{}
	}
	if f.links[l.key()] == nil {
		f.links[l.key()] = &link{server: f.pool.acquire(l), launch: l, folder: folder}
	}
	return f.links[l.key()]
}

// linked lists the servers in use.
func (f *family) linked() []*link {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.links))
}

// unlink lets go of the servers that pass a test, and of the errors that an author has left there.
func (f *family) unlink(root *author, test func(*link) bool) {
	for _, l := range f.linked() {
		if test(l) {
			f.mu.Lock()
			delete(f.links, l.launch.key())
			f.mu.Unlock()
			l.findings.acquit(root)
			f.pool.release(l.launch)
		}
	}
}

// warn tells the user of a server's first failure.
func (f *family) warn(name string, err error) {
	if _, given := f.warned.LoadOrStore(name, true); !given {
		f.scope.Warn("The language server "+name+" is not checking edits", oneLine(f.scope.Redact(err.Error()))+
			"\nMend that, or turn it off with language_servers: {"+name+": off}")
	}
}

// named returns a real path as the session's events have it.
func (l *link) named(path string) string {
	if !tools.Within(l.launch.root, path) {
		return path
	}
	relative, _ := filepath.Rel(l.launch.root, path) // Within has shown that there is one
	return filepath.Join(l.folder, relative)
}
