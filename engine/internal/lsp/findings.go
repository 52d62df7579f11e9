package lsp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sluice/tools"
)

// An author is a session, as the maker of changes.
type author struct{ parent *author }

// within reports whether a is other, or one of its subagents.
func (a *author) within(other *author) bool {
	return a != nil && (a == other || a.parent.within(other))
}

// A problem is one error. It keeps its identity when its line moves.
type problem struct {
	line    int // from 1
	message string
	source  string // the line's text, or its number if the text is not known
	by      *author
}

// A record is what is known of one file.
type record struct {
	// text is the latest that the server was sent, as that version. It is nil if the file is not open.
	text    lines
	version int
	// baseline is the version that showed the file before a change, if one did.
	baseline int
	// awaited says that the server has not answered for that text. queued counts changes that it has yet to be sent.
	awaited bool
	queued  int
	// by made the latest change, and owed says that the answer which is awaited is to that change.
	by   *author
	owed bool

	pushed, pulled []problem // the server's latest word
	old            []problem // what it has said that is nobody's doing
	caused         []*problem
}

// findings sorts what a server says into the errors that were there and those that sessions have caused.
// It is safe for concurrent use.
type findings struct {
	root string
	// heard is signalled whenever the server publishes something.
	heard chan struct{}

	mu      sync.Mutex
	records map[string]*record
	// suspect gets the blame for errors that turn up now. If nil, nobody does.
	suspect *author
	// catchingUp says that the server is being brought to the state before a change, so its word is not yet to be taken.
	catchingUp bool
	// renamed has the names that symbols had before and after a rename.
	renamed []string
}

func newFindings(root string) *findings {
	return &findings{root: root, heard: make(chan struct{}, 1), records: map[string]*record{}}
}

// update is the way to one file's record.
func (f *findings) update(path string, change func(*record)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.records[path] == nil {
		f.records[path] = new(record)
	}
	change(f.records[path])
}

// where lists the files whose records pass a test.
func (f *findings) where(test func(*record) bool) (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, r := range f.records {
		if test(r) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// publish takes what a server says unasked. That is its answer, unless it must be asked for one.
func (f *findings) publish(p publication, answers bool) {
	path := pathOf(p.URI)
	if path == "" || !tools.Within(f.root, path) {
		return
	}
	f.update(path, func(r *record) {
		switch {
		case r.text == nil || p.Version == nil || *p.Version >= r.version:
			r.pushed, r.awaited = r.errorsIn(p.Diagnostics), r.awaited && !answers
		case *p.Version == r.baseline && r.baseline > 0 && r.awaited: // it was not waited for long enough
			r.old = new(record).errorsIn(p.Diagnostics)
		}
	})
	select {
	case f.heard <- struct{}{}:
	default:
	}
}

func (r *record) errorsIn(diagnostics []diagnostic) (problems []problem) {
	for _, d := range diagnostics {
		if line := max(d.Range.Start.Line, 0); d.isError() {
			problems = append(problems, problem{line: line + 1, message: d.Message, source: cmp.Or(strings.TrimSpace(r.text.at(line)), strconv.Itoa(line))})
		}
	}
	return problems
}

// beginCatchingUp closes the account of the latest change.
func (f *findings) beginCatchingUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sort()
	f.suspect, f.catchingUp = nil, true
}

// blame ends any catching up, and puts the errors that turn up from now on down to an author.
func (f *findings) blame(by *author) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.catchingUp = false
	f.sort()
	f.suspect = by
	// An old error that is gone may only be hidden by a new one, as by an error of syntax. With none, it is mended.
	for _, r := range f.records {
		if len(r.caused) > 0 || r.awaited {
			return
		}
	}
	for _, r := range f.records {
		r.old = r.latest()
	}
}

// sort is called with the lock held.
func (f *findings) sort() {
	for path, r := range f.records {
		switch {
		case f.catchingUp || r.awaited:
		case r.owed:
			r.sort(r.by, f.renamed)
			r.owed = false
		default:
			r.sort(f.suspect, f.renamed)
		}
		if r.text == nil && !r.awaited && r.queued+len(r.pushed)+len(r.old)+len(r.caused) == 0 {
			delete(f.records, path)
		}
	}
}

// latest is the server's word, in which each error comes once.
func (r *record) latest() (problems []problem) {
	listed := map[problem]bool{}
	for _, p := range slices.Concat(r.pulled, r.pushed) {
		if !listed[p] {
			listed[p], problems = true, append(problems, p)
		}
	}
	return problems
}

// sort matches the server's word to what was known, by message and not by position. Among
// errors with one message, the line's text tells which is which. Those left over are by's.
func (r *record) sort(by *author, renamed []string) {
	known := make([]*problem, len(r.old), len(r.old)+len(r.caused))
	for i := range r.old {
		known[i] = &r.old[i]
	}
	known, r.caused = append(known, r.caused...), nil
	unmatched, taken := r.latest(), map[*problem]bool{}
	for _, key := range []func(*problem) [2]string{
		func(p *problem) [2]string { return [2]string{p.message, p.source} },
		func(p *problem) [2]string { return [2]string{oneLine(p.message)} }, // as a stored session has it
		func(p *problem) [2]string { return [2]string{without(renamed, p.message)} },
	} {
		free := map[[2]string][]*problem{}
		for _, p := range known {
			if !taken[p] {
				free[key(p)] = append(free[key(p)], p)
			}
		}
		unmatched = slices.DeleteFunc(unmatched, func(now problem) bool {
			same := free[key(&now)]
			if len(same) == 0 {
				return false
			}
			p := same[0]
			free[key(&now)], taken[p] = same[1:], true
			p.line, p.message, p.source = now.line, now.message, now.source
			if p.by != nil {
				r.caused = append(r.caused, p)
			}
			return true
		})
	}
	for _, p := range unmatched {
		if p.by = by; by == nil {
			r.old = append(r.old, p)
		} else {
			r.caused = append(r.caused, &p)
		}
	}
}

// expectRename keeps an error that quotes a symbol from passing for new once that has another name.
func (f *findings) expectRename(from, to string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.renamed = append(f.renamed, from, to)
}

// without takes the names out of a message.
func without(names []string, message string) string {
	for _, name := range names {
		for _, at := range slices.Backward(occurrences(message, name)) {
			message = message[:at] + message[at+len(name):]
		}
	}
	return message
}

// A verdict is what one author is to know of one file.
type verdict struct {
	path      string
	problems  map[*problem]problem // each as it is now, by its identity
	unchecked bool
}

// verdicts lists the files in which an author has left errors, or changes that have had no answer.
func (f *findings) verdicts(to *author) (verdicts []verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sort()
	for path, r := range f.records {
		v := verdict{path: path, problems: map[*problem]problem{}}
		for _, p := range r.caused {
			if p.by.within(to) {
				v.problems[p] = *p
			}
		}
		v.unchecked = (r.queued > 0 || r.awaited && r.owed) && r.by.within(to) || len(v.problems) > 0 && (r.awaited || f.catchingUp)
		if len(v.problems) > 0 || v.unchecked {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// acquit makes an author's errors nobody's, so that no other is blamed for them.
func (f *findings) acquit(leaving *author) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.suspect.within(leaving) {
		f.suspect = nil
	}
	for _, r := range f.records {
		r.caused = slices.DeleteFunc(r.caused, func(p *problem) bool {
			if p.by.within(leaving) {
				r.old = append(r.old, problem{line: p.line, message: p.message, source: p.source})
			}
			return p.by.within(leaving)
		})
	}
}
