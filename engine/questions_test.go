package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine"
	"sluice/engine/event"
	"sluice/tools"
)

// openAsk waits, in a bubble, for the ask that holds up the turn.
func (tr *trial) openAsk() event.AskOpened {
	synctest.Wait()
	asks := seen[event.AskOpened](tr)
	return asks[len(asks)-1]
}

func TestAHostsOwnToolAsksWithAForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		size := event.Field{Name: "size", Choices: []event.Choice{{Label: "S"}, {Label: "L"}}}
		order := ownTool("order", event.EffectUnrecorded, func(ctx context.Context, runtime tools.Runtime) string {
			reply, err := runtime.Ask(ctx, tools.Question{Text: "Which size?", Fields: []event.Field{size}})
			return fmt.Sprint("got ", reply.Values, err)
		})
		tr := newTrial(t, "", order, ownTool("change", event.EffectUnrecorded, func(context.Context, tools.Runtime) string { return "altered" }))
		tr.reply(use("order", "{}"))
		tr.run("Without forms.")
		tr.told(tools.ErrNoForms.Error(), 1)

		tr.OfferForms(true)
		sibling := make(chan struct{})
		tr.replyTo("With forms.", use("run_subagent", `{"description":"A","prompt":"Order."}`), use("run_subagent", `{"description":"B","prompt":"Change."}`))
		tr.replyTo("Order.", use("order", "{}"))
		tr.replyTo("Change.", sibling, use("change", "{}"))
		turn := tr.start("With forms.")
		id := tr.openAsk().AskID
		close(sibling)
		synctest.Wait()
		tr.told("altered", 1) // so the asking call has let go of the workspace

		for _, wrong := range []event.Values{{"size": {"XL"}}, {"size": {"S", "L"}}, {"colour": {"red"}}} {
			want(t, fmt.Sprint("refusing ", wrong), errors.Is(tr.Submit(id, wrong), engine.ErrInvalid), true)
		}
		want(t, "submitting", tr.Submit(id, event.Values{"size": {"L"}}), nil)
		tr.ends(turn, event.EndTurn)
		want(t, "what the tool got", seen[event.ToolResult](tr)[3].Text, "got map[size:[L]] <nil>")
	})
}

func TestThePlanAndTheAnswersOutliveAPruneAndACompaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := 0
		tr := newTrial(t, "", ownTool("page", event.EffectNone, func(context.Context, tools.Runtime) string {
			pages++
			return fmt.Sprint(pages, filler(1500))
		}))
		tr.OfferForms(true)
		approve := func(plan string) {
			want(t, "planning", tr.Set(event.SettingMode, "plan"), nil)
			tr.reply(use("exit_plan", fmt.Sprintf(`{"plan":%q}`, plan)))
			turn := tr.start("Plan.")
			time.Sleep(time.Hour) // far past a call's timeout
			tr.Answer(tr.openAsk().AskID, "edit")
			tr.ends(turn, event.EndTurn)
		}
		old, answer := "# Old plan\n"+strings.Repeat("- a try\n", 100), strings.Repeat("my words ", 100)
		approve(old)
		tr.reply(use("ask_user", `{"questions":[{"question":"Why?","options":[]}]}`))
		for range 12 {
			tr.reply(use("page", "{}"))
		}
		turn := tr.start("Ask.")
		time.Sleep(time.Hour)
		want(t, "submitting", tr.Submit(tr.openAsk().AskID, event.Values{"question_0": {answer}}), nil)
		tr.ends(turn, event.EndTurn)
		want(t, "prunes and summaries", fmt.Sprint(len(seen[event.Prune](tr)) > 0, len(seen[event.CompactionBegin](tr))), "true 0")
		tr.told(old, 1)
		tr.told(answer, 1)

		plan := "# New plan\n" + strings.Repeat("- a step\n", 1200) // larger than the room that other results share
		approve(plan)
		tr.run("/compact")
		tr.run("Go on.")
		tr.told("A result of exit_plan:", 1)
		tr.told(plan, 1)
		tr.told(answer, 1)
		tr.told("# Old plan", 0)
	})
}
