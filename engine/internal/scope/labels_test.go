package scope

import (
	"runtime"
	"testing"

	"sluice/tools"
)

func TestAlwaysLabel(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the rules have Unix paths")
	}
	call := tools.Call{Needs: []tools.Need{{Target: "/p/a b/[id].ts"}, {Target: "/pq/a"}}}
	for want, rules := range map[string][]string{
		"Always allow editing a b/[id].ts":          {`Edit(//p/a b/\[id\].ts)`},
		"Always allow reading /pq/a":                {"Read(//pq/a)"},
		"Always allow editing and reading /pq/a":    {"Edit(//pq/a)", "Read(//pq/a)"},
		"Always allow editing these 2 files":        {"Edit(//p/a)", "Edit(//p/b)"},
		"Always allow this command in this project": {"Bash(go test)"},
		"Always allow fetching from example.com":    {"WebFetch(domain:example.com)"},
		"Always allow this tool in this project":    {"mcp__db__query"},
	} {
		if got := alwaysLabel(call, rules, "/p"); got != want {
			t.Errorf("%v: got %q, want %q", rules, got, want)
		}
	}
	if got := withRelativePaths("/p/a leads to /q/p/a.", "/p"); got != "a leads to /q/p/a." {
		t.Errorf("the reason is %q", got)
	}
}

func TestTrustTitleNamesWhatIsTrusted(t *testing.T) {
	got := trustTitle([]string{"permissions.allow: Bash (a)", "hooks.Stop: x (a)", "hooks.PreToolUse: y (a)"})
	if got != "Trust this project's hooks, permissions?" {
		t.Errorf("got %q", got)
	}
}
