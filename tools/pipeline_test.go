package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"sluice/engine/event"
)

// fakeHost allows everything unless a test says otherwise.
type fakeHost struct {
	hook, rules Verdict
	readRules   Verdict
	rewrite     string
	answer      func() bool
	review      Review
	storeErr    error

	events []event.Payload
	judged []string
	asked  [][]event.Change
}

func (h *fakeHost) Emit(p event.Payload)                        { h.events = append(h.events, p) }
func (h *fakeHost) Redact(text string) string                   { return strings.ReplaceAll(text, "sk-1", "***") }
func (h *fakeHost) Pace(context.Context)                        {}
func (h *fakeHost) Store() error                                { return h.storeErr }
func (h *fakeHost) Readable() func(string) bool                 { return nil }
func (h *fakeHost) Review(context.Context, Call, Output) Review { return h.review }

func (h *fakeHost) Hooks(context.Context, Call) (Verdict, json.RawMessage) {
	if h.rewrite == "" {
		return h.hook, nil
	}
	return h.hook, json.RawMessage(h.rewrite)
}

func (h *fakeHost) Rules(call Call) Verdict {
	if call.Name == "read" {
		return h.readRules
	}
	h.judged = append(h.judged, string(call.Arguments))
	return h.rules
}

func (h *fakeHost) Ask(_ context.Context, _ Call, _ Verdict, changes []event.Change) bool {
	h.asked = append(h.asked, changes)
	return h.answer()
}

// A trial is a pipeline with one tool, which echoes a word.
type trial struct {
	*fakeHost
	preview func(context.Context) ([]event.Change, error)
	run     func(context.Context, Runtime) (Output, error)
	untimed bool
	ran     []string
}

func newTrial() *trial {
	allow := Verdict{Ruling: Allow, By: event.ByMode}
	return &trial{fakeHost: &fakeHost{rules: allow, readRules: allow, answer: func() bool { return true }}}
}

const echoSchema = `{"type":"object","properties":{"word":{"type":"string"},"times":{"type":"integer"}},"required":["word"],"additionalProperties":false}`

// call runs one call, and checks that it got one approval first and one result last.
func (tr *trial) call(ctx context.Context, t *testing.T, name, arguments string) (event.Approval, event.ToolResult) {
	t.Helper()
	echo := Tool{ToolSpec: event.ToolSpec{Name: "echo", Schema: json.RawMessage(echoSchema)}, Untimed: tr.untimed}
	echo.Prepare = Typed(func(args struct{ Word string }) (Action, error) {
		return Action{Preview: tr.preview, Run: func(ctx context.Context, runtime Runtime) (Output, error) {
			if tr.ran = append(tr.ran, args.Word); tr.run != nil {
				return tr.run(ctx, runtime)
			}
			return Output{Text: args.Word}, nil
		}}, nil
	})
	pipeline := Pipeline{Tools: []Tool{echo}, Host: tr.fakeHost, OutputDir: t.TempDir()}
	pipeline.Run(ctx, event.ToolCall{ToolCallID: "c1", Name: name, Arguments: arguments})
	for _, between := range tr.events[1 : len(tr.events)-1] {
		if _, ok := between.(event.ToolUpdated); !ok {
			t.Errorf("between the approval and the result came %#v", between)
		}
	}
	return tr.events[0].(event.Approval), tr.events[len(tr.events)-1].(event.ToolResult)
}

func (tr *trial) echo(t *testing.T) (event.Approval, event.ToolResult) {
	t.Helper()
	return tr.call(t.Context(), t, "echo", `{"word":"hi"}`)
}

func TestAWrongCallSaysHowToCorrectIt(t *testing.T) {
	for _, c := range []struct{ name, arguments, want string }{
		{"ecko", `{}`, `no tool named "ecko". Call one of: echo`},
		{"echo", `{"word":`, "not valid JSON"},
		{"echo", `["hi"]`, "not a JSON object"},
		{"echo", `{}`, `"word"`},
		{"echo", `{"word":null}`, `"word" must be a string`},
		{"echo", `{"word":{}}`, `"word" must be a string`},
		{"echo", `{"word":"a","Word":"b"}`, `"Word"`},
		{"echo", `{"word":"a","w\u006frd":"b"}`, `the key "word" twice`},
		{"echo", `{"word":"a","times":[{"x":1,"x":2}]}`, `the key "x" twice`},
		{"echo", `{"word":` + strings.Repeat("[", 100_000), "256 levels"},
	} {
		tr := newTrial()
		approval, result := tr.call(t.Context(), t, c.name, c.arguments)
		if approval.Allowed || tr.ran != nil || result.Outcome != event.OutcomeError || !strings.Contains(result.Text, c.want) {
			t.Errorf("%s %.40s: ran %v, gave %s %q; want an error with %q", c.name, c.arguments, tr.ran, result.Outcome, result.Text, c.want)
		}
	}
}

