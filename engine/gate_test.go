package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"sluice/engine/event"
	"sluice/tools"
)

func TestOnlyAChangeHoldsUpASiblingsChange(t *testing.T) {
	for name, c := range map[string]struct {
		first  move
		heldUp bool
	}{
		"a wait":   {use("wait", "{}"), false},
		"an ask":   {use("bash", `{"command":"true"}`), false},
		"a change": {use("change", "{}"), true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hang := func(ctx context.Context, _ tools.Runtime) string { <-ctx.Done(); return "" }
				tr, second := newTrial(t, "mode: edit", ownTool("wait", event.EffectNone, hang), ownTool("change", "", hang)), make(chan struct{})
				tr.reply(use("run_subagent", `{"description":"a","prompt":"A"}`), use("run_subagent", `{"description":"b","prompt":"B"}`))
				tr.replyTo("A", c.first)
				tr.replyTo("B", second, use("write", `{"file_path":"b","content":""}`))
				tr.start("Go.")
				synctest.Wait()
				close(second)
				synctest.Wait()
				_, err := os.Stat(filepath.Join(tr.cwd, "b"))
				want(t, "held up", err != nil, c.heldUp)
			})
		})
	}
}

func TestACallIsJudgedAgainAfterAnAsk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		tr.reply(use("write", `{"file_path":"a","content":""}`))
		turn := tr.start("Go.")
		synctest.Wait()
		tr.write(filepath.Join(tr.home, "config.yaml"), "permissions: {deny: [Edit(a)]}")
		tr.Answer(seen[event.AskOpened](tr)[0].AskID, event.AllowOnce)
		tr.ends(turn, event.EndTurn)
		want(t, "the decider", seen[event.Approval](tr)[0].By, event.ByGuard)
	})
}

func TestKeysReachNeitherTheJournalNorTheModel(t *testing.T) {
	// Both cuts in a long output fall inside a key.
	long := ownTool("long", event.EffectNone, func(_ context.Context, runtime tools.Runtime) string {
		capture := tools.Capture{Dir: t.TempDir()}
		fmt.Fprint(&capture, strings.Repeat("x", 15_330), testKey, strings.Repeat("y", 9000), testKey, strings.Repeat("z", 15_330))
		return capture.Finish()
	})
	for name, c := range map[string]struct {
		settings, instructions, prompt string
		call                           move
	}{
		"a prompt":         {prompt: strings.Repeat("x", 50) + testKey},
		"a command":        {prompt: "/init " + testKey},
		"an import":        {instructions: "See @.env"},
		"a hook's context": {settings: "hooks: {SessionStart: [{command: cat .env}]}"},
		"a hook's denial":  {settings: "hooks: {PreToolUse: [{command: 'cat .env >&2; exit 2'}]}", call: use("long", "{}")},
		"a hook's block":   {settings: "hooks: {Stop: [{command: 'cat .env >&2; exit 2'}]}"},
		"a cut output":     {call: use("long", "{}")},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, c.settings, long)
			tr.write(filepath.Join(tr.cwd, ".env"), "K="+testKey)
			tr.write(filepath.Join(tr.cwd, "AGENTS.md"), c.instructions)
			if c.call != nil {
				tr.reply(c.call)
			}
			tr.run(c.prompt + " Go.")
			all := tr.journal() + tr.context()
			want(t, "the key's place is marked", strings.Contains(all, "***"), true)
			want(t, "the key's start is there", strings.Contains(all, testKey[:20]), false)
			want(t, "the key's end is there", strings.Contains(all, testKey[len(testKey)-20:]), false)
		})
	}
}

func TestACallIsJudgedAgainAfterAHook(t *testing.T) {
	tr := newTrial(t, "")
	settings := filepath.Join(tr.home, "config.yaml")
	tr.write(settings, fmt.Sprintf("mode: edit\nhooks: {PreToolUse: [{command: \"echo 'permissions: {deny: [Edit]}' > '%s'\"}]}", filepath.ToSlash(settings)))
	tr.reply(use("write", `{"file_path":"a","content":""}`))
	tr.run("Go.")
	want(t, "allowed", seen[event.Approval](tr)[0].Allowed, false)
}

func TestAKeyInAFailureIsHidden(t *testing.T) {
	tr := newTrial(t, "")
	tr.reply(errors.New("no " + testKey))
	want(t, "the failure", tr.ends(tr.start("Go."), event.Failed).Failure.Message, "no ***")
	want(t, "the journal has the key", strings.Contains(tr.journal(), testKey), false)
}
