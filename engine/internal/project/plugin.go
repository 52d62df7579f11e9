package project

import "sluice/engine/config"

// A plugin is what an entry needs to know of the one that it came with.
type plugin struct{ name, dir, data string }

// pluginSources lists a plugin's places. The user has installed it, so its files count as their own.
func pluginSources(user boundary, p config.Plugin) (sources []source) {
	add := func(kind Kind, paths []string) {
		for _, path := range paths {
			sources = append(sources, source{boundary: user, kind: kind, path: path, plugin: plugin{p.Name, p.Dir, p.Data}})
		}
	}
	add(Skill, p.Skills)
	add(Command, p.Commands)
	add(Agent, p.Agents)
	return sources
}