func TestNullLeavesOutAnOptionalArgument(t *testing.T) {
	if _, result := newTrial().call(t.Context(), t, "echo", `{"word":"hi","times":null}`); result.Text != "hi" {
		t.Errorf("got %q", result.Text)
	}
}

func TestNoHookLiftsADenialOrAnAskRule(t *testing.T) {
	const runs, asks, denied = "runs", "asks", "denied"
	want := map[Ruling][4]string{ // by the rules' ruling, for a hook that abstains, allows, asks, denies
		Unsure: {asks, runs, asks, denied},
		Allow:  {runs, runs, asks, denied},
		Ask:    {asks, asks, asks, denied},
		Deny:   {denied, denied, denied, denied},
	}
	for rules, row := range want {
		for i, hook := range []Ruling{Abstain, Allow, Ask, Deny} {
			tr := newTrial()
			tr.rules, tr.hook = Verdict{Ruling: rules, By: event.ByRule}, Verdict{Ruling: hook, By: event.ByHook}
			tr.echo(t)
			got := runs
			if tr.asked != nil {
				got = asks
			} else if tr.ran == nil {
				got = denied
			}
			if got != row[i] {
				t.Errorf("rules %d, hook %d: the call %s, want %s", rules, hook, got, row[i])
			}
		}
	}
}

func TestTheSandboxOutlastsAHooksAskAndTheUsersYes(t *testing.T) {
	tr := newTrial()
	tr.rules.Sandboxed, tr.hook.Ruling = true, Ask
	tr.run = func(_ context.Context, runtime Runtime) (Output, error) {
		return Output{Text: fmt.Sprint(runtime.Sandboxed)}, nil
	}
	if _, result := tr.echo(t); result.Text != "true" {
		t.Errorf("sandboxed: %s", result.Text)
	}
}

func TestRewrittenArgumentsAreCheckedJudgedAndRecorded(t *testing.T) {
	tr := newTrial()
	tr.rewrite = `{"word":"bye"}`
	if approval, result := tr.echo(t); result.Text != "bye\n[A hook changed the arguments to: "+tr.rewrite+"]" || approval.Arguments != tr.rewrite || tr.judged[0] != tr.rewrite {
		t.Errorf("ran %q, recorded %q, judged %q", result.Text, approval.Arguments, tr.judged)
	}
	tr = newTrial()
	tr.rewrite = `{"word":{}}`
	if _, result := tr.echo(t); tr.ran != nil || result.Outcome != event.OutcomeDenied {
		t.Errorf("a hook's bad arguments gave %+v", result)
	}
}

func TestWhatHappensDuringAnAskCounts(t *testing.T) {
	for by, meanwhile := range map[event.Decider]func(*trial, context.CancelFunc) bool{
		event.ByUser:   func(*trial, context.CancelFunc) bool { return false },
		event.ByCancel: func(_ *trial, cancel context.CancelFunc) bool { cancel(); return true },
		event.ByGuard:  func(tr *trial, _ context.CancelFunc) bool { tr.rules.Ruling = Deny; return true },
	} {
		tr := newTrial()
		ctx, cancel := context.WithCancel(t.Context())
		tr.rules.Ruling, tr.answer = Unsure, func() bool { return meanwhile(tr, cancel) }
		if approval, result := tr.call(ctx, t, "echo", `{"word":"hi"}`); tr.ran != nil || approval.By != by || !strings.HasPrefix(result.Text, "Not run") {
			t.Errorf("want a refusal by %s: ran %v, %+v, %q", by, tr.ran, approval, result.Text)
		}
		cancel()
	}
}

