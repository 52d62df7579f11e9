package config

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event/rawjson"
)

// A Report says what became of one file of settings.
type Report struct {
	Path string
	// InForce counts what it sets, such as "2 hooks, 1 rule".
	InForce string
	// Skipped says, a line each, what of it is not in force and why, beyond [Settings.Warnings] and [Settings.Untrusted].
	Skipped []string
}

// Reports covers each file of settings, hooks, servers or plugins that is there, whether sluice uses it or not.
func (l *Live) Reports() (reports []Report) {
	m := l.refresh()
	for _, layer := range m.layers {
		if layer.found {
			reports = append(reports, Report{Path: layer.path, InForce: layer.count(), Skipped: layer.skipped})
		}
	}
	for _, other := range l.unread() {
		known := slices.ContainsFunc(reports, func(r Report) bool { return r.Path == other.path })
		text := (&file{path: other.path}).read().text
		if known || text == "" || rawjson.CheckDepth(text) != nil {
			continue
		}
		var names []string
		for _, key := range other.keys {
			for name := range gjson.Get(text, key).ForEach {
				names = append(names, tree.Quote(name.Str))
			}
		}
		if names != nil {
			skipped := fmt.Sprintf("%s: %s: %s", other.path, other.why, strings.Join(names, ", "))
			reports = append(reports, Report{Path: other.path, InForce: layer{}.count(), Skipped: []string{skipped}})
		}
	}
	return reports
}

func (l layer) count() string {
	counts := map[string]int{}
	for _, e := range l.entries {
		if group, _, _ := strings.Cut(e.name, "."); !e.off {
			counts[group]++
			counts[""]++
		}
	}
	var parts []string
	for _, kind := range [][2]string{
		{"installed", "installed plugin"}, {"plugins", "plugin"}, {"permissions", "rule"}, {"hooks", "hook"}, {"mcp_servers", "MCP server"}, {"language_servers", "language server"}, {"", "setting"},
	} {
		n := counts[kind[0]]
		counts[""] -= n
		if n == 1 {
			parts = append(parts, "1 "+kind[1])
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, kind[1]))
		}
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

// An unreadFile is another tool's, which a user may expect to count. Its keys are gjson's paths to maps.
type unreadFile struct {
	path, why string
	keys      []string
}

func (l *Live) unread() []unreadFile {
	const (
		servers  = "sluice does not read this file; copy these MCP servers to " + mcpName + ", or to mcp_servers in " + userName
		settings = "sluice does not read this file, which sets"
	)
	home, all := l.src.Home(), []string{"@this"}
	managed := map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`, "linux": "/etc/claude-code"}[runtime.GOOS]
	return []unreadFile{
		{under(home, installedName), "these plugins are not enabled here, by enabledPlugins", []string{"plugins"}},
		{under(home, ".claude.json"), servers, []string{"mcpServers", "projects." + gjson.Escape(filepath.ToSlash(l.project)) + ".mcpServers"}},
		{under(home, claudeLocalName), settings, all},
		{under(l.src.folder("CLAUDE_CONFIG_DIR"), "settings.json"), "sluice does not follow CLAUDE_CONFIG_DIR to this file, which sets", all},
		{under(managed, "managed-settings.json"), settings, all},
		{under(l.project, ".cursor/mcp.json"), servers, []string{"mcpServers"}},
		{under(l.project, ".vscode/mcp.json"), servers, []string{"servers"}},
		{under(l.project, ".cursor/hooks.json"), "sluice does not run Cursor's hooks", []string{"hooks"}},
	}
}
