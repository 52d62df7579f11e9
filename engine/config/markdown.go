package config

import (
	"fmt"
	"slices"

	"sluice/engine/config/internal/tree"
	"sluice/tools"
)

// MarkdownHooks decodes the hooks in the front matter of an agent, a command or a skill, and says, a line
// each, what of them is not in force. It does not ask whether the file at path is trusted.
func (l *Live) MarkdownHooks(path, frontMatter string) (hooks []Hook, warnings []string) {
	m, chosen := l.refresh(), switches{}
	for _, e := range m.entries {
		if e.name == "disableAllHooks" {
			e.flip(&chosen)
		}
	}
	if chosen.hooksOff != "" {
		return nil, []string{fmt.Sprintf("%s: its hooks are off: disableAllHooks is set in %s", path, chosen.hooksOff)}
	}

	d := decoder{file: &file{path: path, format: claudeFormat, base: l.project, inProject: true}}
	if i := slices.IndexFunc(m.Plugins, func(p Plugin) bool { return tools.Within(p.Dir, path) }); i >= 0 {
		d.plugin = &m.Plugins[i]
	}
	var root *tree.Node
	root, d.err = tree.YAML(frontMatter)
	if d.hooks(root.Get("hooks")); d.err != nil {
		return nil, []string{fmt.Sprintf("%s:%v; none of its hooks runs", path, d.err)}
	}
	var decoded Settings
	for _, e := range d.entries {
		if e.apply != nil && !e.off {
			e.apply(&decoded)
		}
	}
	return decoded.Hooks, append(d.warnings, d.skipped...)
}
