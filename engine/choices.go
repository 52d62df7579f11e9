package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
)

// defaultEffort is the choice that leaves reasoning effort to the provider.
const defaultEffort = "default"

// State returns what the session is doing and how it is set.
func (s *Session) State() event.State { return read(s, func() event.State { return s.facts.state }) }

// Set changes the session's mode, model or reasoning effort, from its next call or request on.
func (s *Session) Set(name event.Setting, value string) error {
	var allowed []string
	switch state := s.choices(s.family.reload()); name {
	case event.SettingMode:
		for _, mode := range event.Modes() {
			allowed = append(allowed, string(mode))
		}
	case event.SettingModel:
		allowed = state.Models
	case event.SettingEffort:
		allowed = state.Efforts
	default:
		return fmt.Errorf("%w: there is no option %q; there are mode, model and effort", ErrInvalid, name)
	}
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%w: there is no %s %q; choose from %s", ErrInvalid, name, value, strings.Join(allowed, ", "))
	}
	s.emit(event.SettingChange{Name: name, Value: value})
	s.save()
	s.announce()
	return nil
}

// pinMode makes the mode the session's own at its first prompt, so that
// changing the default never changes what a thread under way may do.
func (s *Session) pinMode() {
	settings := s.family.settings()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.facts.settings[event.SettingMode] == "" {
		s.publish(event.SettingChange{Name: event.SettingMode, Value: string(settings.Mode)})
	}
}

// announce emits the state if it has changed.
func (s *Session) announce() {
	settings := s.family.settings()
	s.mu.Lock()
	defer s.mu.Unlock()
	if state := s.resolve(settings); !reflect.DeepEqual(state, s.facts.state) {
		if picked := s.facts.settings[event.SettingModel]; picked != "" && picked != state.Model && state.Model != s.facts.state.Model {
			detail := fmt.Sprintf("%s is no longer in the settings, so this session now uses %s.", picked, state.Model)
			s.publish(event.Notice{Severity: event.Warning, Title: "The model has changed", Detail: detail})
		}
		s.publish(state)
	}
}

// choices is the state under the given settings.
func (s *Session) choices(settings config.Settings) event.State {
	return read(s, func() event.State { return s.resolve(settings) })
}

// resolve lays what was picked in this session over the settings. The caller holds s.mu.
func (s *Session) resolve(settings config.Settings) event.State {
	picked := s.facts.settings
	state := event.State{
		Activity: event.Idle,
		Cwd:      s.options.Cwd,
		Mode:     cmp.Or(event.Mode(picked[event.SettingMode]), settings.Mode),
		Model:    settings.Model,
		Models:   settings.Choices(),
		Effort:   cmp.Or(picked[event.SettingEffort], settings.Effort, defaultEffort),
		Efforts:  append([]string{defaultEffort}, config.Efforts()...),
	}
	if s.turnID != "" {
		state.Activity = event.Running
	}
	switch model := picked[event.SettingModel]; {
	case slices.Contains(state.Models, model):
		state.Model = model
	case model != "" && reachable(settings, model):
		state.Model, state.Models = model, append(state.Models, model)
	}
	return state
}

// reachable reports whether a model that the settings do not list would still go to the provider that it names.
func reachable(settings config.Settings, model string) bool {
	to, err := settings.Endpoint(model)
	return err == nil && model == to.Provider+"/"+to.Model
}
