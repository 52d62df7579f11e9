// Package nested tells the model what became of the calls that one of its own calls made.
// It sees none of them, so after a failure, a cancel or a crash it could not know which had run.
package nested

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

// An Account follows the calls of one parent. The zero value is ready, and safe for concurrent use.
type Account struct {
	mu    sync.Mutex
	calls []*entry
	byID  map[string]*entry
}

type entry struct {
	name, about        string
	traits             event.Traits
	allowed, rewritten bool
	outcome            event.Outcome // empty until it has its result
}

// A fate is a heading of the account.
type fate string

const (
	ran      fate = "Ran"
	failed   fate = "Failed"
	denied   fate = "Denied"
	cutShort fate = "Cut short, and may have had an effect"
	notRun   fate = "Not run"
)

const (
	// Past maxNamed calls under one heading, those that only look are counted.
	maxNamed = 20
	// In bytes: what is quoted of a call, and all that is listed under one heading.
	maxAbout, maxList = 100, 6 << 10
)

// Add takes in a call, with the traits of its tool.
func (a *Account) Add(call event.ToolCall, traits event.Traits) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID == nil {
		a.byID = map[string]*entry{}
	}
	e := &entry{name: strings.Clone(snippet.Shorten(call.Name, maxAbout)), about: about(traits, call.Arguments), traits: traits}
	a.calls, a.byID[call.ToolCallID] = append(a.calls, e), e
}

// Observe takes in the approval or the result of a call that was added, and passes over all else.
func (a *Account) Observe(payload event.Payload) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch p := payload.(type) {
	case event.Approval:
		if e := a.byID[p.ToolCallID]; e != nil {
			if e.allowed, e.rewritten = p.Allowed, p.Arguments != ""; e.rewritten {
				e.about = about(e.traits, p.Arguments) + " (as a hook changed it)"
			}
		}
	case event.ToolResult:
		if e := a.byID[p.ToolCallID]; e != nil {
			e.outcome = p.Outcome
		}
	}
}

func about(traits event.Traits, arguments string) string {
	return strings.Clone(strings.ReplaceAll(snippet.Shorten(cmp.Or(traits.Subject(arguments), arguments), maxAbout), "\n", " "))
}

func (e *entry) fate() fate {
	switch {
	case e.outcome == event.OutcomeOK:
		return ran
	case e.outcome == event.OutcomeError:
		return failed
	case e.outcome == event.OutcomeDenied:
		return denied
	case e.allowed: // an approval is stored before its call runs
		return cutShort
	}
	return notRun
}

// Routine reports whether each call ran as it was made, well or not, so that its caller knows all there is to know.
func (a *Account) Routine() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !slices.ContainsFunc(a.calls, func(e *entry) bool { return e.rewritten || e.fate() != ran && e.fate() != failed })
}

// String lists the calls by their fates, each in the order made. It is empty if there were none.
func (a *Account) String() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.calls) == 0 {
		return ""
	}
	lines := []string{"[The calls that it made:"}
	for _, heading := range []fate{ran, failed, denied, cutShort, notRun} {
		if calls := slices.DeleteFunc(slices.Clone(a.calls), func(e *entry) bool { return e.fate() != heading }); len(calls) > 0 {
			lines = append(lines, string(heading)+": "+list(calls))
		}
	}
	return strings.Join(lines, "\n") + "]"
}

func list(calls []*entry) string {
	var items []string
	counted := map[string]int{}
	for _, e := range calls {
		if len(calls) > maxNamed && e.traits.Effect == event.EffectNone {
			counted[e.name]++
		} else {
			items = append(items, e.name+" "+e.about)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counted)) {
		items = append(items, fmt.Sprintf("%s (%d times)", name, counted[name]))
	}
	return snippet.Ends(strings.Join(items, "; "), maxList)
}
