package proof

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

// These keep a receipt small, whatever the turn did.
const (
	maxFiles    = 100
	maxCommands = 8
	maxCommand  = 300 // bytes
)

// A Review is what a turn's work comes to at one moment.
//
// Checks and hooks leave files of their own about, such as caches and logs. Those are listed,
// but only what they do to a file that the work itself has changed calls for another check.
type Review struct {
	// Changed says that the work has left some file other than it was, or may have.
	Changed bool
	// LastChange rises with each change that calls for a check.
	LastChange int

	configured []string
	files      map[string]*file
	order      []*file
	runs       []run
	unrecorded []string
	// lastBlind is the latest command whose changes are unknown, and lastOther the latest that was no check.
	lastBlind, lastOther int
	errors               event.OpenErrors
}

// A file is the sum of the touches to one path.
type file struct {
	touch
	worked bool // not only by checks and hooks
}

// A run is the latest of one check.
type run struct {
	event.Check
	script
	// at is its place among the acts. It saw the changes made there and before.
	at  int
	own bool
	job id
}

// Review goes through the work, given the commands of the `check` setting.
func (w Work) Review(configured []string) Review {
	r := Review{configured: configured, files: map[string]*file{}, errors: w.errors}
	if !slices.ContainsFunc(w.acts, func(a act) bool { return len(a.touches) > 0 || a.blind }) {
		return r
	}
	for i, a := range w.acts {
		r.take(a, i+1)
	}
	r.Changed = r.lastBlind > 0 || slices.ContainsFunc(r.order, func(f *file) bool { return f.worked && f.action() != "" })
	return r
}

func (r *Review) take(a act, at int) {
	s, configured := script{}, slices.Contains(r.configured, a.command)
	if a.command != "" {
		s = read(a.command)
	}
	if configured { // its exit status is what the user has chosen to go by
		s = script{checks: append(s.checks, usual{line: a.command}), checksLast: true}
	}
	onlyChecks := len(s.checks) > 0 && !s.doesMore
	for _, t := range a.touches {
		f := r.touch(t)
		litter := onlyChecks || len(s.checks) > 0 && !s.checksLast && f.before == "" // as of `make && ./a.out`
		if f.worked = f.worked || !litter && !t.aside; f.worked {
			r.LastChange = at
		}
	}
	if a.command != "" && !onlyChecks {
		if r.lastOther = at; a.blind {
			r.lastBlind = at
		}
		if a.partial && !slices.Contains(r.unrecorded, a.command) {
			r.unrecorded = append(r.unrecorded, a.command)
		}
	}

	if len(s.checks) > 0 {
		next := run{Check: event.Check{Command: a.command, Configured: configured}, script: s, at: at, own: a.own, job: a.job}
		if !s.checksLast && r.LastChange == at {
			next.at--
		}
		next.end(a)
		r.runs = append(slices.DeleteFunc(r.runs, next.replaces), next)
	} else if i := slices.IndexFunc(r.runs, func(started run) bool { return started.job == a.job }); i >= 0 && a.job != (id{}) && a.exit != nil {
		r.runs[i].end(a)
	}
}

func (r *Review) touch(t touch) *file {
	f := r.files[t.path]
	if f == nil {
		f = &file{touch: t}
		r.files[t.path], r.order = f, append(r.order, f)
	}
	if f.chmod == (event.Chmod{}) {
		f.chmod = t.chmod
	} else if t.chmod != (event.Chmod{}) {
		f.chmod.New = t.chmod.New
	}
	f.after = t.after
	return f
}

// action is empty for a file that is as it was.
func (f *file) action() string {
	switch {
	case f.before == f.after && (f.after == "" || f.chmod.Old == f.chmod.New):
		return ""
	case f.before == "":
		return "added"
	case f.after == "":
		return "deleted"
	}
	return "changed"
}

func (n *run) end(a act) {
	if n.Status, n.Detail = a.ending(); n.masked && a.exit != nil {
		n.Status, n.Detail = event.CheckUnknown, "the rest of the command hides its exit status"
	}
}

