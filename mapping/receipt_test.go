package mapping

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sluice/acp/wire"
	"sluice/engine/event"
)

func TestReceiptTitleHasTheGist(t *testing.T) {
	for want, statuses := range map[string][]event.CheckStatus{
		"nothing was checked":               {event.CheckNotRun},
		"not checked since the last change": {event.CheckStale},
		"2 checks passed":                   {event.CheckPassed, event.CheckPassed},
		"1 check passed, 1 not run since":   {event.CheckStale, event.CheckPassed},
		"1 check failed, 1 passed":          {event.CheckPassed, event.CheckFailed},
		"1 check with no known result":      {event.CheckUnknown},
	} {
		receipt := event.Receipt{Files: []event.ChangedFile{{Path: "/w/a"}}}
		for _, status := range statuses {
			receipt.Checks = append(receipt.Checks, event.Check{Command: "make", Status: status})
		}
		if title, _ := ReceiptText(receipt, "/w"); title != "1 file changed · "+want {
			t.Errorf("%v has the title %q", statuses, title)
		}
	}
}

func TestReceiptIsOneSmallCardLiveAndReplayed(t *testing.T) {
	receipt := event.Receipt{
		Files: []event.ChangedFile{{Path: "/w/__init__.py", Action: "added"}, {Path: "/w/a\nb", Action: "deleted"}}, MoreFiles: 900,
		Unrecorded: []string{"npm run dev"},
		Checks:     []event.Check{{Command: "echo `date`\nmake", Status: event.CheckFailed, Detail: "exit status 2"}},
		Errors: []event.FileErrors{
			{Path: "/w/a.go", Errors: []event.CodeError{{Line: 3, Message: "want *T, got <b>"}}, More: 4}, {Path: "/w/b.py", Unchecked: true},
		},
		Spent: event.Spending{Input: 9000, Output: 300, Cost: 0.04, Priced: 1},
	}
	for i := range 98 {
		receipt.Files = append(receipt.Files, event.ChangedFile{Path: fmt.Sprint("/w/f", i), Action: "changed"})
	}
	show := func(through func(*Mapper, event.Event) []wire.Notification) []wire.Notification {
		m := New(Client{})
		through(m, event.Event{Payload: event.Meta{Cwd: "/w"}})
		return through(m, event.Event{TurnID: "t1", Payload: receipt})
	}
	live := show((*Mapper).Map)
	if replayed := show((*Mapper).Replay); len(live) != 1 || !reflect.DeepEqual(live, replayed) {
		t.Fatalf("live: %+v\nreplayed: %+v", live, replayed)
	}
	card := live[0].Update.(wire.ToolCall)
	if card.Title != "1000 files changed · 1 check failed · 5 errors open · $0.04" || card.Status != wire.ToolFailed {
		t.Errorf("the card is %q, %s", card.Title, card.Status)
	}
	want := strings.Join([]string{
		"- Files: `__init__.py` (new), `a…` (deleted), `f0`, `f1`, `f2`, `f3`, `f4`, `f5` and 992 more",
		"- May have changed others: `npm run dev`",
		"- Failed: ``echo `date`…`` (exit status 2)",
		"- Error in `a.go:3`: want \\*T, got \\<b>",
		"- And 4 more errors",
		"- No answer yet from the language server: `b.py`",
		"- Cost: $0.04, for 9000 tokens in and 300 out",
	}, "\n")
	if !reflect.DeepEqual(card.Content, markdown(want)) {
		t.Errorf("it holds %+v", card.Content)
	}
}

func TestOnlyProofOrProseEarnsTheMarkOfSuccess(t *testing.T) {
	code, prose := []event.ChangedFile{{Path: "README.md"}, {Path: "a.go"}}, []event.ChangedFile{{Path: "README.MD"}}
	passed := []event.Check{{Status: event.CheckPassed}}
	for name, c := range map[string]struct {
		event.Receipt
		want bool
	}{
		"prose":          {event.Receipt{Files: prose}, true},
		"checked code":   {event.Receipt{Files: code, Checks: passed}, true},
		"unchecked code": {event.Receipt{Files: code, Checks: []event.Check{{Status: event.CheckStale}}}, false},
		"an open error":  {event.Receipt{Files: code, Checks: passed, MoreErrors: 1}, false},
	} {
		if got := proven(c.Receipt); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyProseNeedsNoCheck(t *testing.T) {
	for name, want := range map[string]bool{"README.MD": true, "notes.txt": true, "requirements.md": true, "CMakeLists.txt": false, "requirements-dev.txt": false, "Makefile": false} {
		if got := proven(event.Receipt{Files: []event.ChangedFile{{Path: "/w/" + name}}}); got != want {
			t.Errorf("a change to %s alone is proven: %t", name, got)
		}
	}
}
