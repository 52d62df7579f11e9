package lsp

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/realpath"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/textfile"
	"sluice/tools/builtin"
)

// maxFiles is how many files one step, or one rename, has a server open.
const maxFiles = 200

// A Config is what a [Session] uses of the session that it serves.
type Config struct {
	Ledger *ledger.Ledger
	Scope  *scope.Scope
	Files  *builtin.Files
	// Readable returns a test of whether the model may read a file, by the rules as they now are.
	Readable func() func(path string) bool
}

// A Joiner gives a session its use of language servers: a [Pool] to a root session, and a [Session] to its subagents.
type Joiner interface{ Join(Config) *Session }

// A Session is one session's use of language servers. Changed may be called from
// any goroutine; its other methods, and its tool, from one at a time.
type Session struct {
	ledger   *ledger.Ledger
	scope    *scope.Scope
	files    *builtin.Files
	readable func() func(path string) bool
	parent   *Session // nil for a root session
	family   *family
	author   *author

	mu sync.Mutex
	// touched has each file that has changed since the last job, and changes has the changes to those that are source.
	touched map[string]bool
	changes map[string][]event.Change

	latest  map[string]bool   // the files of the latest step that changed any
	jobs    map[*job]*link    // those whose end has not been noticed
	told    map[*problem]bool // the open errors that the model has been told of
	resumed bool              // the errors that were stored with the session have been taken up
}

// Join is for a root session. It starts nothing.
func (p *Pool) Join(c Config) *Session { return c.open(nil, newFamily(p, c.Scope), new(author)) }

// Join is for a subagent. Its parent hears of the errors that it leaves.
func (s *Session) Join(c Config) *Session { return c.open(s, s.family, &author{s.author}) }

func (c Config) open(parent *Session, f *family, a *author) *Session {
	return &Session{ledger: c.Ledger, scope: c.Scope, files: c.Files, readable: c.Readable, parent: parent, family: f, author: a, jobs: map[*job]*link{}}
}

// Changed notes changes to files, whatever made them, for the next [Session.Check].
func (s *Session) Changed(changes []event.Change) {
	if len(changes) == 0 {
		return
	}
	servers := s.scope.Settings().LanguageServers.All()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.touched == nil {
		s.touched, s.changes = map[string]bool{}, map[string][]event.Change{}
	}
	for _, c := range changes {
		s.touched[c.Path] = true
		if c.Kind == "" && servedBy(servers, c.Path) && (len(s.changes) < maxFiles || s.changes[c.Path] != nil) {
			s.changes[c.Path] = append(s.changes[c.Path], c)
		}
	}
}

func (s *Session) takeChanges() (touched map[string]bool, changes map[string][]event.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	touched, changes, s.touched, s.changes = s.touched, s.changes, nil, nil
	return touched, changes
}

// Check comes between two requests. It has the changes since the last one checked, and tells the model of
// errors that are new, reporting whether there were any. It waits a little for the servers if
// there were changes, or if this is the last chance in the turn; what they find later comes with a later Check.
func (s *Session) Check(ctx context.Context, last bool) (news bool) {
	if ctx.Err() != nil {
		return false
	}
	if s.parent == nil {
		s.family.unlink(s.author, s.turnedOff)
		maps.DeleteFunc(s.jobs, func(_ *job, l *link) bool { return s.turnedOff(l) })
	}
	began := time.Now()
	if s.needsServers() && !s.family.awaitPath(ctx, usualTiming.hold) {
		return false // the changes stay for the next Check
	}
	if left := usualTiming.hold - time.Since(began); s.submit(ctx) || last || s.hasLateFindings() {
		s.await(ctx, left)
	}
	for j, l := range s.jobs {
		select {
		case <-j.done:
			if delete(s.jobs, j); j.err != nil {
				s.family.warn(l.launch.Name, j.err)
			}
		default:
		}
	}
	return s.report(last)
}

