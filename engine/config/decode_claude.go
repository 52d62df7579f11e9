package config

import (
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event"
)

// switches are the settings in Claude Code's files that decide what becomes of other settings.
type switches struct {
	env environ
	// plugins and pluginOptions go by ids such as name@marketplace.
	plugins       map[string]bool
	pluginOptions map[string]map[string]string
	// hooksOff is where disableAllHooks is set, if it is.
	hooksOff string
}

// claudeSettings decodes the parts of .claude/settings.json that sluice shares, and names the rest.
func (d *decoder) claudeSettings(root *tree.Node) {
	var unused []*tree.Node
	for _, n := range d.fields(root) {
		switch n.Key {
		case "permissions":
			d.permissions(n, "defaultMode", "additionalDirectories", "disableBypassPermissionsMode", "disableAutoMode")
			d.recently(n.Get("defaultMode"), d.defaultMode)
			d.recently(n.Get("additionalDirectories"), d.directories)
			d.recently(n.Get("disableBypassPermissionsMode"), d.disableFull)
			d.unhonoured(n.Get("disableAutoMode"))
		case "hooks":
			if root.Get("disableAllHooks").Text == "true" {
				d.recently(n, d.hooks)
			} else {
				d.hooks(n)
			}
		case "disableAllHooks":
			d.recently(n, d.disableHooks)
		case "env":
			d.recently(n, d.environment)
		case "disabledMcpjsonServers":
			d.recently(n, d.disableServers)
		case "enabledPlugins":
			d.recently(n, d.enablePlugins)
		case "pluginConfigs":
			d.recently(n, d.pluginOptions)
		case "sandbox", "disableAutoMode", "allowedMcpServers", "deniedMcpServers", "disableSkillShellExecution":
			d.unhonoured(n)
		default:
			unused = append(unused, n)
			lists := []*tree.Node{n}
			if strings.EqualFold(n.Key, "permissions") || strings.EqualFold(n.Key, "permission") {
				lists = n.Children
			}
			for _, list := range lists {
				d.strayRules(list, strings.ToLower(list.Key), rulePrefix+strings.ToLower(list.Key))
			}
			if strings.EqualFold(n.Key, "hooks") || strings.EqualFold(n.Key, "hook") || slices.Contains(hookEvents(), n.Key) {
				d.warn(n, `the hooks under %s do not run; they belong under "hooks"`, nameOf(n))
			}
		}
	}
	d.skipKeys(unused)
}

// unhonoured warns of a setting that the user may count on to hold the agent back.
func (d *decoder) unhonoured(n *tree.Node) {
	if n.Kind == tree.Null || n.Text == "false" || n.Get("enabled").Text == "false" {
		return
	}
	advice := "use deny rules instead"
	if n.Key == "sandbox" || n.Key == "disableAutoMode" {
		advice = "sluice has a sandbox of its own, which confines commands in auto mode"
	}
	d.warn(n, "%s is not honoured; %s", nameOf(n), advice)
}

func (d *decoder) defaultMode(n *tree.Node) {
	mode, known := map[string]event.Mode{
		"default": event.ModeAsk, "manual": event.ModeAsk, "dontask": event.ModeAsk,
		"acceptedits": event.ModeEdit, "auto": event.ModeAuto, "bypasspermissions": event.ModeFull, "plan": event.ModePlan,
	}[d.word(n)]
	var warnings []string
	switch {
	case !known:
		d.fail(n, "defaultMode must be one of default, acceptEdits, auto, bypassPermissions, plan")
	case d.word(n) == "dontask":
		d.skip(n, "sluice has no mode dontAsk, so it asks where that would refuse")
	case mode == event.ModeFull && !d.file.inProject:
		// That leave was given to another program, perhaps beside guards that sluice lacks. A project's is asked for.
		mode = event.ModeAuto
		warnings = append(warnings, remark(d.origin(n), "bypassPermissions gives auto mode here, which confines commands; "+
			"to choose for yourself, write `mode: full` or `mode: auto` in sluice's %s", userName))
	}
	// Even ask may be wider than the user's own mode: what auto would confine, an allow rule then runs unconfined.
	value := &tree.Node{Kind: tree.Text, Text: string(mode), Line: n.Line}
	d.add(entry{name: modeEntry, value: value, narrows: mode == event.ModePlan, apply: func(s *Settings) {
		s.Mode, s.Warnings = mode, append(s.Warnings, warnings...)
	}})
}

const modeEntry = "mode"

func (d *decoder) disableFull(n *tree.Node) {
	switch d.word(n) {
	case "", "false":
		return
	case "disable", "true":
	default:
		d.warn(n, `%s can only be "disable", and is taken for that`, nameOf(n))
	}
	origin := d.origin(n)
	d.add(entry{name: n.Key, value: n, narrows: true, apply: func(s *Settings) { s.FullDisabledBy = origin }})
}

// environment leaves values as they are written, as Claude Code does.
func (d *decoder) environment(n *tree.Node) {
	for _, field := range d.fields(n) {
		name, pair := field.Key, field.Key+"="+d.raw(field)
		d.variables = append(d.variables, pair)
		switch {
		case !isVariable(name) || strings.Contains(pair, "\x00"):
			d.warn(field, "%s cannot be a variable", nameOf(field))
		case forClaude(name):
			d.skip(field, "%s is not used: it sets up Claude Code itself", nameOf(field))
		default:
			value := &tree.Node{Kind: tree.Map, Key: n.Key, Line: field.Line, Children: []*tree.Node{field}}
			d.add(entry{name: n.Key, adds: true, value: value, variable: pair})
		}
	}
}

func forClaude(variable string) bool {
	return strings.HasPrefix(variable, "ANTHROPIC_") || strings.HasPrefix(variable, "CLAUDE_CODE_")
}

// disableHooks needs trust, as it would let a project turn off the user's guards.
func (d *decoder) disableHooks(n *tree.Node) {
	var origin string
	if d.flag(n) {
		origin = d.origin(n)
	}
	d.add(entry{name: n.Key, value: n, flip: func(s *switches) { s.hooksOff = origin }})
}

func (d *decoder) disableServers(n *tree.Node) {
	for _, item := range listed(n) {
		d.disabledServers = append(d.disabledServers, d.raw(item))
	}
}

// enablePlugins needs trust either way: a plugin that a project turns off may be the user's guard.
func (d *decoder) enablePlugins(n *tree.Node) {
	for _, field := range d.fields(n) {
		d.recently(field, func(field *tree.Node) {
			on := d.flag(field)
			d.add(entry{name: n.Key + "." + tree.Quote(field.Key), value: field, flip: func(s *switches) { s.plugins[field.Key] = on }})
		})
	}
}

func (d *decoder) pluginOptions(n *tree.Node) {
	if d.file.inProject {
		d.skip(n, "%s counts only in your own settings", nameOf(n))
		return
	}
	for _, plugin := range d.fields(n) {
		options := map[string]string{}
		for _, option := range d.fields(plugin.Get("options")) {
			if option.Kind == tree.Text {
				options[option.Key] = option.Text
			}
		}
		value := &tree.Node{Kind: tree.Text, Text: hidden, Line: plugin.Line}
		d.add(entry{name: n.Key + "." + tree.Quote(plugin.Key), value: value, flip: func(s *switches) { s.pluginOptions[plugin.Key] = options }})
	}
}
