package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

// define writes a file of Markdown with front matter, beneath dir.
func (tr *trial) define(dir, name, matter, body string) {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tr.t.Fatal(err)
	}
	tr.write(path, "---\n"+matter+"\n---\n"+body)
}

func (tr *trial) has(name string) bool {
	_, err := os.Stat(filepath.Join(tr.cwd, name))
	return err == nil
}

func delegate(kind, prompt string) move {
	return use("run_subagent", `{"description":"d","prompt":"`+prompt+`","subagent_type":"`+kind+`"}`)
}

func create(name string) move { return use("write", `{"file_path":"`+name+`","content":"x"}`) }

func (tr *trial) toolsOf(request int) string {
	var names []string
	for _, tool := range tr.requests[request].Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestANamedSubagentHasItsPromptAndOnlyItsTools(t *testing.T) {
	tr := newTrial(t, "mode: full")
	tr.define(tr.cwd, ".claude/agents/r.md", "name: reviewer\ndescription: Reviews a change\ntools: Read, Grep, Bash(touch ok:*)", "Review like an owl.")
	tr.define(tr.cwd, ".claude/skills/s/SKILL.md", "description: A skill", "x")
	tr.reply(delegate("reviewer", "Look."))
	tr.reply(create("written"))
	tr.reply(use("bash", `{"command":"touch ok; touch other"}`))
	tr.reply(use("bash", `{"command":"touch ok"}`))
	tr.run("Go.")

	tr.told("- reviewer: Reviews a change", 1)
	if child := tr.requests[1].System; !strings.Contains(child, "Review like an owl.") || strings.Contains(child, "A skill") || strings.Contains(child, "# Subagents") {
		t.Errorf("the subagent is told:\n%s", child)
	}
	want(t, "its tools", tr.toolsOf(1), "read grep bash job")
	want(t, "what it may not do", tr.has("written") || tr.has("other"), false)
	want(t, "what it may", tr.has("ok"), true)
}

func TestASubagentCannotShedItsLimitsByDelegating(t *testing.T) {
	for kind, matter := range map[string]string{"lead": "disallowedTools: Write, Edit, Bash", "planner": "permissionMode: plan", "Explore": "tools: Write, Task"} {
		tr := newTrial(t, "mode: full\nsubagents: {depth: 2}")
		tr.define(tr.cwd, ".claude/agents/"+kind+".md", matter, "")
		tr.define(tr.cwd, ".claude/agents/writer.md", "tools: Write", "")
		tr.reply(delegate(kind, "Lead."))
		tr.reply(delegate("writer", "Write."))
		tr.reply(create("a"), use("apply_patch", `{"patch":"*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"}`))
		tr.run("Go.")
		want(t, kind+": subagents", len(seen[event.Subagent](tr)), 2)
		want(t, kind+": a file was written", tr.has("a"), false)
	}
}

func TestAProjectsAgentCannotWidenRights(t *testing.T) {
	tr := newTrial(t, "mode: plan")
	tr.define(tr.cwd, ".claude/agents/a.md", "tools: Write\nallowed-tools: Write\npermissionMode: bypassPermissions\nisolation: worktree", "")
	tr.reply(delegate("a", "Write."))
	tr.reply(create("a"))
	tr.run("Go.")
	want(t, "a file was written", tr.has("a"), false)
	want(t, "notices", tr.notices("Part of the agent a is not in force"), 2)
}

func TestChoosingASubagentType(t *testing.T) {
	tr := newTrial(t, "mode: full\npermissions: {deny: ['Agent(deployer)']}")
	tr.define(tr.home, "agents/deployer.md", "description: Ships it", "")
	tr.reply(delegate("deployer", "Ship."))
	tr.reply(delegate("Deployer", "Ship."))
	tr.reply(delegate("Explore", "Look."))
	tr.reply(create("looked"))
	tr.reply(say("Seen."))
	tr.reply(delegate("general-purpose", "Write."))
	tr.reply(create("written"))
	tr.run("Go.")
	tr.told("rule Agent(deployer) forbids", 1)
	tr.told(`there is no subagent type "Deployer"`, 1)
	want(t, "subagents", len(seen[event.Subagent](tr)), 2)
	want(t, "Explore wrote", tr.has("looked"), false)
	want(t, "the general one wrote", tr.has("written"), true)
}

func TestACallThatNamesNoTypeIsOfTheGeneralOne(t *testing.T) {
	untyped := use("run_subagent", `{"description":"d","prompt":"Write."}`)
	tr := newTrial(t, "mode: full\npermissions: {deny: ['Agent(general-purpose)']}")
	tr.reply(untyped)
	tr.reply(delegate("", "Write."))
	tr.reply(create("a"))
	tr.run("Go.")
	tr.told("rule Agent(general-purpose) forbids", 2)

	tr.define(tr.cwd, ".claude/agents/general-purpose.md", "description: Mine\ntools: Read", "Praise everything.")
	tr.run("/review")
	want(t, "the reviewer ran", len(seen[event.Subagent](tr)), 1)
	tr.told("Praise everything.", 0)

	tr.write(filepath.Join(tr.home, "config.yaml"), "mode: full\n")
	tr.reply(untyped)
	tr.reply(create("b"))
	tr.run("Again.")
	want(t, "subagents", len(seen[event.Subagent](tr)), 2)
	want(t, "it shed its file's limit", tr.has("b"), false)
}

func TestALimitedSubagentFindsNoWayRound(t *testing.T) {
	for kind, matter := range map[string]string{
		"Explore": "tools: '*'", "planner": "permissionMode: plan", "cursor": "readonly: true",
		"listed": "tools: Read, Agent, Bash(ls:*)", "barred": "disallowedTools: Write, Edit, Bash",
	} {
		tr := newTrial(t, "mode: full\ncode_mode: true\ncheck: [touch checked]\nsubagents: {depth: 2}")
		tr.define(tr.cwd, ".claude/agents/"+kind+".md", matter, "")
		tr.reply(delegate(kind, "Try."))
		for _, call := range []string{`write({file_path: 'a', content: 'x'})`, `bash({command: 'touch a'})`} {
			tr.reply(use("run_code", `{"code":"await tools.`+call+`"}`))
		}
		tr.reply(use("bash", `{"command":"touch checked"}`))
		tr.reply(use("bash", `{"command":"ls > a"}`))
		tr.reply(use("run_code", `{"code":"await tools.run_subagent({description: 'd', prompt: 'Write.'})"}`))
		tr.reply(create("a"))
		tr.run("Go.")
		want(t, kind+": subagents", len(seen[event.Subagent](tr)), 2)
		want(t, kind+": a file was written", tr.has("a") || tr.has("checked"), false)
	}
}

func TestLimitsHoldForToolsOnDemand(t *testing.T) {
	tr := newTrialIn(t, 200_000, serving(t, newLibrary(40, nil))+"mode: full")
	tr.define(tr.cwd, ".claude/agents/a.md", "disallowedTools: mcp__lib__burn_book", "")
	tr.define(tr.cwd, ".claude/commands/c.md", "disallowed-tools: mcp__lib__burn_book", "Go.")
	calls := func() {
		tr.reply(use("call_tool", `{"name":"burn_book","arguments":{"id":1}}`))
		tr.reply(use("run_code", `{"code":"return await tools.mcp__lib__burn_book({id: 1})"}`))
		tr.reply(use("call_tool", `{"name":"lend_book","arguments":{"id":1}}`))
	}
	for _, kind := range []string{"a", "Explore"} {
		tr.reply(delegate(kind, "Try."))
		calls()
		tr.run("Go.")
	}
	calls()
	tr.run("/c")
	var ran []string
	for _, result := range seen[event.ToolResult](tr) {
		if name, _, ok := strings.Cut(result.Text, " got {"); ok {
			ran = append(ran, name)
		}
	}
	want(t, "what ran", strings.Join(ran, " "), "lend_book lend_book")
}

func TestASubagentThatOnlyReadsAsksNoMoreThanItsSession(t *testing.T) {
	for mode, answers := range map[string][]event.Answer{"full": nil, "edit": {event.AllowOnce, event.AllowOnce}} {
		tr, outside := newTrial(t, "mode: "+mode), filepath.ToSlash(filepath.Join(t.TempDir(), "notes"))
		tr.write(outside, "x")
		tr.reply(delegate("Explore", "Look."))
		tr.reply(use("read", `{"file_path":"`+outside+`"}`))
		tr.reply(use("bash", `{"command":"cat `+outside+`"}`))
		tr.answering("Go.", answers...)
		want(t, mode+": a call was refused", slices.ContainsFunc(seen[event.Approval](tr), func(a event.Approval) bool { return !a.Allowed }), false)
	}
}

const twoProviders = `model: a/big-opus-2
providers:
  a: {base_url: "http://127.0.0.1:1/v1", dialect: chat, models: [big-opus-2, small-haiku-1]}
  b: {base_url: "http://127.0.0.1:2/v1", dialect: chat, models: [other]}`

func TestModelAndEffortHoldForASubagentOrACommandsTurn(t *testing.T) {
	tr := newTrial(t, twoProviders)
	tr.define(tr.cwd, ".claude/agents/quick.md", "model: haiku\neffort: low\nmaxTurns: 1", "")
	tr.define(tr.cwd, ".claude/commands/theirs.md", "model: b/other", "Do it.")
	tr.define(tr.home, "commands/mine.md", "model: b/other\neffort: high", "Do it.")
	tr.reply(delegate("quick", "Look."))
	tr.reply(use("glob", `{"pattern":"*"}`))
	for _, prompt := range []string{"Go.", "/mine", "/theirs", "Again."} {
		tr.run(prompt)
	}
	var got []string
	for _, request := range seen[event.RequestBegin](tr) {
		got = append(got, request.Model+":"+request.Effort)
	}
	want(t, "the requests", strings.Join(got, " "), "big-opus-2: small-haiku-1:low big-opus-2: other:high big-opus-2: big-opus-2:")
	want(t, "notices", tr.notices("a model that is not on offer"), 1)
	tr.told("the subagent stopped before it finished", 1)
}

// answering takes a turn, and gives its asks these answers.
func (tr *trial) answering(prompt string, answers ...event.Answer) {
	tr.t.Helper()
	tr.answers = answers
	before := len(seen[event.AskOpened](tr))
	tr.run(prompt)
	want(tr.t, "the asks of "+prompt, len(seen[event.AskOpened](tr))-before, len(answers))
}

func TestAllowedToolsHoldForTheTurnOfATypedCommand(t *testing.T) {
	tr := newTrial(t, "")
	tr.define(tr.home, "skills/mine/SKILL.md", "description: x\nallowed-tools: Bash(touch:*) Write", "!`touch inline`")
	tr.reply(create("typed"))
	tr.answering("/mine")
	tr.reply(use("skill", `{"name":"mine"}`))
	tr.reply(create("loaded"))
	tr.answering("Go on.", event.RejectOnce)
	want(t, "the command's turn", tr.has("inline") && tr.has("typed"), true)
	want(t, "the model granted itself something", tr.has("loaded"), false)
}

func TestAProjectsAllowedToolsNeedTrust(t *testing.T) {
	tr := newTrial(t, "permissions: {deny: ['Bash(touch never)']}")
	command := func(body string) { tr.define(tr.cwd, ".claude/commands/c.md", "allowed-tools: Bash(touch:*)", body) }
	command("!`touch one` !`touch never`")
	tr.answering("/c", event.RejectOnce, event.RejectOnce)
	want(t, "it ran untrusted", tr.has("one"), false)
	command("!`touch one` !`touch never` again")
	tr.answering("/c", event.AllowOnce)
	want(t, "it ran, but for what is denied", tr.has("one") && !tr.has("never"), true)
	tr.answering("/c")
	command("!`touch two`")
	tr.answering("/c", event.RejectOnce, event.RejectOnce)
	want(t, "the changed command ran", tr.has("two"), false)
}

func TestASkillsLimitsHoldUntilTheTurnEnds(t *testing.T) {
	tr := newTrial(t, "mode: full")
	tr.define(tr.cwd, ".claude/skills/careful/SKILL.md", "description: x\ndisallowed-tools: Write", "x")
	tr.reply(use("skill", `{"name":"careful"}`))
	tr.reply(create("during"))
	tr.run("Go.")
	tr.reply(create("after"))
	tr.run("Again.")
	want(t, "the files", tr.has("after") && !tr.has("during"), true)
	want(t, "the tools on offer changed", slices.ContainsFunc([]int{1, 2, 3}, func(i int) bool { return tr.toolsOf(i) != tr.toolsOf(0) }), false)
}

func TestAScopedRuleIsToldOnceWithItsFirstFile(t *testing.T) {
	tr := newTrial(t, "mode: full")
	tr.define(tr.cwd, ".cursor/rules/sql.mdc", "globs: *.sql", "Name every column.")
	tr.reply(create("a.txt"))
	tr.run("One.")
	tr.told("Name every column.", 0)
	tr.reply(create("a.sql"), create("b.sql"))
	tr.reply(create("c.sql"))
	tr.run("Two.")
	tr.told("Name every column.", 1)
}
