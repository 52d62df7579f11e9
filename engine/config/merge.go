package config

import (
	"cmp"
	"slices"
)

// merged is the outcome of [merge].
type merged struct {
	Settings
	// entries are those applied, weakest first.
	entries []entry
	// faults has an error, or nil, for each file.
	faults []error
	// err is the first fault that the user must mend. If it is fatal, there are no settings.
	err   error
	fatal bool
}

// merge works out the settings from the process's inputs and the files' text.
// It does no I/O. A broken file counts with its last good text. Consents beyond
// the stored ones are given as hashes.
func merge(src Source, project string, files []file, consents ...string) merged {
	m := merged{faults: make([]error, len(files))}
	layers := make([]layer, len(files))
	decode := func(inProject bool, env environ) {
		for i, f := range files {
			if f.inProject == inProject {
				layers[i], m.faults[i] = f.layer(env)
			}
		}
	}
	// The user's files say which variables are keys. A project's files never see those.
	decode(false, src.Environ)
	m.secrets = secretsOf(src.Environ, layers)
	m.childEnv = m.secrets.without(src.Environ)
	decode(true, m.childEnv)

	trusted := slices.Clone(consents)
	for _, l := range layers {
		trusted = append(trusted, l.trusted...)
		m.providers.keys = append(m.providers.keys, l.keys...)
	}
	m.handleFaults(files, layers, len(trusted) > 0)
	if consent := consentFor(project, files, layers); consent != nil && !slices.Contains(trusted, consent.Hash) {
		m.Untrusted = consent
	}

	m.entries = builtIn().entries
	for i, l := range layers {
		m.Warnings = append(m.Warnings, l.warnings...)
		if files[i].inProject && m.Untrusted != nil {
			l = l.narrowing()
		}
		m.entries = append(m.entries, l.entries...)
	}
	process, err := src.process()
	if err != nil {
		m.err, m.fatal = err, true
	}
	m.entries = append(m.entries, process.entries...)
	m.apply(src, project)
	return m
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
	return layer{entries: slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return !e.narrows })}
}

func (m *merged) apply(src Source, project string) {
	s := &m.Settings
	for _, e := range m.entries {
		e.apply(s)
	}
	s.Project = project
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
