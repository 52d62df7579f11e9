package policy

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/engine/policy/internal/shell"
	"sluice/tools"
	"sluice/tools/process"
)

func (p Policy) judgeCommand(need tools.Need, f *files) tools.Verdict {
	if p.Mode == event.ModePlan {
		return deniedInPlan("commands")
	}
	text := rule.Trim(need.Target)
	script := shell.Parse(need.Target, p.Cwd, p.Home)
	script.Opaque = script.Opaque || runsPowerShell()
	grant := p.grantScript(text, script, need.Unconfined, f)
	verdict := stricter(grant, stricter(p.restrictScript(text, script), f.restrictFiles(script)))
	if verdict.Ruling == tools.Ask && !strings.Contains(verdict.Reason, grant.Reason) {
		verdict.Reason += " " + grant.Reason // however long the rest, the user hears of the sandbox
	}
	return verdict
}

// runsPowerShell reports whether commands go to a shell whose syntax the parser does not know.
func runsPowerShell() bool {
	if runtime.GOOS != "windows" {
		return false
	}
	path, _ := process.ShellPath()
	return !strings.EqualFold(filepath.Base(path), "bash.exe")
}

// restrictScript holds each of a script's commands against the deny and ask rules.
func (p Policy) restrictScript(text string, script shell.Script) tools.Verdict {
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
	verdict := find(rule.Text.Match, text).verdict("this command")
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

// grantScript says what the mode and the allow rules make of a script.
func (p Policy) grantScript(text string, script shell.Script, unconfined bool, f *files) tools.Verdict {
	var reason string
	var escapes bool
	switch p.Mode {
	case event.ModeFull:
		return p.byMode(tools.Allow, "")
	case event.ModeAuto:
		if reason = p.noSandbox(); reason == "" && !unconfined {
			verdict := p.byMode(tools.Allow, "")
			verdict.Sandboxed = true
			return verdict
		}
		if escapes = reason == ""; escapes {
			reason = "This command asks to run outside the sandbox."
		}
	}
	// Only a rule for this very command lets it out of the sandbox.
	whole := func(r config.Rule) bool {
		pattern := rule.ParseText(r.Pattern)
		return p.inFamily(r, event.FamilyBash) && !p.bare(r) && pattern.Exact() && pattern.Match(text) || !escapes && p.namesFamily(r, event.FamilyBash)
	}
	if verdict, ok := p.granted(whole); ok {
		return verdict
	}
	if !escapes && !script.Opaque && len(script.Commands) > 0 {
		if verdict, ok := p.grantParts(script.Commands); ok && f.grantsRedirects(script) {
			return verdict
		}
	}
	if text == "" {
		return p.unsure(reason, config.Rule{})
	}
	return p.unsure(reason, config.Rule{Tool: "Bash", Pattern: rule.QuoteText(text)})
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

// grantParts reports whether some allow rule covers each of the commands.
func (p Policy) grantParts(commands []shell.Command) (tools.Verdict, bool) {
	var rules []string
	for _, c := range commands {
		_, innerGranted := p.grantParts(c.Runs)
		verdict, ok := p.granted(func(r config.Rule) bool {
			return p.inFamily(r, event.FamilyBash) && !p.bare(r) && grants(rule.ParseText(r.Pattern), c, innerGranted)
		})
		if !ok {
			return tools.Verdict{}, false
		}
		if !slices.Contains(rules, verdict.Detail) {
			rules = append(rules, verdict.Detail)
		}
	}
	return tools.Verdict{Ruling: tools.Allow, By: event.ByRule, Detail: strings.Join(rules, ", ")}, true
}

// grants reports whether a pattern covers one command. A wildcard stands for
// arguments only: not for a variable, for a value that is yet unknown, or for
// another command, unless that one is granted by itself.
func grants(pattern rule.Text, c shell.Command, innerGranted bool) bool {
	unknown := func(w shell.Word) bool { return !w.Known() }
	// Whatever echo is given, it only prints.
	prints := len(c.Words) > 0 && c.Words[0].Text == "echo"
	if slices.ContainsFunc(c.Assigns, unknown) || !prints && slices.ContainsFunc(c.Words, unknown) || c.Program() == shell.Unknown {
		return false
	}
	for _, form := range []func(shell.Word) string{written, tidy} {
		switch head := pattern.Head(); {
		case !pattern.Match(spell(c.Assigns, c.Words, form)):
		case pattern.Exact():
			return true
		case len(c.Assigns) > 0 && !strings.HasPrefix(head, spell(c.Assigns, nil, form)+" "):
		case innerGranted || spellsOut(head, c):
			return true
		}
	}
	return false
}

// spellsOut reports whether head goes on to name the program that c runs in the end, as "sudo apt " does.
func spellsOut(head string, c shell.Command) bool {
	words := c.Words
	for len(c.Runs) == 1 {
		c = c.Runs[0]
	}
	before := len(words) - len(c.Words)
	return len(c.Runs) == 0 && len(c.Words) > 0 && before > 0 && slices.Equal(words[before:], c.Words) &&
		strings.Contains(head, spell(nil, words[:before+1], written)+" ")
}

// spell writes a command out in one of the forms below.
func spell(before, words []shell.Word, form func(shell.Word) string) string {
	texts := make([]string, 0, len(before)+len(words))
	for _, word := range slices.Concat(before, words) {
		texts = append(texts, form(word))
	}
	return strings.Join(texts, " ")
}

func written(w shell.Word) string  { return w.Source }
func unquoted(w shell.Word) string { return w.Text }

// tidy drops the quotes that change nothing.
func tidy(w shell.Word) string {
	if w.Text == "" || strings.ContainsAny(w.Text, " \t\n'\"\\`$*?[]{}()<>|&;#~!="+shell.Unknown) {
		return w.Source
	}
	return w.Text
}
