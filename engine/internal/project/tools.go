package project

import (
	"fmt"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/internal/terms"
)

// readTools reads the lists of tools that a definition allows, keeps or takes away.
func (d *Definition) readTools(meta frontMatter) (err error) {
	limit := terms.Limit{Of: d.Title()}
	if limit.Except, err = d.rules(meta, "disallowed-tools"); err != nil {
		return err
	}
	if d.from.kind != Agent {
		d.Terms.Allow, err = d.rules(meta, "allowed-tools")
	} else if limit.Only, err = d.rules(meta, "tools"); limit.Only == nil && strings.HasPrefix(meta.word("tools"), "[") {
		limit.Only = []config.Rule{}
	}
	if err != nil {
		d.note("%v", err)
	}
	if len(limit.Only) > 0 && !slices.ContainsFunc(limit.Only, terms.Known) {
		d.warn("it has no tools, as sluice has none of those that it lists")
	}
	if limit.Only != nil || limit.Except != nil {
		d.Terms.Limits = []terms.Limit{limit}
	}
	return nil
}

// rules reads a list of tools, each with or without a pattern. The error is of any that is neither, and matches nothing.
func (d *Definition) rules(meta frontMatter, key string) (rules []config.Rule, err error) {
	var unknown []config.Rule
	for _, item := range meta.words(key) {
		rule, bad := parseRule(key, d.fill(item))
		if rule.Base = d.variables[projectVariable]; bad != nil {
			err = bad
		} else if !terms.Known(rule) {
			unknown = append(unknown, rule)
		}
		rules = append(rules, eachAgent(rule)...)
	}
	if unknown != nil {
		d.note("%s: sluice has no %s", key, terms.Spell(unknown))
	}
	return rules, err
}

func parseRule(key, text string) (config.Rule, error) {
	tool, rest, open := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	if open && (!closed || strings.TrimSpace(pattern) == "") {
		return config.Rule{Tool: text}, fmt.Errorf("%s: %q is not a rule; write Tool or Tool(pattern)", key, oneLine(text))
	}
	return config.Rule{Tool: tool, Pattern: pattern}, nil
}

// eachAgent makes two rules of Agent(worker, tester).
func eachAgent(rule config.Rule) (rules []config.Rule) {
	names := splitList(rule.Pattern, false)
	if names == nil || !strings.EqualFold(rule.Tool, "Agent") && !strings.EqualFold(rule.Tool, "Task") {
		return []config.Rule{rule}
	}
	for _, name := range names {
		rules = append(rules, config.Rule{Tool: rule.Tool, Pattern: name})
	}
	return rules
}
