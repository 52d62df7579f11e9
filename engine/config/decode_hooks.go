package config

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/engine/config/internal/tree"
)

// hookEvents lists the events that hooks run at. Version 0.1.0 had the first oldEvents of them.
func hookEvents() []string {
	return []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SubagentStop",
		"PermissionRequest", "PostToolUseFailure", "Notification", "SubagentStart", "PostCompact", "StopFailure", "SessionEnd",
	}
}

const oldEvents = 7

func isAboutACall(event string) bool {
	return strings.Contains(event, "ToolUse") || event == "PermissionRequest"
}

// harmlessEvents are those of Claude Code whose hooks guard nothing that sluice does, so that losing one draws no notice.
func harmlessEvents() []string {
	return []string{
		"Setup", "InstructionsLoaded", "MessageDisplay", "PermissionDenied", "TeammateIdle", "CwdChanged",
		"DirectoryAdded", "FileChanged", "WorktreeCreate", "WorktreeRemove",
	}
}

func (d *decoder) hooks(n *tree.Node) {
	for _, list := range d.fields(n) {
		switch i := slices.Index(hookEvents(), list.Key); {
		case i >= oldEvents:
			d.recently(list, d.hookList)
		case i >= 0:
			d.hookList(list)
		case d.strict():
			d.unknown(list, hookEvents())
		case len(list.Children) == 0:
		case slices.Contains(harmlessEvents(), list.Key):
			d.skip(list, "the %s hooks do not run: sluice has no such event", nameOf(list))
		default:
			d.warn(list, "the %s hooks do not run: sluice has no such event%s", nameOf(list), nearestEvent(list.Key))
		}
	}
}

func nearestEvent(name string) string {
	plain := strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	for _, event := range hookEvents() {
		if oneSlipApart(plain, strings.ToLower(event)) {
			return "; did you mean " + event + "?"
		}
	}
	return ""
}

func (d *decoder) hookList(list *tree.Node) {
	for _, group := range d.items(list) {
		matcher := d.matcher(group.Get("matcher"))
		if matcher != "" && isAboutACall(list.Key) {
			d.checkToolNames(group.Get("matcher"))
		}
		if group.Get("hooks").Kind == tree.Null {
			d.hook(list.Key, matcher, group, group.Get("if"), "matcher")
			continue
		}
		d.fields(group, "matcher", "hooks", "if")
		for _, hook := range d.items(group.Get("hooks")) {
			condition := hook.Get("if")
			if condition.Kind == tree.Null { // one that is put beside the matcher can mean only this
				condition = group.Get("if")
			}
			d.hook(list.Key, matcher, hook, condition)
		}
	}
}

func (d *decoder) matcher(n *tree.Node) string {
	text := d.raw(n)
	if len(text) > maxMatcher {
		d.fail(n, "matcher is longer than %d bytes", maxMatcher)
		return ""
	}
	if text == "*" || !strings.ContainsAny(text, `\+*?()[]{}`) {
		return text
	}
	if _, err := regexp.Compile(text); err != nil && d.strict() {
		d.fail(n, "matcher: %v", err)
	} else if err != nil {
		d.warn(n, "the hooks with this matcher do not run: %v", err)
	} else if rule, err := parseRule(text); err == nil && strings.ContainsAny(rule.Pattern, " :/") {
		d.warn(n, `%s can never match, as a matcher sees only a tool's name; write it as the hook's "if"`, text)
	}
	return text
}

