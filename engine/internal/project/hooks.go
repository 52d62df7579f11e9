package project

import (
	"regexp"
	"slices"
	"strings"

	"sluice/engine/config"
)

// A HookDecoder is [config.Live.MarkdownHooks].
type HookDecoder func(path, frontMatter string) (hooks []config.Hook, warnings []string)

// workEvents are those that happen within a subagent's work or a command's turn.
var workEvents = []string{"PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStart", "SubagentStop"}

func (d *Definition) readHooks(meta frontMatter, decode HookDecoder) {
	written, found := meta["hooks"]
	if !found {
		return
	}
	hooks, warnings := decode(d.Path, strings.Repeat("\n", written.line-1)+"hooks:"+written.value) // so that a warning has the right line
	for _, warning := range warnings {
		d.warn("%s", strings.TrimPrefix(strings.Replace(warning, d.Path+":", "line ", 1), "line  "))
	}
	for _, hook := range hooks {
		if !slices.Contains(workEvents, hook.Event) {
			d.warn("its %s hook does not run unless you move it to the settings", hook.Event)
			continue
		}
		if hook.Event == "Stop" && d.from.kind == Agent {
			hook.Event, hook.Matcher = "SubagentStop", "^"+regexp.QuoteMeta(d.Name)+"$"
		}
		hook.NeverAllows = true // the model chooses agents and skills, and may not grant itself anything
		d.Terms.Hooks = append(d.Terms.Hooks, hook)
	}
}
