package setup

import (
	"maps"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/tools/sandbox"
)

// languageServers looks for each one's program, without starting it. Only one that the settings name must be there.
func (c *checkup) languageServers(settings config.Settings) {
	all, found := settings.LanguageServers.All(), map[string]bool{}
	var absent []string
	for _, server := range all {
		path, err := server.Find(settings.Project, settings.ChildEnv())
		switch {
		case found[server.Name]:
		case err == nil:
			found[server.Name] = true
			c.ok("language", "%s: %s, for %s", server.Name, path, strings.Join(slices.Sorted(maps.Keys(server.Languages)), " "))
		case slices.ContainsFunc(settings.LanguageServers.Named, func(named config.LanguageServer) bool { return named.Name == server.Name }):
			c.fail("language", "%s: %v; install it, or give its full path", server.Name, err)
		default:
			absent = append(absent, server.Name)
		}
	}
	if absent = slices.DeleteFunc(slices.Compact(absent), func(name string) bool { return found[name] }); len(absent) > 0 {
		c.note("language", "not installed, so edits in their languages are not checked: %s", strings.Join(absent, ", "))
	}
	if len(all) == 0 {
		c.ok("language", "servers are off")
	} else if len(found) > 0 && sandbox.Available() != nil {
		c.note("language", "with no sandbox, you are asked before a server first runs")
	}
}
