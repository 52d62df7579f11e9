package mapping

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// describeSession maps the events that are about the session rather than in it.
func (m *Mapper) describeSession(payload event.Payload) {
	switch p := payload.(type) {
	case event.Meta:
		m.cwd = cmp.Or(p.Cwd, m.cwd)
	case event.State:
		m.setState(p)
	case event.Commands:
		m.root.send(commands(p))
	case event.Title:
		m.root.send(wire.InfoUpdate{Title: p.Title})
	case event.Rewind:
		mark := wire.HistoryMark{Rewound: p.Turns}
		if p.Redo {
			mark = wire.HistoryMark{Restored: p.Turns}
		}
		m.root.send(wire.InfoUpdate{Mark: mark})
	}
}

func (m *Mapper) setState(state event.State) {
	before := m.state
	m.state, m.cwd = &state, cmp.Or(state.Cwd, m.cwd)
	if before == nil {
		return // the response that opened the session has said it all
	}
	if state.Mode != before.Mode {
		m.root.send(wire.ModeUpdate{ModeID: string(state.Mode)})
	}
	if options := ConfigOptions(state); !reflect.DeepEqual(options, ConfigOptions(*before)) {
		m.root.send(wire.ConfigUpdate{Options: options})
	}
}

// Modes describes a session's modes to a client that lacks config options.
func Modes(state event.State) wire.ModeState {
	modes := wire.ModeState{CurrentModeID: string(state.Mode)}
	for _, mode := range event.Modes() {
		name, description := describeMode(mode)
		modes.AvailableModes = append(modes.AvailableModes, wire.SessionMode{ID: string(mode), Name: name, Description: description})
	}
	return modes
}

func describeMode(mode event.Mode) (name, description string) {
	switch mode {
	case event.ModeAsk:
		return "Ask", "Asks before edits and commands"
	case event.ModeEdit:
		return "Accept edits", "Edits the workspace freely; asks before commands"
	case event.ModeAuto:
		return "Auto", "Edits the workspace and runs commands in a sandbox; asks for the rest"
	case event.ModePlan:
		return "Plan", "Reads only; changes nothing"
	case event.ModeFull:
		return "Full access", "Runs everything without asking, except what a rule denies"
	}
	return string(mode), ""
}

// ConfigOptions returns a session's pickers: mode, model and, if the model has
// such levels, effort. An option's id is the name of its [event.Setting].
func ConfigOptions(state event.State) []wire.ConfigOption {
	var modes []wire.ConfigChoice
	for _, mode := range Modes(state).AvailableModes {
		modes = append(modes, wire.ConfigChoice{Value: mode.ID, Name: mode.Name, Description: mode.Description})
	}
	options := []wire.ConfigOption{
		picker(event.SettingMode, "Mode", "mode", string(state.Mode), modes),
		picker(event.SettingModel, "Model", "model", state.Model, choices(state.Models, state.Model, modelName)),
	}
	if len(state.Efforts) > 0 {
		efforts := choices(state.Efforts, state.Effort, effortName)
		options = append(options, picker(event.SettingEffort, "Reasoning effort", "thought_level", state.Effort, efforts))
	}
	return options
}

func picker(id event.Setting, name, category, current string, choices []wire.ConfigChoice) wire.ConfigOption {
	return wire.ConfigOption{ID: string(id), Name: name, Category: category, Type: "select", CurrentValue: current, Options: choices}
}

// choices always includes the current value, without which a picker shows blank.
func choices(values []string, current string, name func(string) string) []wire.ConfigChoice {
	if !slices.Contains(values, current) {
		values = append([]string{current}, values...)
	}
	list := make([]wire.ConfigChoice, len(values))
	for i, value := range values {
		list[i] = wire.ConfigChoice{Value: value, Name: name(value)}
	}
	return list
}

// modelName leaves out the id of the provider at SLUICE_BASE_URL, which the user never wrote.
func modelName(choice string) string { return cmp.Or(strings.TrimPrefix(choice, "env/"), "default") }

// effortName must make sense alone, since an editor may draw only a picker's current value.
func effortName(effort string) string {
	switch effort {
	case "", "default":
		return "Default effort"
	case "none":
		return "No reasoning"
	case "xhigh":
		return "Extra high effort"
	case "max":
		return "Maximum effort"
	}
	first, size := utf8.DecodeRuneInString(effort)
	return string(unicode.ToUpper(first)) + effort[size:] + " effort"
}

func commands(list event.Commands) wire.CommandsUpdate {
	var update wire.CommandsUpdate
	for _, c := range list.Commands {
		update.Commands = append(update.Commands, wire.AvailableCommand{Name: c.Name, Description: c.Description, Input: wire.CommandInput{Hint: c.Hint}})
	}
	return update
}
