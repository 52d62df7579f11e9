package engine_test

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/hooks"
	"sluice/engine/internal/timeline"
	"sluice/engine/journal"
	"sluice/engine/policy"
	"sluice/mapping"
	"sluice/tools"
)

// madeUp are tools that nothing knows by name.
var madeUp = event.Briefing{Tools: []event.ToolSpec{
	{Name: "rhyme", Traits: event.Traits{
		Kind: event.ToolEdit, Effect: event.EffectRecorded, Family: event.FamilyEdit,
		Aliases: []string{"PoemEdit"}, ArgAliases: map[string]string{"file_path": "poem", "mood": ""},
		Title: "Rhyme", Args: event.ArgRoles{Subject: "poem", Path: "poem", Old: "was", New: "now"},
	}},
	{Name: "remote", Traits: event.Traits{Kind: event.ToolExecute, Family: event.FamilyBash, Args: event.ArgRoles{Subject: "script"}}},
	{Name: "weather", Traits: event.Traits{Effect: event.EffectNone, Args: event.ArgRoles{Subject: "city"}}},
	{Name: "plain"},
}}

func madeUpCall(name, arguments string, needs ...tools.Need) tools.Call {
	var set event.Toolset
	set.Add(madeUp)
	return tools.Call{Name: name, Arguments: json.RawMessage(arguments), Needs: needs, Traits: set.Traits(name)}
}

func TestTraitsShapeACard(t *testing.T) {
	cwd := t.TempDir()
	path, _ := json.Marshal(filepath.Join(cwd, "ode.txt"))
	for _, c := range []struct {
		name, arguments string
		want            []string
	}{
		{"rhyme", `{"poem":"ode.txt","was":"moon","now":"Ju`, []string{
			`"title":"Rhyme ode.txt"`, `"kind":"edit"`, `"path":` + string(path), `"oldText":"moon"`, `"newText":"Ju"`,
		}},
		{"remote", `{"script":"upti`, []string{`"title":"upti"`, `"kind":"execute"`, `"type":"terminal"`}},
		{"weather", `{"city":"Oslo"`, []string{"\"title\":\"weather `Oslo`\""}},
		{"plain", `{"":"x"`, []string{"\"title\":\"Call `plain`\"", `"kind":"other"`}},
	} {
		m, sent := mapping.New(mapping.Client{Terminal: true}), ""
		for _, e := range []event.Event{
			{Payload: event.Meta{Cwd: cwd}},
			{Payload: madeUp, Origin: []string{"child"}},
			{Payload: event.Briefing{}}, // a call may outlast its tool's place
			{Payload: event.Streaming{Kind: event.ToolInputStart, ToolCallID: "c1", Name: c.name}},
			{Payload: event.Streaming{Kind: event.ToolInputDelta, ToolCallID: "c1", Delta: c.arguments}},
		} {
			for _, notification := range m.Map(e) {
				sent += string(notification.AppendLine(nil))
			}
		}
		for _, want := range c.want {
			if !strings.Contains(sent, want) {
				t.Errorf("%s: there is no %s in %s", c.name, want, sent)
			}
		}
	}
}

