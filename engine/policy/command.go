package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/policy/internal/rule"
	"sluice/engine/policy/internal/shell"
	"sluice/tools"
	"sluice/tools/process"
	"sluice/tools/sandbox"
)

// A command is the text that a call would give the shell, and what that would do.
type command struct {
	*files
	shell.Script
	text string
	// unconfined says that the model asks to run it outside the sandbox.
	unconfined bool
}

// parse reads a command that starts in another folder as if it began with a cd.
func (p Policy) parse(need tools.Need) command {
	c := command{Script: shell.Parse(need.Target, cmp.Or(need.Dir, p.Cwd), p.Home), text: rule.Trim(need.Target), unconfined: need.Unconfined}
	c.Opaque = c.Opaque || runsPowerShell()
	if dir := need.Dir; dir != "" {
		if short, err := filepath.Rel(p.Cwd, dir); err == nil && filepath.IsLocal(short) {
			dir = short
		}
		cd := shell.Parse(strings.TrimSuffix(snippet.Cd(dir), "&& "), p.Cwd, p.Home)
		c.text, c.Commands, c.Opaque = snippet.Cd(dir)+c.text, append(cd.Commands, c.Commands...), c.Opaque || cd.Opaque
	}
	return c
}

// judgeCommand tries each way in which the mode lets a command run, and takes the first of the least strict.
func (f *files) judgeCommand(need tools.Need) (best tools.Verdict) {
	c := f.parse(need)
	c.files = f
	restricted := f.restrictScript(c.Script, c.text, rule.Trim(need.Target))
	for _, way := range c.ways() {
		grant := way()
		if grant.Ruling == tools.Abstain {
			continue
		}
		guarded := grant.Sandboxed && f.sandboxKind().GuardsFiles()
		verdict := stricter(grant, stricter(restricted, f.restrictFiles(c.Script, guarded)))
		if verdict.Ruling == tools.Ask && !strings.Contains(verdict.Reason, grant.Reason) {
			verdict.Reason += " " + grant.Reason // however long the rest, the user hears of the sandbox
		}
		if verdict.Ruling == tools.Allow {
			return verdict
		}
		switch {
		case best.Ruling == tools.Abstain, strictness(verdict.Ruling) < strictness(best.Ruling):
			best = verdict
		case best.Ruling == tools.Unsure && !strings.Contains(best.Reason, grant.Reason): // why looking is not free
			best.Reason = strings.TrimSpace(best.Reason + " " + grant.Reason)
		}
	}
	return best
}

// ways lists what may grant the command, the least confined first. Each abstains where it does not apply.
func (c command) ways() []func() tools.Verdict {
	switch {
	case c.Mode == event.ModePlan:
		return []func() tools.Verdict{c.grantInPlan}
	case c.Mode == event.ModeAuto && c.noSandbox() == "":
		return []func() tools.Verdict{c.grantOutside, c.grantInside}
	}
	return []func() tools.Verdict{c.grantUnconfined, c.grantLook, c.grantCheck}
}

// grantOutside lets a command out of auto's sandbox. Of the rules, only one for this very command does.
func (c command) grantOutside() tools.Verdict {
	if verdict, ok := c.granted(c.isExactRule); ok {
		verdict.Reason = "This command would run outside the sandbox."
		return verdict
	}
	if c.unconfined {
		return c.unsureOfText("This command asks to run outside the sandbox.")
	}
	return tools.Verdict{}
}

func (c command) grantInside() (verdict tools.Verdict) {
	if !c.unconfined {
		verdict = c.byMode(tools.Allow, "")
		verdict.Sandboxed = true
	}
	return verdict
}

// grantUnconfined says what the mode and the allow rules make of a command that no sandbox would hold.
func (c command) grantUnconfined() tools.Verdict {
	if c.Mode == event.ModeFull {
		return c.byMode(tools.Allow, "")
	}
	if verdict, ok := c.grantByRules(); ok {
		return verdict
	}
	var reason string
	if c.Mode == event.ModeAuto {
		reason = c.noSandbox()
	}
	verdict := c.unsureOfText(reason)
	verdict.Family = c.family()
	return verdict
}

// unsureOfText leaves the command to the user, and offers the rule for it alone.
func (c command) unsureOfText(reason string) tools.Verdict {
	if c.text == "" {
		return c.unsure(reason, config.Rule{})
	}
	return c.unsure(reason, config.Rule{Tool: "Bash", Pattern: rule.QuoteText(c.text)})
}

// noSandbox tells the user why there is no sandbox. It is empty if there is one.
func (p Policy) noSandbox() string {
	if p.Sandbox == nil {
		return "There is no sandbox to run this in."
	}
	if err := p.Sandbox(); err != nil {
		return fmt.Sprintf("There is no sandbox to run this in: %v.", err)
	}
	return ""
}

func (p Policy) sandboxKind() sandbox.Kind {
	if p.SandboxKind == nil {
		return sandbox.None
	}
	return p.SandboxKind()
}

// runsPowerShell reports whether commands go to a shell whose syntax the parser does not know.
func runsPowerShell() bool {
	if runtime.GOOS != "windows" {
		return false
	}
	path, _ := process.ShellPath()
	return !strings.EqualFold(filepath.Base(path), "bash.exe")
}

// restrictScript holds a script's texts, and each of its commands, against the deny and ask rules.
func (p Policy) restrictScript(script shell.Script, texts ...string) tools.Verdict {
	patterns := map[config.Rule]rule.Text{}
	for _, r := range slices.Concat(p.Rules.Deny, p.Rules.Ask) {
		if p.inFamily(r, event.FamilyBash) {
			patterns[r] = rule.ParseText(r.Pattern)
		}
	}
	find := func(test func(rule.Text, string) bool, texts ...string) restriction {
		return p.restricted(func(r config.Rule) bool {
			pattern, ok := patterns[r]
			return ok && slices.ContainsFunc(texts, func(text string) bool { return test(pattern, text) })
		})
	}
	verdict := find(rule.Text.Match, texts...).verdict("this command")
	if script.Unreadable {
		some := p.restricted(func(r config.Rule) bool {
			return p.inFamily(r, event.FamilyBash) || p.inFamily(r, event.FamilyRead) || p.inFamily(r, event.FamilyEdit)
		})
		verdict = stricter(verdict, some.mayApply("the command could not be parsed"))
	}
	if len(patterns) == 0 {
		return verdict
	}
	for c := range script.All() {
		if len(c.Words) == 0 {
			continue
		}
		plain := spell([]shell.Word{{Text: c.Program()}}, c.Args(), unquoted)
		found := find(rule.Text.Match, plain, spell([]shell.Word{{Text: c.Program()}}, c.Words[1:], unquoted),
			spell(nil, c.Words, unquoted), spell(nil, c.Words, written), spell(c.Assigns, c.Words, written))
		verdict = stricter(verdict, found.verdict("this command"))
		if known, _, open := strings.Cut(plain, shell.Unknown); open && found.Ruling == tools.Abstain {
			verdict = stricter(verdict, find(rule.Text.MayMatch, known).mayApply("part of the command is known only when it runs"))
		}
	}
	return verdict
}
