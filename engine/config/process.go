package config

import (
	"cmp"
	"fmt"
	"strings"
)

// builtIn is the weakest layer.
func builtIn() (l layer) {
	for _, o := range options() {
		if o.preset != "" {
			e, _ := o.entry(o.preset)
			e.origin = "default"
			l.entries = append(l.entries, e)
		}
	}
	return l
}

// process is the strongest layer: the environment, then the flags.
func (s Source) process() (layer, error) {
	var l layer
	var fault error
	add := func(o option, origin, text string) {
		if text = strings.TrimSpace(text); text == "" {
			return
		}
		e, err := o.entry(text)
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("%s %w", origin, err))
			return
		}
		e.origin = origin
		l.entries = append(l.entries, e)
	}
	flags := map[string]string{"model": s.Model, "mode": s.Mode, "effort": s.Effort, "max_cost": s.MaxCost}
	for _, o := range append(variablesOnly(), options()...) {
		if o.variable != "" {
			add(o, o.variable, s.Getenv(o.variable))
		}
		add(o, "--"+strings.ReplaceAll(o.name, "_", "-"), flags[o.name])
	}
	if s.Profile != "" && s.ConfigDir() == "" {
		fault = cmp.Or(fault, fmt.Errorf("--profile %s: there is no folder to look in; set HOME or SLUICE_HOME", s.Profile))
	}
	return l, fault
}

// variablesOnly are the options that no file can set.
func variablesOnly() []option {
	return []option{
		{"base_url", "SLUICE_BASE_URL", "", useBaseURL},
		{"dialect", "SLUICE_DIALECT", "", func(s *Settings, v string) error { return oneOf(&s.providers.dialect, v, dialects()) }},
		{"context_window", "SLUICE_CONTEXT_WINDOW", "", func(s *Settings, v string) error { return number(&s.window, v, 1) }},
	}
}

// useBaseURL makes the server at an address the default provider.
func useBaseURL(s *Settings, address string) error {
	p := provider{id: envProvider}
	if err := baseURL(&p.baseURL, address); err != nil {
		return err
	}
	// Chat is the default at any address, but for a preset that does not speak it.
	if p = p.withDefaults(); p.dialect == "responses" {
		p.dialect = "chat"
	}
	s.providers.put(p)
	s.providers.asked = nil // the files chose among their own providers' models
	return nil
}