func TestTraitsSelectRules(t *testing.T) {
	cwd, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	rhyme := madeUpCall("rhyme", `{}`, tools.Need{Kind: tools.Write, Target: filepath.Join(cwd, "poems", "ode.txt")})
	remote := madeUpCall("remote", `{}`, tools.Need{Kind: tools.Execute, Target: "uptime -p"})
	weather := madeUpCall("weather", `{"city":"Oslo"}`)
	edit := tools.Call{Name: "edit", Needs: rhyme.Needs}
	for _, c := range []struct {
		call          tools.Call
		tool, pattern string
		covered       bool
	}{
		{rhyme, "Edit", "poems/**", true}, {rhyme, "rhyme", "poems/**", true}, {rhyme, "PoemEdit", "poems/**", true},
		{rhyme, "PoemEdit", "", true}, {rhyme, "PoemEdit", "prose/**", false}, {edit, "rhyme", "poems/**", false},
		{remote, "Bash", "uptime *", true}, {remote, "remote", "uptime *", true}, {remote, "remote", "rm *", false},
		{weather, "weather", "O*", true}, {weather, "weather", "Bergen", false},
		{madeUpCall("weather", `{"city":"Bergen","CITY":"Oslo"}`), "weather", "Oslo", true},
		{madeUpCall("plain", `{}`), "plain", "", true}, {madeUpCall("plain", `{"":"x"}`), "plain", "x", false},
	} {
		rules := []config.Rule{{Tool: c.tool, Pattern: c.pattern}}
		p := policy.Policy{Mode: event.ModeAsk, Cwd: cwd, Roots: []string{cwd}, Rules: config.Permissions{Deny: rules}}
		if denied := p.Judge(c.call).Ruling == tools.Deny; denied != c.covered {
			t.Errorf("%v denies %s: %v", rules[0], c.call.Name, denied)
		}
		p.Rules = config.Permissions{Allow: rules}
		if allowed := p.Judge(c.call).Ruling == tools.Allow; allowed != (c.covered || c.call.Needs == nil) && runtime.GOOS != "windows" {
			t.Errorf("%v allows %s: %v", rules[0], c.call.Name, allowed)
		}
	}
}

func TestTraitsNameACallToHooks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hook is a Unix script")
	}
	const script = `read -r input; case $input in *'"tool_name":"PoemEdit"'*'"file_path":"/poems/ode.txt"'*)
		echo '{"hookSpecificOutput":{"updatedInput":{"file_path":"b","mood":"sad"}}}';; esac`
	runner := hooks.Runner{
		Hooks: []config.Hook{{Event: "PreToolUse", Matcher: "PoemEdit", Command: script}},
		Cwd:   t.TempDir(), Env: func() []string { return nil }, Warn: func(title, detail string) { t.Error(title, detail) },
	}
	call := madeUpCall("rhyme", `{"poem":"ode.txt"}`, tools.Need{Kind: tools.Write, Target: "/poems/ode.txt"})
	if _, arguments, _ := runner.PreToolUse(t.Context(), call); string(arguments) != `{"poem":"b"}` {
		t.Errorf("the hook's arguments came back as %q", arguments)
	}
}

func TestTraitsSayWhatAnUndoLeaves(t *testing.T) {
	events := []event.Event{{TurnID: "t1", Payload: madeUp}, {TurnID: "t2", Payload: event.Briefing{}}}
	for _, c := range []struct {
		name, arguments string
		outcome         event.Outcome
	}{
		{"rhyme", `{"poem":"whole.txt"}`, event.OutcomeOK},
		{"rhyme", `{"poem":"half.txt"}`, event.OutcomeUnknown},
		{"remote", `{"script":"reboot"}`, event.OutcomeOK},
		{"weather", `{"city":"Oslo"}`, event.OutcomeUnknown},
		{"plain", `{"":"x"}`, event.OutcomeOK},
	} {
		for _, payload := range []event.Payload{
			event.ToolCall{ToolCallID: c.arguments, Name: c.name, Arguments: c.arguments},
			event.Approval{ToolCallID: c.arguments, Allowed: true},
			event.ToolResult{ToolCallID: c.arguments, Outcome: c.outcome},
		} {
			events = append(events, event.Event{TurnID: "t2", Payload: payload})
		}
	}
	store, id := journal.Store{Dir: t.TempDir()}, journal.NewID()
	if err := store.Copy(id, id, events, false); err != nil {
		t.Fatal(err)
	}
	line, err := timeline.Read(store, id)
	want(t, "the error", err, nil)
	var got []string
	for entry := range line.Entries([]string{"t2"}) {
		if entry.Irreversible != "" {
			got = append(got, entry.Irreversible)
		}
	}
	if want := []string{"rhyme half.txt (cut short by a crash)", "reboot", "plain"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
