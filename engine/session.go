package engine

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/lsp"
	"sluice/engine/internal/record"
	"sluice/engine/internal/recovery"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/timeline"
	"sluice/engine/journal"
	"sluice/engine/storage"
	"sluice/tools"
	"sluice/tools/builtin"
)

// A Session is one conversation. Its methods may be called from any goroutine.
type Session struct {
	profile   profile
	store     journal.Store
	ledger    *ledger.Ledger
	scope     *scope.Scope
	recovery  *recovery.Recovery
	inbox     inbox
	files     *builtin.Files
	recorder  *record.Recorder
	languages *lsp.Session
	shell     *builtin.Shell
	// fileTools and shellTools are made once, so that each step sees at a glance that they have not changed.
	fileTools, shellTools func() []tools.Tool
	children              *semaphore.Weighted // one place for each subagent that may run at once
	start                 startHooks
	terms                 turnTerms
	// buffersChecked is the latest turn to have asked the editor what became of the model's edits.
	buffersChecked string
	surroundings   surroundings

	closing sync.Once
	release func() // of what a root session holds for its subagents too
}

func newSession(stream *ledger.Ledger, shared *scope.Scope, store journal.Store, languages lsp.Joiner, p profile, stored []event.Event) *Session {
	s := &Session{
		profile: p, store: store, ledger: stream, scope: shared, release: func() {},
		recovery: &recovery.Recovery{Ledger: stream, Scope: shared, StartHooks: p.interactive},
		inbox:    inbox{issued: stream.Facts().Turns},
		children: semaphore.NewWeighted(int64(max(shared.Settings().Subagents.Parallel, 1))),
		start:    startHooks{resumed: len(stored) > 0},
	}
	s.files = builtin.NewFiles(builtin.FilesConfig{
		Cwd: shared.Cwd, Directories: shared.Directories, Editor: p.editor, Parent: p.files,
		Encodings: func() tools.Encodings { return shared.Settings().Encodings },
		StateDir:  store.Dir, Load: record.ContentsOf(store).Load,
	})
	s.languages = languages.Join(lsp.Config{Ledger: stream, Scope: shared, Files: s.files, Readable: s.readable})
	s.recorder = record.New(record.Config{
		Ledger: stream, Scope: shared, Files: s.files, Contents: record.ContentsOf(store), Parent: p.recorder,
		Note: func(text string) { s.inbox.addNote(note{stream.Facts().Turn, text}) }, Changed: s.languages.Changed,
	})
	s.profile.files, s.profile.recorder, s.recovery.Observer = s.files, s.recorder, s.recorder.Hooks
	s.files.Remember(timeline.SeenIn(stored).Files())
	s.files.Watch(timeline.LatestChanges(stored))
	s.surroundings.resume(stored)
	s.shell = builtin.NewShell(builtin.ShellConfig{
		Cwd: shared.Cwd, Env: shared.ChildEnv, OutputDir: shared.OutputDir(),
		Writable: func() []string { return slices.Concat(shared.Roots(), shared.Settings().Writable) },
		Sandbox:  shared.Sandbox(), Rules: s.sandboxRules, Warn: shared.Warn,
	})
	s.fileTools, s.shellTools = sync.OnceValue(s.files.Tools), sync.OnceValue(s.shell.Tools)
	if known := stream.Facts().Meta; known.Cwd != shared.Cwd || !slices.Equal(known.Directories, shared.Directories) {
		stream.Emit(event.Meta{Cwd: shared.Cwd, Directories: shared.Directories, Parent: p.parent, ForkOf: known.ForkOf})
	}
	return s
}

// refresh catches up with the user's files.
func (s *Session) refresh() {
	s.scope.Refresh()
	s.offerCommands()
}

// ID returns the session's id.
func (s *Session) ID() string { return s.ledger.ID() }

// Prompt starts a turn, or queues it behind those already there. It does not block.
func (s *Session) Prompt(content []event.Part) (*Turn, error) {
	t := s.newTurn(content)
	if err := s.inbox.queue(t); err != nil {
		t.cancel()
		return nil, err
	}
	return t, nil
}

// Cancel cancels the running turn and those queued. Each still ends with its own events.
func (s *Session) Cancel() { s.inbox.cancel() }

// Answer answers an ask of this session or of a subagent of its, and reports
// whether that ask was open. Anything but one of its options is a refusal.
func (s *Session) Answer(askID string, answer event.Answer) bool {
	return s.scope.Answer(askID, answer)
}

// OfferForms says whether the host can show an ask that has fields. Until it says so, it gets none.
func (s *Session) OfferForms(offered bool) { s.scope.OfferForms(offered) }

// Submit answers an ask that has fields. Values that do not fit them are [ErrInvalid], and leave it open.
func (s *Session) Submit(askID string, values event.Values) error {
	if err := s.scope.Submit(askID, values); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// OpenAsk returns an ask of this session or of a subagent of its, if that ask is open.
func (s *Session) OpenAsk(askID string) (event.AskOpened, bool) { return s.scope.OpenAsk(askID) }

// State returns what the session is doing and how it is set.
func (s *Session) State() event.State { return s.ledger.Facts().State }

// Set changes the session's mode, model or reasoning effort, from its next call or request on.
func (s *Session) Set(name event.Setting, value string) error {
	if err := s.scope.Pick(name, value); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// Close cancels the session's turns, ends its processes, and waits for both.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.inbox.close()
		s.runEndHooks()
		s.surroundings.close()
		s.shell.Close()
		s.languages.Close()
		if err := s.ledger.Close(); err != nil {
			slog.Error("the session could not be saved", "session", s.ID(), "cause", err)
		}
		s.release()
	})
}

// Closed reports whether the session has been closed, as it is when it is opened anew.
func (s *Session) Closed() bool { return s.inbox.isClosed() }

// trimStorage follows a turn that began at the given time. The editor has its answer by then.
func (s *Session) trimStorage(began time.Time) {
	if limit := s.scope.Settings().MaxStorage; limit > 0 {
		if err := storage.Trim(s.store, s.ID(), began, int64(limit)); err != nil {
			slog.Error("old outputs and contents could not be dropped", "cause", err)
		}
	}
}
