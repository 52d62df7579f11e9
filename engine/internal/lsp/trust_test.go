//go:build unix

package lsp

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
	"sluice/engine/journal"
	"sluice/tools/builtin"
)

// A user answers each ask in one way.
type user struct {
	scope  *scope.Scope
	answer event.Answer
	asks   int
}

func (u *user) Wait(context.Context) {}

func (u *user) Push(e event.Event) {
	if ask, ok := e.Payload.(event.AskOpened); ok {
		u.asks++
		u.scope.Answer(ask.AskID, u.answer)
	}
}

// editsTwice opens a session on a machine with no sandbox, and has two new files checked.
func (u *user) editsTwice(t *testing.T, home, cwd string) {
	source := config.Source{Environ: []string{"SLUICE_HOME=" + home, "PATH=" + os.Getenv("PATH")}}
	var err error
	if u.scope, err = scope.Open(scope.Config{Source: source, Cwd: cwd, Models: models.Source{Listings: models.NewListings()}}); err != nil {
		t.Fatal(err)
	}
	store, id := journal.Store{Dir: source.SessionsDir()}, journal.NewID()
	stream := ledger.New(ledger.Config{ID: id, Store: store, Journal: store.Create(id, false), Subscriber: u, Redact: u.scope.Redact}, nil)
	defer stream.Close()
	u.scope.Attach(stream)
	u.scope.Refresh()
	pool := Pool{unconfined: true}
	s := pool.Join(Config{stream, u.scope, builtin.NewFiles(builtin.FilesConfig{Cwd: cwd}), u.scope.Latest().Policy().Filter})
	defer s.Close()
	for _, name := range []string{"a.own", "b.own"} {
		write(t, filepath.Join(cwd, name), "x")
		s.Changed([]event.Change{{Path: filepath.Join(cwd, name), New: event.Bytes("x")}})
		s.Check(t.Context(), false)
	}
	for j := range s.jobs {
		<-j.done
	}
}

func TestWithoutASandboxAServerNeedsTrust(t *testing.T) {
	for _, c := range []struct {
		settings string
		answer   event.Answer
		asks     int // in two sessions
		runs     bool
	}{
		{"mode: auto", event.RejectOnce, 2, false},
		{"mode: edit", "", 2, false},
		{"mode: edit", event.AllowOnce, 2, true},
		{"mode: edit", event.AllowAlways, 1, true},
		{"mode: full", "", 0, true},
		{"mode: full\npermissions: {deny: ['Bash(touch:*)']}", "", 0, false},
	} {
		home, cwd, u := t.TempDir(), t.TempDir(), user{answer: c.answer}
		write(t, filepath.Join(home, "config.yaml"), c.settings+"\nlanguage_servers: {own: {command: touch, args: [it ran], extensions: [own]}}\n")
		u.editsTwice(t, home, cwd)
		u.editsTwice(t, home, cwd)
		if _, err := os.Stat(filepath.Join(cwd, "it ran")); u.asks != c.asks || (err == nil) != c.runs {
			t.Errorf("%+v: %d asks; the server's file: %v", c, u.asks, err)
		}
	}
}
