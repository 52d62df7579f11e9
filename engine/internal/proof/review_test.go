package proof

import (
	"fmt"
	"strings"
	"testing"

	"sluice/engine/event"
)

// A deed is the events of one thing that happens in a turn.
type deed []event.Payload

func call(name, arguments string, result event.ToolResult) deed {
	return deed{event.ToolCall{Name: name, Arguments: arguments}, event.Approval{Allowed: true}, result}
}

func change(path, before, after string) event.Change {
	return event.Change{Path: path, Before: before, After: after}
}

func edit(changes ...event.Change) deed {
	return call("edit", "{}", event.ToolResult{Changes: changes})
}

func bash(command string, result event.ToolResult) deed {
	return call("bash", fmt.Sprintf(`{"command":%q}`, command), result)
}

func exits(command string, code int, changes ...event.Change) deed {
	return bash(command, event.ToolResult{Exit: &event.Exit{Code: code}, Changes: changes, Record: event.Record{Complete: true}})
}

func review(configured []string, deeds ...deed) Review {
	work := Begin(event.Briefing{}, nil)
	work.Apply(event.Event{Payload: event.StepStart{}})
	for _, d := range deeds {
		for _, payload := range d {
			work.Apply(event.Event{Payload: payload})
		}
	}
	return work.Review(configured)
}

func summary(r Review) string {
	if !r.Changed {
		return ""
	}
	var parts []string
	receipt := r.Receipt(event.Spending{})
	for _, file := range receipt.Files {
		parts = append(parts, file.Path+" "+file.Action)
	}
	for _, command := range receipt.Unrecorded {
		parts = append(parts, command+" unrecorded")
	}
	for _, check := range receipt.Checks {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(check.Command, " ", check.Status, " ", check.Detail)))
	}
	if r.Outdated() != "" {
		parts = append(parts, "remind")
	}
	return strings.Join(parts, "; ")
}