// hook leaves the command's variables to the shell that runs it.
func (d *decoder) hook(event, matcher string, n, condition *tree.Node, alsoKnown ...string) {
	kind := cmp.Or(d.word(n.Get("type")), "command")
	hasCommand := strings.TrimSpace(d.raw(n.Get("command"))) != ""
	if d.strict() || hasCommand || n.Kind != tree.Map {
		d.fields(n, append(alsoKnown, "command", "timeout", "type", "if", "args", "async", "asyncRewake", "onFailure", "shell")...)
	}
	switch {
	case d.strict() && (!hasCommand || kind != "command"):
		d.fail(n, "a hook needs a command, and can be of no other type")
		return
	case !hasCommand && kind != "command":
		d.warn(n, "this %s hook does not run: sluice runs commands, and its type is %s", event, tree.Quote(kind))
		return
	case !hasCommand:
		d.warn(n, "this %s hook does not run: it has no command", event)
		return
	}
	hook := Hook{Event: event, Matcher: matcher, Command: n.Get("command").Text, Plugin: d.plugin}
	if d.file.inProject {
		hook.Project = d.file.base
	}
	d.parse(n.Get("timeout"), func(text string) error {
		if text == "0" || duration(&hook.Timeout, text) == nil || duration(&hook.Timeout, text+"s") == nil {
			return nil
		}
		return errors.New("must be a number of seconds, or a time such as 2m")
	})
	d.hookCondition(&hook, condition)
	d.hookManner(&hook, n)
	e := entry{name: hookPrefix + event, adds: true, recent: n.Get("args").Kind != tree.Null, apply: func(s *Settings) {
		// A hook that several files have runs once.
		if !slices.ContainsFunc(s.Hooks, func(h Hook) bool {
			h.Project = hook.Project
			return h.Command == hook.Command && reflect.DeepEqual(h, hook)
		}) {
			s.Hooks = append(s.Hooks, hook)
		}
	}}
	e.oldValue = mapOf(n.Line, &tree.Node{Kind: tree.Text, Key: "matcher", Text: matcher}, n.Get("command"), n.Get("timeout"))
	e.value = mapOf(n.Line, append(slices.Clip(e.oldValue.Children), n.Get("args"), condition, n.Get("async"), n.Get("asyncRewake"), n.Get("onFailure"))...)
	err := d.hookArgs(&hook, n.Get("args"))
	if condition.Text != "" && !isAboutACall(event) {
		err = errors.New(`its "if" is about a call, and the event has none`)
	}
	if err != nil {
		e.off = true
		d.refuse(n, "this %s hook does not run: %v", event, err)
	}
	d.add(e)
}

// hookPrefix starts the name of each entry that is a hook.
const hookPrefix = "hooks."

// mapOf leaves out the fields that are empty.
func mapOf(line int, fields ...*tree.Node) *tree.Node {
	empty := func(n *tree.Node) bool { return n.Text == "" && (n.Kind == tree.Null || n.Kind == tree.Text) }
	return &tree.Node{Kind: tree.Map, Line: line, Children: slices.DeleteFunc(fields, empty)}
}

func (d *decoder) hookCondition(hook *Hook, n *tree.Node) {
	if n.Kind == tree.Null || n.Kind == tree.Text && strings.TrimSpace(n.Text) == "" {
		return
	}
	rule, err := parseRule(n.Text)
	if err != nil || severalRules().MatchString(n.Text) || tree.HasStray(n.Text) || strings.Contains(n.Text, "\u00a0") {
		hook.NeverAllows = true
		d.refuse(n, `"if" must be one rule, such as Bash(git status *); without it, the hook runs for every call and cannot allow any`)
		return
	}
	rule.Base = d.file.base
	d.respelt(n, rule, false)
	hook.If = rule
}

var severalRules = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\)[\s|&,]+(or |and )?[A-Z]\w*\(`) })

// hookManner decodes whether the hook is waited for, and what its failure means. In doubt it is a guard.
func (d *decoder) hookManner(hook *Hook, n *tree.Node) {
	for _, key := range []string{"async", "asyncRewake"} {
		d.recently(n.Get(key), func(n *tree.Node) { hook.Async = d.flag(n) || hook.Async })
	}
	if rewake := n.Get("asyncRewake"); rewake.Text == "true" {
		d.skip(rewake, "asyncRewake wakes no idle session; the model hears from the hook at its next step")
	}
	d.recently(n.Get("onFailure"), func(n *tree.Node) {
		word := d.word(n)
		if hook.BlockOnFailure = word != "continue" && word != "allow"; hook.BlockOnFailure && word != "block" {
			d.refuse(n, "onFailure must be block or continue, and is taken for block")
		}
	})
	if hook.Async && hook.BlockOnFailure {
		d.warn(n, "a hook that is async cannot block, whatever its onFailure says")
	}
	if shell := n.Get("shell"); shell.Text != "" && shell.Text != "bash" {
		d.warn(shell, "the hook runs in the shell of sluice's commands, which may not be %s", tree.Quote(shell.Text))
	}
}

// hookArgs decodes a hook that is a program and its arguments.
func (d *decoder) hookArgs(hook *Hook, n *tree.Node) (err error) {
	if n.Kind == tree.Null {
		return nil
	}
	words := append([]*tree.Node{textNode(hook.Command)}, n.Children...)
	filled := make([]string, len(words))
	for i, word := range words {
		if n.Kind != tree.List || word.Kind != tree.Text || tree.HasStray(word.Text) {
			return errors.New("its args must be a list of texts")
		}
		if filled[i], err = d.plugin.fill(word.Text); err != nil {
			return err
		}
	}
	hook.Command, hook.Args = filled[0], new(filled[1:])
	return nil
}
