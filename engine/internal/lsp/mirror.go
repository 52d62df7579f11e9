package lsp

import (
	"context"
	"maps"
	"slices"
	"time"

	"sluice/engine/internal/textfile"
)

// maxOpen is how many files stay open in a server, besides those of a job and those with errors.
const maxOpen = 50

// A mirror keeps a server's view of the workspace true. It belongs to the goroutine that does the server's jobs.
//
// A job has two stages. In the first the server is shown everything as it was just before the
// job's changes, and what it finds is nobody's doing. In the second it is shown the changes.
type mirror struct {
	findings *findings
	timing   timing
	// hurried reports whether another job is waiting.
	hurried func() bool

	client  *client // nil while no program runs
	disk    map[string]stamp
	open    map[string]*openFile
	version int // of the latest text sent, of whichever file

	stage stage
}

type openFile struct {
	text    string
	stamp   stamp
	version int
}

// A stage is one of a job's two.
type stage struct {
	second   bool
	suspect  *author       // gets the blame for what the second finds
	patience time.Duration // how long the answer is waited for
	begun    bool          // something has been sent
	sent     []string      // the files whose text was
}

func (m *mirror) do(ctx context.Context, j *job) (err error) {
	if m.client != nil && m.client.lost() {
		m.stop()
	}
	j.launch.keepCache()
	cold := m.client == nil
	m.stage = stage{patience: m.timing.change}
	disk := scan(ctx, j.launch.root, func(path string) bool { return serves(j.launch.LanguageServer, path) })
	if cold {
		m.disk, err = disk, m.start(ctx, j.launch)
	}
	events := differences(m.disk, disk)
	m.disk = disk
	// Unless it is known what was wrong before, only the errors in the changed files are put down to the changes.
	next := stage{second: true, patience: m.timing.change}
	if err == nil && m.catchUp(ctx, j, events, cold) {
		next.suspect = j.by
	}
	m.stage = next
	m.show(ctx, j, events)
	if err == nil && j.query != nil && !m.client.lost() {
		err = j.query(m.client)
	}
	if m.client != nil && m.client.lost() {
		err, m.client = m.client.fail(err), nil
	}
	return err
}

func (m *mirror) start(ctx context.Context, l launch) (err error) {
	m.findings.beginCatchingUp()
	for _, path := range m.findings.where(func(*record) bool { return true }) {
		m.findings.update(path, func(r *record) {
			r.text, r.pushed, r.pulled, r.awaited, r.owed = nil, nil, nil, len(r.caused) > 0, false
		})
	}
	m.open = map[string]*openFile{}
	m.client, err = dial(ctx, l, m.findings.publish)
	m.stage.begun, m.stage.patience = true, m.timing.load
	return err
}

func (m *mirror) stop() {
	if m.client != nil {
		m.client.stop()
		m.client = nil
	}
}

// catchUp is the first stage. It takes from events those that it passes on, and reports whether the server has answered.
func (m *mirror) catchUp(ctx context.Context, j *job, events map[string]int, cold bool) (answered bool) {
	inJob := map[string]bool{}
	for _, c := range j.changes {
		inJob[c.path] = true
	}
	queued := m.findings.where(func(r *record) bool { return r.queued > 0 })
	leave := func(path string) bool { return inJob[path] || slices.Contains(queued, path) }
	broken := m.findings.where(func(r *record) bool { return len(r.caused) > 0 })

	outside := maps.Clone(events)
	maps.DeleteFunc(outside, func(path string, _ int) bool { return j.touched[path] })
	maps.DeleteFunc(events, func(path string, _ int) bool { return !j.touched[path] })
	m.announce(outside)

	// Those last sent come first, and stay open. A new program has none, and is given those with errors.
	paths := slices.SortedFunc(maps.Keys(m.open), func(a, b string) int { return m.open[b].version - m.open[a].version })
	if cold {
		paths = broken[:min(len(broken), maxFiles)]
	}
	for i, path := range paths {
		switch open := m.open[path]; {
		case leave(path):
		case i >= maxOpen && !slices.Contains(broken, path):
			m.send(path, nil, stamp{})
		case open == nil || open.stamp != stampOf(path):
			m.reload(path)
		}
	}
	for _, c := range j.changes {
		text := c.before
		if text == nil && cold { // the answer for some file is how a server is known to have loaded the project
			text = c.after
		}
		if m.send(c.path, text, c.stamp) {
			// The server may have seen the change on the disk already, and that must not pass for old.
			m.findings.update(c.path, func(r *record) { r.old, r.owed, r.baseline = nil, false, r.version })
		}
	}
	if !m.stage.begun {
		return true
	}
	defer m.findings.blame(nil)
	return m.settle(ctx)
}

// reload sends a file as it is on the disk.
func (m *mirror) reload(path string) {
	at := stampOf(path)
	if text, err := textfile.Read(path); err == nil {
		m.send(path, &text, at)
		return
	}
	m.send(path, nil, at)
	m.findings.update(path, (*record).forget)
}

