package engine

import (
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/journal"
	"sluice/tools"
	"sluice/tools/builtin"
)

// A Session is one conversation. Its methods may be called from any goroutine.
type Session struct {
	family   *family
	id       string
	parent   *Session // nil unless this is a subagent
	options  Options
	journal  *journal.Writer
	files    *builtin.Files
	shell    *builtin.Shell
	children *semaphore.Weighted // one place for each subagent that may run at once
	inbox    inbox
	closing  sync.Once

	// These are for the running turn alone.
	startHook  string // the source to give the SessionStart hooks; empty once they have run
	warnedFull bool   // the user knows that compaction cannot make room

	// mu orders the stream. What it guards follows from the events, and changes in publish.
	mu      sync.Mutex
	seq     int64
	turnID  string
	facts   facts
	history *history.History
}

func (f *family) newSession(id string, parent *Session, options Options, writer *journal.Writer, stored []event.Event) *Session {
	s := &Session{family: f, id: id, parent: parent, options: options, journal: writer, history: history.From(stored), startHook: "startup"}
	s.children = semaphore.NewWeighted(int64(max(f.settings().Subagents.Parallel, 1)))
	var editor tools.Editor
	if options.Editor != nil {
		editor = options.Editor(id)
	}
	s.files = builtin.NewFiles(builtin.FilesConfig{
		Cwd: options.Cwd, Directories: options.Directories, Editor: editor,
		Encodings: func() tools.Encodings { return f.settings().Encodings },
	})
	s.shell = builtin.NewShell(builtin.ShellConfig{
		Cwd: options.Cwd, Env: f.childEnv, OutputDir: s.outputDir(), Finished: s.inbox.addContext,
		Writable: func() []string { return slices.Concat(s.roots(), f.settings().Writable) },
	})
	for _, e := range stored {
		s.seq, s.startHook = max(s.seq, e.Seq), "resume"
		s.facts.apply(e)
	}
	s.recallFiles(stored)
	s.inbox.issued = s.facts.turns
	return s
}

// introduce says where the session works, unless its stream has said so already.
func (s *Session) introduce() {
	meta := event.Meta{Cwd: s.options.Cwd, Directories: s.options.Directories, ForkOf: s.facts.meta.ForkOf}
	if s.parent != nil {
		meta.Parent = s.parent.id
	}
	if known := s.facts.meta; known.Cwd != meta.Cwd || !slices.Equal(known.Directories, meta.Directories) {
		s.emit(meta)
	}
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Close cancels the session's turns, ends its processes, and waits for both.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.inbox.close()
		s.shell.Close()
		if s.parent == nil {
			s.family.servers.Close()
		}
		if err := s.journal.Close(); err != nil {
			slog.Error("the session could not be saved", "session", s.id, "cause", err)
		}
		s.family.engine.forget(s)
	})
}

// Closed reports whether the session has been closed, as it is when it is opened anew.
func (s *Session) Closed() bool {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	return s.inbox.closed
}

// emit puts events on the stream, with nothing between them.
func (s *Session) emit(payloads ...event.Payload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, payload := range payloads {
		s.publish(payload)
	}
}

// publish is the one door to the stream: the session's state, its journal and
// its subscriber all get each event here, in one order. The caller holds s.mu.
// Only a subagent's event has an origin.
func (s *Session) publish(payload event.Payload, origin ...string) {
	s.seq++
	e := event.Event{SessionID: s.id, Seq: s.seq, TurnID: s.turnID, Origin: origin, Time: time.Now().UnixMilli(), Payload: payload}
	if len(origin) == 0 {
		s.facts.apply(e)
	}
	if e.Durable() {
		s.history.Apply(e)
		s.journal.Append(e)
	}
	s.options.Subscriber.Push(e)
}

// read calls f while the session's state holds still.
func read[T any](s *Session, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

// started reports whether the model has been prompted. Until then nothing is written to disk.
func (s *Session) started() bool { return read(s, func() bool { return s.facts.title != "" }) }

// save writes what is pending. A failure loses nothing: the events stay
// pending, no tool runs meanwhile, and the end of the turn reports it.
func (s *Session) save() {
	if s.started() {
		_ = s.journal.Flush()
	}
}

func (s *Session) roots() []string {
	return append([]string{s.options.Cwd}, s.options.Directories...)
}

// outputDir holds the whole of results that were too long for the model. A family has one.
func (s *Session) outputDir() string {
	if s.parent != nil {
		return s.parent.outputDir()
	}
	return filepath.Join(s.family.engine.store.Folder(s.id), "outputs")
}