// replaces reports whether the run repeats all the checks of an earlier one.
func (n run) replaces(earlier run) bool {
	return !slices.ContainsFunc(earlier.checks, func(check usual) bool { return !slices.Contains(n.checks, check) })
}

// Due lists the configured commands that should run before the turn ends: those that have
// not passed since the last change, unless sluice has tried them and nothing has happened since.
func (r Review) Due() []string {
	return slices.DeleteFunc(slices.Clone(r.configured), func(command string) bool {
		latest, ran := r.latest(command)
		return !r.Changed || ran && latest.at >= max(r.LastChange, r.lastBlind) &&
			(latest.Status == event.CheckPassed || latest.own && latest.at > r.lastOther)
	})
}

func (r Review) latest(command string) (run, bool) {
	if i := slices.IndexFunc(r.runs, func(n run) bool { return n.Command == command }); i >= 0 {
		return r.runs[i], true
	}
	return run{}, false
}

// Outdated returns the latest check, if the work has changed since and none has run after that.
func (r Review) Outdated() (command string) {
	if !r.Changed || len(r.runs) == 0 || r.runs[len(r.runs)-1].at >= r.LastChange {
		return ""
	}
	return snippet.Shorten(r.runs[len(r.runs)-1].Command, maxCommand)
}

// Receipt is the review as the user gets it.
func (r Review) Receipt(spent event.Spending) event.Receipt {
	receipt := event.Receipt{Checks: r.checks(), Spent: spent}
	for _, f := range r.order {
		switch action := f.action(); {
		case action == "":
		case len(receipt.Files) == maxFiles:
			receipt.MoreFiles++
		default:
			receipt.Files = append(receipt.Files, event.ChangedFile{Path: f.path, Action: action})
		}
	}
	for _, command := range lastOf(r.unrecorded) {
		receipt.Unrecorded = append(receipt.Unrecorded, snippet.Shorten(command, maxCommand))
	}
	for i, file := range r.errors.Files() {
		if i < maxFiles {
			receipt.Errors = append(receipt.Errors, file)
		} else {
			receipt.MoreErrors += len(file.Errors) + file.More
		}
	}
	return receipt
}

// checks lists each configured command, and then the model's own. Of those that it ran before the
// last change, only the latest of each kind is worth a line: `go test`, if all it did later was build.
func (r Review) checks() (checks []event.Check) {
	for _, command := range r.configured {
		latest, ran := r.latest(command)
		if !ran {
			latest = run{Check: event.Check{Command: command, Configured: true, Status: event.CheckNotRun}, at: r.LastChange}
		}
		checks = append(checks, r.shown(latest))
	}
	var own []event.Check
	later := map[string]bool{}
	for _, n := range slices.Backward(r.runs) {
		worthALine := n.at >= r.LastChange
		for _, check := range n.checks {
			worthALine, later[check.kind] = worthALine || !later[check.kind], true
		}
		if worthALine && !n.Configured {
			own = append(own, r.shown(n))
		}
	}
	// What goes, if there are too many, must not be a failure.
	for i := len(own) - 1; i >= 0 && len(own) > maxCommands; i-- {
		if own[i].Status != event.CheckFailed {
			own = slices.Delete(own, i, i+1)
		}
	}
	slices.Reverse(own)
	return append(checks, lastOf(own)...)
}

func (r Review) shown(n run) event.Check {
	if n.at < r.LastChange && n.Status != event.CheckNotRun {
		if n.Detail = ""; n.Status == event.CheckFailed {
			n.Detail = "it failed then"
		}
		n.Status = event.CheckStale
	}
	n.Command, n.Detail = snippet.Shorten(n.Command, maxCommand), snippet.Shorten(n.Detail, maxCommand)
	return n.Check
}

func lastOf[T any](list []T) []T { return list[max(len(list)-maxCommands, 0):] }