// show is the second stage. If there is no server, the changes are left as awaiting an answer.
func (m *mirror) show(ctx context.Context, j *job, events map[string]int) {
	if m.client != nil {
		m.announce(events)
	}
	// A new file may be one that was moved, and then the errors that it had before are not new.
	var moved []problem
	for _, c := range j.changes {
		if c.after == nil {
			m.findings.update(c.path, func(r *record) { moved = append(moved, r.old...) })
		}
	}
	for _, c := range j.changes {
		if !c.differs() {
			continue
		}
		if m.client != nil {
			if m.begin(); c.before == nil && m.client.Name == "gopls" {
				// It would call a file of a new package clean, and load the package only afterwards.
				m.client.ping(ctx, c.path, m.timing.open)
			}
			if m.send(c.path, c.after, c.stamp); c.after != nil {
				m.client.notify("textDocument/didSave", object{"textDocument": document{uriOf(c.path)}})
			}
		}
		m.findings.update(c.path, func(r *record) {
			r.queued, r.owed, r.awaited = r.queued-1, true, r.awaited || m.client == nil
			if c.before == nil {
				r.old, r.baseline = slices.Clone(moved), 0
			}
			if c.after == nil {
				r.forget()
			}
		})
	}
	if m.stage.begun {
		m.settle(ctx)
	}
}

// forget is for a file that is gone.
func (r *record) forget() { *r = record{queued: r.queued, by: r.by} }

// begin comes before anything is sent. A stage in which nothing is leaves the blame where it was, for findings that are late.
func (m *mirror) begin() {
	switch {
	case m.stage.begun:
	case m.stage.second:
		m.findings.blame(m.stage.suspect)
	default:
		m.findings.beginCatchingUp()
	}
	m.stage.begun = true
}

func (m *mirror) announce(events map[string]int) {
	var changes []fileEvent
	for path, kind := range events {
		changes = append(changes, fileEvent{uriOf(path), kind})
	}
	if len(changes) > 0 {
		m.begin()
		m.client.notify("workspace/didChangeWatchedFiles", object{"changes": changes})
	}
}

// send opens, changes or closes a file, and reports whether that was news to the server.
func (m *mirror) send(path string, text *string, at stamp) bool {
	open, uri := m.open[path], uriOf(path)
	if open != nil {
		open.stamp = at
	}
	if open == nil && text == nil || open != nil && text != nil && open.text == *text {
		return false
	}
	m.begin()
	if text == nil {
		delete(m.open, path)
		m.findings.update(path, func(r *record) { r.text, r.pulled, r.awaited = nil, nil, false })
		m.client.notify("textDocument/didClose", object{"textDocument": document{uri}})
		return true
	}
	m.version++
	m.open[path], m.stage.sent = &openFile{*text, at, m.version}, append(m.stage.sent, path)
	m.findings.update(path, func(r *record) { r.text, r.version, r.awaited = linesOf(*text), m.version, true })
	if open == nil {
		m.stage.patience = max(m.stage.patience, m.timing.open)
		m.client.notify("textDocument/didOpen", object{"textDocument": object{
			"uri": uri, "version": m.version, "languageId": languageOf(m.client.LanguageServer, path), "text": *text,
		}})
	} else {
		m.client.notify("textDocument/didChange", object{"textDocument": object{"uri": uri, "version": m.version}, "contentChanges": []object{{"text": *text}}})
	}
	return true
}

// settle ends a stage, by waiting for what the server makes of it. It reports whether that came.
func (m *mirror) settle(ctx context.Context) (answered bool) {
	if m.client.pulls.Load() {
		m.pull(ctx)
		return m.answered()
	}
	ctx, cancel := context.WithTimeout(ctx, m.stage.patience)
	defer cancel()
	if !m.stage.second && len(m.stage.sent) > 0 && !m.client.isKnown() {
		// It may be one that says nothing of a clean file. Once it has answered a later request, it gets only a moment more.
		m.client.ping(ctx, m.stage.sent[0], m.stage.patience)
		defer time.AfterFunc(5*m.timing.quiet, cancel).Stop()
	}
	// No server says when it has finished, so that is taken to be when it has answered for each file and gone quiet.
	began, pause := time.Now(), m.timing.quiet
	if len(m.stage.sent) == 0 {
		pause *= 3
	}
	for {
		select {
		case <-ctx.Done():
			return m.answered()
		case <-m.client.conn.DisconnectNotify():
			return false
		case <-m.findings.heard:
		case <-time.After(pause):
			if m.answered() || m.stage.second && time.Since(began) > m.timing.hold && m.hurried() {
				return m.answered()
			}
		}
	}
}

func (m *mirror) answered() bool {
	awaited := m.findings.where(func(r *record) bool { return r.awaited })
	return !slices.ContainsFunc(m.stage.sent, func(path string) bool { return slices.Contains(awaited, path) })
}

// pull asks about every open file, since a change to one can break another. The changed ones go first.
func (m *mirror) pull(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, m.timing.load) // a request always gets an answer, so it is worth the wait
	defer cancel()
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(m.open)), func(path string) bool { return slices.Contains(m.stage.sent, path) })
	for _, path := range slices.Concat(m.stage.sent, others) {
		if found, err := m.client.pull(ctx, path); err == nil {
			m.findings.update(path, func(r *record) { r.pulled, r.awaited = r.errorsIn(found), false })
		} else if ctx.Err() != nil {
			return
		}
	}
}