// needsServers reports whether [Session.submit] would look for one.
func (s *Session) needsServers() bool {
	stored := len(s.ledger.Facts().Errors)
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.changes) > 0 || len(s.touched) > 0 && stored > 0
}

// hasLateFindings reports whether there are errors to tell of, which an undo may have mended since they were found.
func (s *Session) hasLateFindings() bool {
	for _, l := range s.family.linked() {
		for _, v := range l.findings.verdicts(s.author) {
			for identity := range v.problems {
				if !s.told[identity] {
					return true
				}
			}
		}
	}
	return false
}

// turnedOff reports whether the settings no longer have a server as it was started.
func (s *Session) turnedOff(l *link) bool {
	return !slices.ContainsFunc(s.scope.Settings().LanguageServers.All(), func(now config.LanguageServer) bool {
		return reflect.DeepEqual(now, l.launch.LanguageServer)
	})
}

// submit gives each server its part of the changes, and reports whether there were any.
func (s *Session) submit(ctx context.Context) (changed bool) {
	named, changes := s.takeChanges()
	if changed = len(named) > 0; changed || len(s.family.linked()) > 0 {
		s.resume(ctx)
	}
	if changed {
		s.latest = named
	}
	parts := map[*link][]change{}
	readable := sync.OnceValue(s.readable)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if !readable()(name) {
			continue
		}
		if l, err := s.family.linkFor(ctx, s.ledger, realpath.Of(name)); err == nil {
			if c, err := s.load(ctx, realpath.Of(name), changes[name]); err == nil {
				parts[l] = append(parts[l], c)
			}
		}
	}
	links, touched := s.family.linked(), map[string]bool{}
	if len(links) == 0 {
		return false
	}
	for name := range named {
		touched[realpath.Of(name)] = true
	}
	for _, l := range links {
		jobs, running := l.state()
		// Open errors may have been mended in ways that leave no record: by an install, an undo or the user.
		broken := slices.ContainsFunc(l.findings.verdicts(s.author), func(v verdict) bool { return len(v.problems) > 0 })
		if len(parts[l]) > 0 || changed && (running || len(jobs) > 0 || broken) || broken && running && len(jobs) == 0 {
			j := &job{by: s.author, launch: l.launch, changes: parts[l], touched: touched}
			l.submit(j)
			s.jobs[j] = l
		}
	}
	return changed
}

var errTooLarge = errors.New("it is too large for a language server")

// load returns a file's text before and after its changes.
func (s *Session) load(ctx context.Context, path string, changes []event.Change) (c change, err error) {
	c = change{path: path, stamp: stampOf(path)}
	if c.stamp.size > textfile.MaxSize {
		return c, errTooLarge
	}
	c.before, c.after, err = s.files.Texts(ctx, path, changes)
	return c, err
}

// resume takes up the errors that were open when the session was last closed, so that they are checked again.
func (s *Session) resume(ctx context.Context) {
	if s.resumed {
		return
	}
	s.resumed, s.told = true, map[*problem]bool{}
	for _, file := range s.ledger.Facts().Errors.Files() {
		path := realpath.Of(file.Path)
		l, err := s.family.linkFor(ctx, s.ledger, path)
		if err != nil || len(file.Errors) == 0 {
			continue
		}
		l.findings.update(path, func(r *record) {
			if len(r.caused) > 0 || r.text != nil { // the server knows better
				return
			}
			for _, e := range file.Errors {
				p := &problem{line: e.Line, message: e.Message, by: s.author}
				r.caused, r.awaited, s.told[p] = append(r.caused, p), true, true
			}
		})
	}
}

func (s *Session) await(ctx context.Context, longest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for j := range s.jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
		}
	}
}

// Close stops the servers that no other session uses. A subagent leaves its unchecked changes to its parent.
func (s *Session) Close() {
	if s.parent == nil {
		s.family.unlink(s.author, func(*link) bool { return true })
		return
	}
	_, changes := s.takeChanges()
	for _, ofFile := range changes {
		s.parent.Changed(ofFile)
	}
}
