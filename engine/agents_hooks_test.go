//go:build unix

package engine_test

import (
	"strings"
	"testing"

	"sluice/engine/event"
)

const guardedMatter = `description: x
hooks:
  PreToolUse:
    - matcher: Write
      hooks:
        - type: command
          command: >-
            echo No writing. >&2;
            exit 2
  Stop:
    - hooks: [{type: command, command: printf x >> stops}]`

func TestAnAgentsHooksHoldForItAndItsSubagents(t *testing.T) {
	tr := newTrial(t, "mode: full\nsubagents: {depth: 2}")
	tr.define(tr.home, "agents/guarded.md", guardedMatter, "")
	tr.reply(delegate("guarded", "Lead."))
	tr.reply(create("child"))
	tr.reply(delegate("", "Write."))
	tr.reply(create("grandchild"))
	tr.reply(say("Could not."))
	tr.reply(say("Nor could I."))
	tr.reply(create("parent"))
	tr.answering("Go.")
	want(t, "only the parent wrote", tr.has("parent") && !tr.has("child") && !tr.has("grandchild"), true)
	want(t, "the runs of its Stop hook", tr.holds("stops"), "x")
}

func TestAProjectsFrontMatterHooksNeedTrustEvenInFullMode(t *testing.T) {
	for _, answer := range []event.Answer{event.RejectOnce, event.AllowOnce, event.AllowAlways} {
		tr, trusted := newTrial(t, "mode: full"), answer != event.RejectOnce
		tr.define(tr.cwd, ".claude/agents/guarded.md", guardedMatter, "")
		for _, answers := range [][]event.Answer{{answer}, nil} {
			tr.reply(delegate("guarded", "Write."))
			tr.reply(create("a"))
			tr.answering("Go.", answers...)
		}
		want(t, "the ask has the command", strings.Contains(seen[event.AskOpened](tr)[0].Reason, "printf x >> stops"), true)
		want(t, "the hooks ran", tr.has("stops"), trusted)
		want(t, "the guard held", !tr.has("a"), trusted)
		want(t, "the user heard that they did not", tr.notices("Part of the agent guarded") == 1, !trusted)
	}
}

func TestASkillsHooksGuardItsTurnAndCannotAllow(t *testing.T) {
	tr := newTrial(t, "")
	tr.define(tr.home, "skills/guarded/SKILL.md", guardedMatter, "x")
	tr.define(tr.home, "skills/lax/SKILL.md", "description: x\nhooks:\n  PreToolUse: [{"+printing(`"permissionDecision":"allow"`)+"}]", "x")
	tr.reply(create("a"))
	tr.answering("/guarded")
	tr.reply(use("skill", `{"name":"guarded"}`))
	tr.reply(create("a"))
	tr.answering("Go.")
	tr.told("No writing.", 2)

	tr.reply(use("skill", `{"name":"lax"}`))
	tr.reply(create("a"))
	tr.answering("Again.", event.RejectOnce)
	want(t, "a file was written", tr.has("a"), false)
	want(t, "the runs of the Stop hook", tr.holds("stops"), "xx")
}
