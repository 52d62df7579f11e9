package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/config/internal/tree"
)

// Rules have one shape in sluice's files and in other tools'.

func (d *decoder) permissions(n *tree.Node, alsoKnown ...string) {
	for _, list := range d.fields(n, append(alsoKnown, "allow", "ask", "deny")...) {
		if !slices.Contains(alsoKnown, list.Key) {
			d.rules(list)
		}
	}
	for _, list := range n.Children {
		if name := strings.ToLower(strings.TrimSpace(list.Key)); name != list.Key && !d.strict() {
			d.strayRules(list, name, tree.Quote(name))
		}
	}
}

// strayRules warns of a list of rules that another tool's file has under the wrong
// name or in the wrong place. If it restricts, it holds all the same.
func (d *decoder) strayRules(list *tree.Node, name, right string) {
	switch {
	case list.Kind != tree.List:
	case name == "allow":
		d.warn(list, "the rules under %s are ignored; write %s", nameOf(list), right)
	case name == "ask", name == "deny":
		d.warn(list, "write %s for %s; sluice uses its rules meanwhile", right, nameOf(list))
		// These were once ignored, so a fault in one must not stop sluice.
		isRule := func(item *tree.Node) bool {
			_, err := parseRule(item.Text)
			return err == nil && !tree.HasStray(item.Text) && !strings.Contains(item.Text, "\u00a0")
		}
		d.rules(&tree.Node{Kind: tree.List, Key: name, Children: slices.DeleteFunc(slices.Clone(list.Children), func(n *tree.Node) bool { return !isRule(n) })})
	}
}

func (d *decoder) rules(list *tree.Node) {
	for _, item := range d.items(list) {
		rule, err := parseRule(d.raw(item))
		if list.Key != "allow" && strings.Contains(item.Text, "\u00a0") {
			err = errors.New("the rule has a no-break space, and would not match a plain one; type it again")
		}
		if err != nil {
			// Passing over another tool's allow rule is safe; passing over a deny rule is not.
			if d.strict() || list.Key != "allow" {
				d.fail(item, "%v", err)
			} else {
				d.skip(item, "%v", err)
			}
			continue
		}
		rule.Base = d.file.base
		rules, answer := []Rule{rule}, d.file.format == memoryFormat
		if !answer {
			rules = append(rules, d.respelt(item, rule, list.Key != "allow")...)
		}
		d.add(entry{name: rulePrefix + list.Key, adds: true, value: item, narrows: list.Key != "allow", answer: answer, apply: func(s *Settings) {
			switch p := &s.Permissions; list.Key {
			case "allow":
				p.Allow = append(p.Allow, rules...)
			case "ask":
				p.Ask = append(p.Ask, rules...)
			case "deny":
				p.Deny = append(p.Deny, rules...)
			}
		}})
	}
}

// rulePrefix starts the name of each entry that is a rule.
const rulePrefix = "permissions."

func parseRule(text string) (Rule, error) {
	tool, rest, open := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-*.:", r)
	}
	if tool == "" || strings.ContainsFunc(tool, odd) || open && (!closed || strings.TrimSpace(pattern) == "") {
		return Rule{}, fmt.Errorf("%q is not a rule; write Tool or Tool(pattern), such as Bash(git status:*)", text)
	}
	return Rule{Tool: tool, Pattern: pattern}, nil
}
