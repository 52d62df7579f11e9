package engine_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// filler is about so many tokens. A trial's window is 20,000.
func filler(tokens int) string { return strings.Repeat("abc ", tokens) }

func TestAFullContextIsCompacted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		tr.reply(say("early words " + filler(15_000)))
		tr.run("One.")
		tr.reply(busy)
		tr.reply(say("The gist."))
		tr.run("Two.")

		want(t, "the trigger", seen[event.CompactionBegin](tr)[0].Trigger, "auto")
		want(t, "notices", tr.notices("Retrying the summary"), 1)
		tr.told("The gist.", 1)
		tr.told("Two.", 1)
		tr.told("early words", 0)
	})
}

func TestWhatHooksSayAfterACompactionIsInTheNextRequest(t *testing.T) {
	tr := newTrial(t, "hooks: {SessionStart: [{matcher: compact, command: echo mind the gap}]}")
	tr.reply(say(filler(15_000)))
	tr.run("One.")
	tr.run("Two.")
	tr.told("mind the gap", 1)
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		tr.reply(say(filler(5000)))
		tr.run("One.")
		tr.reply(&llm.Error{Code: llm.Overflow, Window: 6000})
		tr.run("Two.")

		usage := seen[event.Usage](tr)
		want(t, "the trigger", seen[event.CompactionBegin](tr)[0].Trigger, "overflow")
		want(t, "the window", usage[len(usage)-1].Window, 6000)
	})
}

func TestAFullContextIsReportedEachTimeItFills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		for range 2 {
			tr.reply(use("todo", `{"todos":[]}`))
			tr.run(filler(17_000))
			tr.run("/undo")
			tr.run("Small.")
		}
		want(t, "notices", tr.notices("nearly full"), 2)
	})
}

func TestANoteGoesWithItsTurn(t *testing.T) {
	for commands, told := range map[string]int{"": 1, "/undo": 0, "/undo /redo": 1} {
		t.Run(commands, func(t *testing.T) {
			var note func(string)
			tr := newTrial(t, "hooks: {SessionStart: [{command: echo at the start}]}",
				ownTool("later", event.EffectNone, func(_ context.Context, runtime tools.Runtime) string { note = runtime.Note; return "" }))
			tr.reply(use("later", "{}"))
			tr.run("One.")
			note("it has ended")
			for command := range strings.FieldsSeq(commands) {
				tr.run(command)
			}
			tr.run("Two.")
			tr.told("it has ended", told)
			tr.told("at the start", 1)
		})
	}
}
