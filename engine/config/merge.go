package config

import (
	"cmp"
	"slices"
	"strings"
)

// merged is the outcome of [merge].
type merged struct {
	Settings
	// layers are weakest first, and so are entries, which are those in force.
	layers  []layer
	entries []entry
	// faults has an error, or nil, for each file.
	faults []error
	// err is the first fault that the user must mend. If it is fatal, there are no settings.
	err   error
	fatal bool
}

// projectVariable is how the files of servers and plugins name the project's folder.
const projectVariable = "CLAUDE_PROJECT_DIR"

// merge works out the settings from the process's inputs and the files' text. A broken file counts
// with its last good text. Plugins' files, which only the settings can name, come from read.
// Consents beyond the stored ones are given as hashes.
func merge(src Source, project string, files []file, read func(path string) content, consents ...string) merged {
	m, chosen := decodeFiles(src, project, files, consents, nil)
	if len(chosen.env) > 0 { // servers may refer to these
		m, _ = decodeFiles(src, project, files, consents, chosen.env)
	}
	m.addedEnv = chosen.env

	env := slices.Concat(m.childEnv, chosen.env, environ{projectVariable + "=" + project})
	plugins := pluginReader{home: src.Home(), project: project, env: env, read: read}.plugins(chosen)
	process, err := src.process()
	if err != nil {
		m.err, m.fatal = err, true
	}
	if chosen.hooksOff != "" {
		m.disableHooks(files, plugins, "disableAllHooks is set in "+chosen.hooksOff)
	}
	m.yieldDefaultMode(files, process)
	m.layers = slices.Concat([]layer{builtIn()}, plugins, m.layers, []layer{process})
	m.apply(src, project)
	return m
}

// disableHooks turns off the hooks that Claude Code would run.
func (m *merged) disableHooks(files []file, plugins []layer, why string) {
	isHook := func(e entry) bool { return strings.HasPrefix(e.name, hookPrefix) }
	for i := range plugins {
		plugins[i].turnOff(isHook, why)
	}
	for i, f := range files {
		if f.format == claudeFormat {
			m.layers[i].turnOff(isHook, why)
		}
	}
}

// yieldDefaultMode lets any other mode beat the one that the user chose for Claude Code, even a profile's.
func (m *merged) yieldDefaultMode(files []file, process layer) {
	isMode := func(e entry) bool { return e.name == modeEntry && !e.off }
	own := slices.IndexFunc(files, func(f file) bool { return f.format == claudeFormat && !f.inProject })
	for i, l := range append(slices.Clip(m.layers), process) {
		if j := slices.IndexFunc(l.entries, isMode); own >= 0 && i != own && j >= 0 {
			m.layers[own].turnOff(isMode, l.entries[j].origin+" sets it")
		}
	}
}

// decodeFiles gives each file its layer, in which what lacks trust is off.
func decodeFiles(src Source, project string, files []file, consents []string, added environ) (merged, switches) {
	m := merged{faults: make([]error, len(files)), layers: make([]layer, len(files))}
	// The user's files say which variables are keys. A project's files never see those.
	for i, f := range files {
		if !f.inProject {
			m.layers[i], m.faults[i] = f.layer(src.Environ)
		}
	}
	m.secrets = secretsOf(src.Environ, m.layers)
	m.childEnv, m.allSecrets = m.secrets.without(src.Environ), m.secrets
	for i, f := range files {
		if env := m.childEnv; f.inProject {
			if f.format == mcpFormat && f.text != "" {
				env = slices.Concat(env, added, environ{projectVariable + "=" + f.base})
			}
			m.layers[i], m.faults[i] = f.layer(env)
			m.allSecrets = m.allSecrets.withProject(m.layers[i])
		}
	}

	trusted, disabled := slices.Clone(consents), map[string]bool{}
	for _, l := range m.layers {
		trusted = append(trusted, l.trusted...)
		m.providers.keys = append(m.providers.keys, l.keys...)
		for _, name := range l.disabledServers {
			disabled[serverEntry(name)] = true
		}
	}
	m.handleFaults(files, m.layers, len(trusted) > 0)
	for i, f := range files {
		if f.format == mcpFormat {
			m.layers[i].turnOff(func(e entry) bool { return disabled[e.name] }, "disabledMcpjsonServers names it")
		}
	}
	for i, f := range files {
		known := m.secrets
		if f.inProject {
			known = m.allSecrets
		}
		holdsKey := func(e entry) bool { return e.variable != "" && len(known.without(environ{e.variable})) == 0 }
		m.layers[i].turnOff(holdsKey, "no command is given a provider's key")
	}
	m.Untrusted = withhold(project, files, m.layers, trusted)

	chosen := switches{plugins: map[string]bool{}, pluginOptions: map[string]map[string]string{}}
	for _, l := range m.layers {
		for _, e := range l.entries {
			switch {
			case e.off:
			case e.flip != nil:
				e.flip(&chosen)
			case e.variable != "":
				chosen.env = append(chosen.env, e.variable)
			}
		}
	}
	return m, chosen
}

func (l *layer) turnOff(picks func(entry) bool, why string) {
	for i, e := range l.entries {
		if !e.off && picks(e) {
			l.entries[i].off = true
			name, _, _ := strings.Cut(cmp.Or(e.variable, e.name), "=")
			l.skipped = append(l.skipped, remark(e.origin, "%s is off: %s", name, why))
		}
	}
}

// handleFaults decides what each broken file means. One that was never good stops
// sluice, which cannot know what it forbids; but a project that the user never
// trusted has no such say, and keeps only the restrictions that could be made out.
func (m *merged) handleFaults(files []file, layers []layer, everTrusted bool) {
	for i, f := range files {
		switch fault := m.faults[i]; {
		case fault == nil:
		case f.hasGood:
			m.err = cmp.Or(m.err, fault)
		case f.inProject && !everTrusted, f.excused:
			layers[i] = layers[i].narrowing()
			m.Warnings = append(m.Warnings, fault.Error()+" (the file is not in force, except for any deny and ask rules that could be read)")
		case !m.fatal:
			m.err, m.fatal = fault, true
		}
	}
}

func (l layer) narrowing() layer {
	return layer{path: l.path, found: l.found, entries: slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return !e.narrows })}
}

func (m *merged) apply(src Source, project string) {
	s := &m.Settings
	s.Project = project
	for _, l := range m.layers {
		s.Warnings = append(s.Warnings, l.warnings...)
		m.entries = append(m.entries, slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return e.off })...)
	}
	for _, e := range m.entries {
		if e.apply != nil {
			e.apply(s)
		}
	}
	s.providers.env, s.providers.keysPath = src.Environ, under(src.ConfigDir(), keysName)
	s.Model = s.providers.settle()
	if src.Getenv("SLUICE_API_KEY") != "" && s.providers.home != envProvider {
		s.Warnings = append(s.Warnings, "SLUICE_API_KEY is not used: it is sent only to SLUICE_BASE_URL, which is not set")
	}
	// Every caller shares these, so none may append into them.
	p := &s.Permissions
	p.Allow, p.Ask, p.Deny = slices.Clip(p.Allow), slices.Clip(p.Ask), slices.Clip(p.Deny)
	s.Hooks, s.Servers, s.Hosts, s.Ports = slices.Clip(s.Hooks), slices.Clip(s.Servers), slices.Clip(s.Hosts), slices.Clip(s.Ports)
	s.Writable, s.Encodings, s.Warnings = slices.Clip(s.Writable), slices.Clip(s.Encodings), slices.Clip(s.Warnings)
}