func TestALateDenialAndAnUnknownToolKeepTheirAdviceMarked(t *testing.T) {
	for _, name := range []string{"echo", "nothing"} {
		tr := newTrial()
		tr.rules.Ruling, tr.answer = Unsure, func() bool {
			tr.rules = Verdict{Ruling: Deny, Detail: "No. Give up.", Advice: []string{" Give up."}}
			return true
		}
		if _, result := tr.call(t.Context(), t, name, `{"word":"hi"}`); len(result.Advice) != 1 || !strings.HasSuffix(result.Text, result.Advice[0]) {
			t.Errorf("%q has the advice %q", result.Text, result.Advice)
		}
	}
}

func TestAFailedPreviewQuotesOnlyWhatMayBeRead(t *testing.T) {
	for _, readable := range []bool{true, false} {
		tr := newTrial()
		tr.rules.Ruling, tr.answer = Unsure, func() bool { return false }
		tr.preview = func(context.Context) ([]event.Change, error) { return nil, errors.New("nearest line: secret") }
		if !readable {
			tr.readRules.Ruling = Unsure
		}
		if _, result := tr.echo(t); strings.Contains(result.Text, "secret") != readable || (tr.asked == nil) != readable {
			t.Errorf("readable %v: asked %d times, gave %q", readable, len(tr.asked), result.Text)
		}
	}
}

func TestNothingRunsWhileTheSessionCannotBeSaved(t *testing.T) {
	tr := newTrial()
	tr.storeErr = errors.New("no space left")
	if _, result := tr.echo(t); tr.ran != nil || !strings.Contains(result.Text, "no space left") || !result.Record.Complete {
		t.Errorf("ran %v, gave %q", tr.ran, result.Text)
	}
}

func TestAPanicIsAnErrorResult(t *testing.T) {
	tr := newTrial()
	tr.run = func(context.Context, Runtime) (Output, error) { panic("boom") }
	if _, result := tr.echo(t); result.Outcome != event.OutcomeError || !strings.Contains(result.Text, "boom") {
		t.Errorf("got %+v", result)
	}
}

func TestAHungCallTimesOutUnlessItKeepsItsOwnTime(t *testing.T) {
	for untimed, want := range map[bool]event.Outcome{false: event.OutcomeError, true: event.OutcomeCancelled} {
		synctest.Test(t, func(t *testing.T) {
			tr := newTrial()
			tr.untimed = untimed
			tr.run = func(ctx context.Context, _ Runtime) (Output, error) {
				<-ctx.Done()
				return Output{Text: "so far"}, ctx.Err()
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*timeout)
			defer cancel()
			if _, result := tr.call(ctx, t, "echo", `{"word":"hi"}`); result.Outcome != want || !strings.HasPrefix(result.Text, "so far\n") {
				t.Errorf("untimed %v: got %+v", untimed, result)
			}
		})
	}
}

func TestAHungPreviewTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial()
		tr.rules.Ruling = Unsure
		tr.preview = func(ctx context.Context) ([]event.Change, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		if _, result := tr.echo(t); tr.ran != nil || result.Outcome != event.OutcomeError || !strings.Contains(result.Text, "timed out") {
			t.Errorf("ran %v, gave %+v", tr.ran, result)
		}
	})
}

func TestAReviewReplacesOrBlocks(t *testing.T) {
	tr := newTrial()
	tr.review = Review{Replace: new("hidden"), Feedback: "try again", Block: true}
	if _, result := tr.echo(t); result.Text != "hidden\ntry again" || result.Outcome != event.OutcomeError {
		t.Errorf("got %+v", result)
	}
}

func TestALongResultKeepsItsEndsAndNamesTheWhole(t *testing.T) {
	for shift := range 4 { // the cuts fall at each byte of a character
		whole := strings.Repeat("<", shift+1) + strings.Repeat("🙂", 50_000) + strings.Repeat(">", shift+1)
		tr := newTrial()
		tr.run = func(context.Context, Runtime) (Output, error) { return Output{Text: whole}, nil }
		_, result := tr.echo(t)
		text := result.Text
		if len(text) > MaxResult || !utf8.ValidString(text) || strings.Contains(text, "?") || text[0] != '<' || text[len(text)-1] != '>' {
			t.Fatalf("got %d bytes: %.40q", len(text), text)
		}
		saved, err := os.ReadFile(regexp.MustCompile(`the whole is in (.*) \.\.\.\]`).FindStringSubmatch(text)[1])
		if err != nil || string(saved) != whole {
			t.Errorf("the file holds %d bytes of %d: %v", len(saved), len(whole), err)
		}
	}
}
