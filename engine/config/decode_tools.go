package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/config/internal/tree"
)

// Rules, hooks and MCP servers have one shape in sluice's files and in other tools'.

func (d *decoder) permissions(n *tree.Node) {
	for _, list := range d.fields(n, "allow", "ask", "deny") {
		d.rules(list)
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

func (d *decoder) hooks(n *tree.Node) {
	for _, list := range d.fields(n, "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SubagentStop") {
		for _, group := range d.items(list) {
			matcher := d.matcher(group.Get("matcher"))
			if group.Get("hooks").Kind == tree.Null {
				d.hook(list.Key, matcher, group, "matcher")
				continue
			}
			d.fields(group, "matcher", "hooks")
			for _, hook := range d.items(group.Get("hooks")) {
				d.hook(list.Key, matcher, hook)
			}
		}
	}
}

func (d *decoder) matcher(n *tree.Node) string {
	text := d.raw(n)
	if len(text) > maxMatcher {
		d.fail(n, "matcher is longer than %d bytes", maxMatcher)
		return ""
	}
	if d.strict() && text != "*" {
		if _, err := regexp.Compile(text); err != nil {
			d.fail(n, "matcher: %v", err)
		}
	}
	return text
}

// hook leaves the command's variables to the shell that runs it.
func (d *decoder) hook(event, matcher string, n *tree.Node, alsoKnown ...string) {
	d.fields(n, append(alsoKnown, "command", "timeout", "type")...)
	// Other tools have further types of hook, which have no command.
	isCommand := strings.TrimSpace(d.raw(n.Get("command"))) != ""
	if d.strict() && (!isCommand || cmp.Or(d.word(n.Get("type")), "command") != "command") {
		d.fail(n, "a hook needs a command, and can be of no other type")
	}
	if !isCommand {
		return
	}
	hook := Hook{Event: event, Matcher: matcher, Command: n.Get("command").Text}
	if d.file.inProject {
		hook.Project = d.file.base
	}
	d.parse(n.Get("timeout"), func(text string) error {
		if text == "0" || duration(&hook.Timeout, text) == nil || duration(&hook.Timeout, text+"s") == nil {
			return nil
		}
		return errors.New("must be a number of seconds, or a time such as 2m")
	})
	value := &tree.Node{Kind: tree.Map, Line: n.Line}
	for _, field := range []*tree.Node{{Kind: tree.Text, Key: "matcher", Text: matcher}, n.Get("command"), n.Get("timeout")} {
		if field.Text != "" {
			value.Children = append(value.Children, field)
		}
	}
	d.add(entry{name: "hooks." + event, adds: true, value: value, apply: func(s *Settings) {
		// A hook that several files have runs once.
		if !slices.ContainsFunc(s.Hooks, func(h Hook) bool { h.Project = hook.Project; return h == hook }) {
			s.Hooks = append(s.Hooks, hook)
		}
	}})
}

// servers leaves out, with a warning, a server that cannot be started as
// things stand: editors often run sluice with fewer variables than a shell has.
func (d *decoder) servers(n *tree.Node) {
	for _, field := range d.fields(n) {
		server, unusable := d.server(field)
		origin := d.origin(field)
		d.add(entry{name: "mcp_servers." + tree.Quote(field.Key), value: field, apply: func(s *Settings) {
			s.Servers = slices.DeleteFunc(s.Servers, func(other Server) bool { return other.Name == server.Name })
			if unusable != "" {
				s.Warnings = append(s.Warnings, fmt.Sprintf("%s: the MCP server %s is left out: %s", origin, nameOf(field), unusable))
				return
			}
			s.Servers = append(s.Servers, server)
		}})
	}
}

func (d *decoder) server(n *tree.Node) (server Server, unusable string) {
	d.fields(n, "command", "args", "env", "url", "headers", "type")
	expand := func(n *tree.Node) string {
		text, err := d.expand(n)
		if err != nil {
			unusable = cmp.Or(unusable, err.Error())
		}
		return text
	}
	table := func(n *tree.Node) map[string]string {
		values := map[string]string{}
		for _, field := range d.fields(n) {
			values[field.Key] = expand(field)
		}
		return values
	}
	server = Server{
		Name: n.Key, Transport: d.word(n.Get("type")),
		Command: expand(n.Get("command")), Env: table(n.Get("env")),
		URL: expand(n.Get("url")), Headers: table(n.Get("headers")),
	}
	for _, arg := range d.items(n.Get("args")) {
		server.Args = append(server.Args, expand(arg))
	}
	if err := server.resolveTransport(); err != nil && unusable == "" {
		if unusable = err.Error(); d.strict() {
			d.fail(n, "the MCP server %s: %v", nameOf(n), err)
		}
	}
	return server, unusable
}

// resolveTransport works out the transport, and checks that the server has what that needs.
func (s *Server) resolveTransport() error {
	switch {
	case s.Transport == "" && s.URL == "":
		s.Transport = "stdio"
	case s.Transport == "" && s.Command == "", s.Transport == "streamable-http":
		s.Transport = "http"
	}
	switch s.Transport {
	case "":
		return errors.New("it has both a command and a url")
	case "stdio":
		if s.Command == "" {
			return errors.New("it needs a command or a url")
		}
	case "http", "sse":
		if _, err := webURL(s.URL); err != nil {
			return fmt.Errorf("its url %w", err)
		}
	default:
		return errors.New("its type must be one of stdio, http, sse")
	}
	return nil
}
