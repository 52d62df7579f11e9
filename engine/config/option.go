package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/engine/event"
)

// An option is a setting with one value.
type option struct {
	name string
	// variable also sets it, if there is one.
	variable string
	// preset is the value when no layer gives one.
	preset string
	set    func(*Settings, string) error
}

func options() []option {
	return []option{
		{"model", "SLUICE_MODEL", "", func(s *Settings, v string) error { s.providers.asked = append(s.providers.asked, v); return nil }},
		{"effort", "", "", func(s *Settings, v string) error { return oneOf(&s.Effort, v, Efforts()) }},
		{"mode", "SLUICE_MODE", "ask", func(s *Settings, v string) error { return oneOf(&s.Mode, v, event.Modes()) }},
		{"max_steps", "SLUICE_MAX_STEPS", "0", func(s *Settings, v string) error { return number(&s.MaxSteps, v, 0) }},
		{"max_cost", "SLUICE_MAX_COST", "", func(s *Settings, v string) error { return dollars(&s.MaxCost, v) }},
		{"max_context", "", "", func(s *Settings, v string) error { return number(&s.MaxContext, v, 0) }},
		{"code_mode", "", "", func(s *Settings, v string) error { s.CodeMode = new(bool); return boolean(s.CodeMode, v) }},
		{"compress", "", "false", func(s *Settings, v string) error { return boolean(&s.Compress, v) }},
		{"max_storage", "", "2GB", func(s *Settings, v string) error { return s.MaxStorage.Set(v) }},
		{"login_path", "", "", func(s *Settings, v string) error { err := boolean(&s.ownPath, v); s.ownPath = !s.ownPath; return err }},
		{"silence", "", "5m", func(s *Settings, v string) error { return duration(&s.silence, v) }},
		{"retry.attempts", "", "10", func(s *Settings, v string) error { return number(&s.Retry.Attempts, v, 1) }},
		{"retry.delay", "", "500ms", func(s *Settings, v string) error { return duration(&s.Retry.Delay, v) }},
		{"retry.max_delay", "", "20s", func(s *Settings, v string) error { return duration(&s.Retry.MaxDelay, v) }},
		{"retry.max_wait", "", "2m", func(s *Settings, v string) error { return duration(&s.Retry.MaxWait, v) }},
		{"subagents.parallel", "", "4", func(s *Settings, v string) error { return number(&s.Subagents.Parallel, v, 1) }},
		{"subagents.depth", "", "2", func(s *Settings, v string) error { return number(&s.Subagents.Depth, v, 0) }},
	}
}

// Efforts lists the reasoning efforts, least first.
func Efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

func dialects() []string { return []string{"chat", "responses", "messages"} }

// The parsers below do not repeat the value in their errors: it may have come from a secret.

func oneOf[T ~string](to *T, text string, allowed []T) error {
	if *to = T(strings.ToLower(text)); slices.Contains(allowed, *to) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return fmt.Errorf("must be one of %s", strings.Join(names, ", "))
}

func number(to *int, text string, least int) (err error) {
	if *to, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil || *to < least {
		return fmt.Errorf("must be a whole number, %d or more", least)
	}
	return nil
}

func boolean(to *bool, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		*to = true
	case "false", "no", "off":
		*to = false
	default:
		return errors.New("must be true or false")
	}
	return nil
}

func duration(to *time.Duration, text string) (err error) {
	if *to, err = time.ParseDuration(strings.ReplaceAll(text, " ", "")); err != nil || *to <= 0 {
		return errors.New("must be a time with a unit, such as 500ms, 30s or 5m")
	}
	return nil
}

func webURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must be an address that starts with http:// or https://")
	}
	return u, nil
}

// baseURL refuses the parts of an address that can carry a secret, since errors quote addresses.
func baseURL(to *string, text string) error {
	u, err := webURL(text)
	if err != nil {
		return err
	}
	if u.User != nil || strings.ContainsAny(text, "#") {
		return errors.New("must have no user, password or #; it usually ends in /v1")
	}
	path, query, _ := strings.Cut(text, "?")
	*to = strings.TrimSuffix(strings.TrimRight(path, "/")+"?"+query, "?")
	return nil
}
