package scope

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
)

// Pick changes the mode, the model or the reasoning effort. An error says what could have been picked.
func (s *Scope) Pick(name event.Setting, value string) error {
	var allowed []string
	switch now := s.Snapshot(); name {
	case event.SettingMode:
		if by := now.Settings.FullDisabledBy; by != "" && event.Mode(value) == event.ModeFull {
			return fmt.Errorf("full mode is turned off by disableBypassPermissionsMode, in %s", by)
		}
		for _, mode := range event.Modes() {
			allowed = append(allowed, string(mode))
		}
	case event.SettingModel:
		allowed = now.State.Models
	case event.SettingEffort:
		allowed = models.AllEfforts() // the model gets the nearest that it takes
	default:
		return fmt.Errorf("there is no option %q; there are mode, model and effort", name)
	}
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("there is no %s %q; choose from %s", name, value, strings.Join(allowed, ", "))
	}
	s.root.Emit(event.SettingChange{Name: name, Value: value})
	_ = s.root.Save()
	s.announce()
	return nil
}

// PinMode makes the mode the session's own at its first prompt, so that
// changing the default never changes what a session under way may do.
func (s *Scope) PinMode() {
	s.root.Update(func(facts ledger.Facts) []event.Payload {
		if facts.Picked[event.SettingMode] != "" {
			return nil
		}
		return []event.Payload{event.SettingChange{Name: event.SettingMode, Value: string(s.Settings().Mode)}}
	})
}

// announce follows a change of the settings or of what was picked.
func (s *Scope) announce() {
	s.emitState()
	settings, facts := s.Settings(), s.root.Facts()
	if wanted, state := wantedEffort(settings, facts), facts.State; wanted != state.Effort {
		s.warnOnce("The model lacks that effort", fmt.Sprintf("%s does not take %q, so it runs at %q.", state.Model, wanted, state.Effort))
	}
	if by := settings.FullDisabledBy; by != "" && wantedMode(settings, facts) == event.ModeFull {
		s.warnOnce("Full mode is turned off", fmt.Sprintf("%s sets disableBypassPermissionsMode, so this session is in ask mode.", by))
	}
	s.Models.List(settings, facts.State.Model)
}

// emitState emits the state if it has changed.
func (s *Scope) emitState() {
	s.root.Update(func(facts ledger.Facts) []event.Payload {
		state, picked := s.resolve(s.Settings(), facts), facts.Picked[event.SettingModel]
		switch {
		case reflect.DeepEqual(state, facts.State):
			return nil
		case picked != "" && picked != state.Model && state.Model != facts.State.Model:
			detail := fmt.Sprintf("%s is no longer in the settings, so this session now uses %s.", picked, state.Model)
			return []event.Payload{event.Notice{Severity: event.Warning, Title: "The model has changed", Detail: detail}, state}
		}
		return []event.Payload{state}
	})
}

// resolve lays what was picked in the root session over the settings.
func (s *Scope) resolve(settings config.Settings, facts ledger.Facts) event.State {
	state := event.State{
		Activity: event.Idle,
		Cwd:      s.Cwd,
		Mode:     wantedMode(settings, facts),
		Model:    settings.Model,
	}
	if state.Mode == event.ModeFull && settings.FullDisabledBy != "" {
		state.Mode = event.ModeAsk
	}
	if facts.Turn != "" {
		state.Activity = event.Running
	}
	if model := facts.Picked[event.SettingModel]; model != "" && (slices.Contains(settings.Choices(), model) || reachable(settings, model)) {
		state.Model = model
	}
	state.Models, state.Efforts = s.Models.Choices(settings, state.Model), s.Models.Efforts(settings, state.Model)
	state.Effort = models.NearestEffort(wantedEffort(settings, facts), state.Efforts)
	return state
}

func wantedMode(settings config.Settings, facts ledger.Facts) event.Mode {
	return cmp.Or(event.Mode(facts.Picked[event.SettingMode]), settings.Mode)
}

// wantedEffort outlasts a model that lacks it, and holds again for the next that has it.
func wantedEffort(settings config.Settings, facts ledger.Facts) string {
	return cmp.Or(facts.Picked[event.SettingEffort], settings.Effort, models.DefaultEffort)
}

// reachable reports whether a model that the settings do not list would still go to the provider that it names.
func reachable(settings config.Settings, model string) bool {
	to, err := settings.Endpoint(model)
	return err == nil && model == to.Provider+"/"+to.Model
}
