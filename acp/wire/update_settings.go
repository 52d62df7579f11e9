package wire

// ModeState lists a session's modes, for clients that lack config options.
type ModeState struct {
	CurrentModeID  string        `json:"currentModeId"`
	AvailableModes []SessionMode `json:"availableModes"`
}

// A SessionMode is one entry of a [ModeState].
type SessionMode struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// A ConfigOption is a picker in the editor's panel. Its type is "select".
type ConfigOption struct {
	ID           string         `json:"id"`
	Name         string         `json:"name"`
	Category     string         `json:"category,omitempty"`
	Type         string         `json:"type"`
	CurrentValue string         `json:"currentValue"`
	Options      []ConfigChoice `json:"options"`
}

// A ConfigChoice is a value that a [ConfigOption] can take.
type ConfigChoice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// A ModeUpdate reports a change of mode.
type ModeUpdate struct{ ModeID string }

func (ModeUpdate) name() string { return "current_mode_update" }

func (u ModeUpdate) appendMembers(o object) object { return o.text("currentModeId", u.ModeID) }

// A ConfigUpdate replaces all the config options.
type ConfigUpdate struct{ Options []ConfigOption }

func (ConfigUpdate) name() string { return "config_option_update" }

func (u ConfigUpdate) appendMembers(o object) object {
	return o.value("configOptions", orEmpty(u.Options))
}
