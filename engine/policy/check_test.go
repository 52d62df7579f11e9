package policy

import (
	"errors"
	"testing"

	"sluice/tools"
)

func TestACheckRunsUnaskedAndConfined(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		policy, tool, command string
		noSandbox             error
		ruling                tools.Ruling
		sandboxed             bool
	}{
		{"ask", "bash", "make test", nil, tools.Allow, true},
		{"edit", "bash", "make test", errors.New("the kernel is too old"), tools.Allow, false},
		{"edit allow=Bash(make *)", "bash", "make test", nil, tools.Allow, false},
		{"auto", "bash", "make test", nil, tools.Allow, true},
		{"full", "bash", "make test", nil, tools.Allow, false},
		{"plan", "bash", "make test", nil, tools.Deny, false},
		{"ask deny=Bash(make *)", "bash", "make test", nil, tools.Deny, false},
		{"ask ask=Bash(make *)", "bash", "make test", nil, tools.Ask, false},
		{"ask", "bash", "make test install", nil, tools.Unsure, false},
		{"ask", "bash-in", "$WORK/src make test", nil, tools.Unsure, false},
		{"ask", "unconfined", "make test", nil, tools.Unsure, false},
	} {
		p := w.policy(c.policy)
		p.Checks, p.Sandbox = []string{"make test"}, func() error { return c.noSandbox }
		if got := p.Judge(w.call(c.tool, w.Replace(c.command))); got.Ruling != c.ruling || got.Sandboxed != c.sandboxed {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