func TestReceiptSaysWhatRanAfterTheLastChange(t *testing.T) {
	first, second := change("a", "0", "1"), change("a", "1", "2")
	byHook := func(c event.Change) deed {
		c.Hook = "Stop"
		return deed{event.FilesChanged{Changes: []event.Change{c}}}
	}
	chmod := func(old, fresh uint32) deed {
		return exits("chmod", 0, event.Change{Path: "a", Before: "0", After: "0", Chmod: event.Chmod{Old: old, New: fresh}})
	}
	job := bash("go test", event.ToolResult{Job: 1})
	jobEnds := call("job", "{}", event.ToolResult{Job: 1, Exit: &event.Exit{Code: 1}})
	for name, c := range map[string]struct {
		deeds []deed
		want  string
	}{
		"no change":          {[]deed{exits("go test", 1)}, ""},
		"changed back":       {[]deed{edit(first), edit(first.Inverse()), edit(change("b", "", "1")), exits("rm b", 0, change("b", "1", ""))}, ""},
		"mode":               {[]deed{chmod(0o644, 0o755)}, "a changed"},
		"mode changed back":  {[]deed{chmod(0o644, 0o755), chmod(0o755, 0o644)}, ""},
		"unchecked":          {[]deed{edit(first, change("b", "", "1"), change("c", "1", ""))}, "a changed; b added; c deleted"},
		"mended":             {[]deed{edit(first), exits("go test -run X", 1), edit(second), exits("go test", 0)}, "a changed; go test passed"},
		"edited afterwards":  {[]deed{exits("go test", 1), edit(first)}, "a changed; go test stale it failed then; remind"},
		"only built since":   {[]deed{exits("go test", 0), edit(first), exits("go build", 0)}, "a changed; go test stale; go build passed"},
		"piped":              {[]deed{edit(first), exits("go test | tail", 0)}, "a changed; go test | tail unknown the rest of the command hides its exit status"},
		"piped and then not": {[]deed{edit(first), exits("go test | tail", 0), exits("go test", 2)}, "a changed; go test failed exit status 2"},
		"another folder":     {[]deed{edit(first), exits("cd x && make", 2), exits("make", 0)}, "a changed; cd x && make failed exit status 2; make passed"},
		"edit, then check":   {[]deed{exits("sed a && make", 0, first)}, "a changed; sed a && make passed"},
		"check, then edit":   {[]deed{exits("make && sed a", 0, first)}, "a changed; make && sed a stale; remind"},
		"only litter":        {[]deed{exits("pytest", 0, change("cache", "", "1")), byHook(change("log", "", "1"))}, ""},
		"litter":             {[]deed{edit(first), exits("mypy", 0), exits("pytest", 0, change("cache", "", "1"))}, "a changed; cache added; mypy passed; pytest passed"},
		"a hook's format":    {[]deed{edit(first), exits("make", 0), byHook(second)}, "a changed; make stale; remind"},
		"denied":             {[]deed{edit(first), {event.ToolCall{Name: "bash", Arguments: `{"command":"make"}`}, event.Approval{}, event.ToolResult{}}}, "a changed"},
		"timed out":          {[]deed{edit(first), bash("make", event.ToolResult{Outcome: event.OutcomeError, Text: "Error: no\nError: it timed out"})}, "a changed; make unknown it timed out"},
		"job":                {[]deed{edit(first), job, jobEnds}, "a changed; go test failed exit status 1"},
		"job unread":         {[]deed{edit(first), job}, "a changed; go test unknown a background job whose end was not read"},
		"edit during a job":  {[]deed{job, edit(first), jobEnds}, "a changed; go test stale it failed then; remind"},
		"only a server":      {[]deed{bash("serve", event.ToolResult{Job: 1})}, ""},
		"a server":           {[]deed{bash("serve", event.ToolResult{Job: 1}), edit(first)}, "a changed; serve unrecorded"},
		"too large to watch": {[]deed{bash("sed a", event.ToolResult{Exit: &event.Exit{}})}, "sed a unrecorded"},
		"an ignored file":    {[]deed{edit(first), exits("make", 0), bash("./run", event.ToolResult{Record: event.Record{Complete: true, Gaps: []event.Gap{{Path: "log"}}}})}, "a changed; log changed; make passed"},
		"built and run":      {[]deed{edit(first), exits("make && ./out", 0, change("out", "", "1"))}, "a changed; out added; make && ./out passed"},
	} {
		if got := summary(review(nil, c.deeds...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDueAreTheChecksThatCouldTellSomethingNew(t *testing.T) {
	changed, stop, resume := edit(change("a", "0", "1")), deed{event.StepEnd{}}, deed{event.StepStart{}}
	for name, c := range map[string]struct {
		deeds []deed
		due   bool
	}{
		"no change":             {[]deed{exits("ls", 0)}, false},
		"changed":               {[]deed{changed}, true},
		"the model's own pass":  {[]deed{changed, exits("./ci", 0)}, false},
		"an earlier pass":       {[]deed{exits("./ci", 0), changed}, true},
		"a piped pass":          {[]deed{changed, exits("./ci | tail", 0)}, true},
		"the model's failure":   {[]deed{changed, exits("./ci", 1)}, true},
		"failed, and left":      {[]deed{changed, stop, exits("./ci", 1), resume}, false},
		"failed, and installed": {[]deed{changed, stop, exits("./ci", 1), resume, exits("npm i", 0)}, true},
		"an unwatched command":  {[]deed{changed, exits("./ci", 0), bash("sed a", event.ToolResult{Exit: &event.Exit{}})}, true},
	} {
		if due := review([]string{"./ci"}, c.deeds...).Due(); len(due) > 0 != c.due {
			t.Errorf("%s: due are %q", name, due)
		}
	}
}

func TestALargeTurnHasASmallReceiptThatKeepsItsFailure(t *testing.T) {
	var deeds []deed
	for i := range 500 {
		deeds = append(deeds, edit(change(fmt.Sprint("f", i), "", "1")))
	}
	deeds = append(deeds, exits("go vet "+strings.Repeat("x", 9000), 1))
	for i := range 50 {
		deeds = append(deeds, exits(fmt.Sprint("go test ./p", i), 0))
	}
	receipt := review(nil, deeds...).Receipt(event.Spending{})
	if failure := receipt.Checks[0]; len(receipt.Files) != maxFiles || receipt.MoreFiles != 400 || len(receipt.Checks) != maxCommands ||
		failure.Status != event.CheckFailed || len(failure.Command) > maxCommand {
		t.Errorf("%d files, %d more, and the checks %.500v", len(receipt.Files), receipt.MoreFiles, receipt.Checks)
	}
}
