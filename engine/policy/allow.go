package policy

import (
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/engine/policy/internal/shell"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// grantByRules reports whether the allow rules cover the whole command, or each part of it that does more than look.
func (c command) grantByRules() (tools.Verdict, bool) {
	if verdict, ok := c.granted(func(r config.Rule) bool { return c.isExactRule(r) || c.namesFamily(r, event.FamilyBash) }); ok {
		return verdict, true
	}
	if c.Opaque {
		return tools.Verdict{}, false
	}
	rules, rest := c.coverParts(c.Commands)
	if len(rules) == 0 || !c.harmless(rest) || !c.grantsRedirects(c.Script) {
		return tools.Verdict{}, false
	}
	return tools.Verdict{Ruling: tools.Allow, By: event.ByRule, Detail: strings.Join(rules, ", ")}, true
}

func (c command) isExactRule(r config.Rule) bool {
	pattern := rule.ParseText(r.Pattern)
	return c.inFamily(r, event.FamilyBash) && !c.bare(r) && pattern.Exact() && pattern.Match(c.text)
}

// coverParts returns the allow rules that cover some of the parts, and the parts that none covers.
func (p Policy) coverParts(parts []shell.Command) (rules []string, rest []shell.Command) {
	for _, part := range parts {
		_, inner := p.coverParts(part.Runs)
		verdict, ok := p.granted(func(r config.Rule) bool {
			return p.inFamily(r, event.FamilyBash) && !p.bare(r) && grants(rule.ParseText(r.Pattern), part, len(inner) == 0)
		})
		switch {
		case !ok:
			rest = append(rest, part)
		case !slices.Contains(rules, verdict.Detail):
			rules = append(rules, verdict.Detail)
		}
	}
	return rules, rest
}

// maxFamilies is how many families one ask offers together.
const maxFamilies = 3

// family returns the rules that would allow the command and others like it, or nil.
func (c command) family() (rules []string) {
	_, rest := c.coverParts(c.Commands)
	wider := *c.files
	for _, part := range rest {
		words := part.Family()
		if len(words) == 0 || c.harmless([]shell.Command{part}) && c.sandboxKind() != sandbox.None {
			continue
		}
		r := config.Rule{Tool: "Bash", Pattern: rule.QuoteText(spell(part.Assigns, words, tidy)) + ":*"}
		if slices.Contains(rules, r.String()) {
			continue
		}
		if len(rules) == maxFamilies || !utf8.ValidString(r.Pattern) {
			return nil
		}
		rules, wider.Rules.Allow = append(rules, r.String()), append(slices.Clip(wider.Rules.Allow), r)
	}
	c.files = &wider
	if _, ok := c.grantByRules(); !ok {
		return nil
	}
	return rules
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
