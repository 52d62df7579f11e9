package event

// Traits are what a tool says of itself, so that nothing else knows it by name.
type Traits struct {
	Effect Effect `json:"effect,omitempty"`
}

// An Effect says what a tool's calls may change outside the conversation.
type Effect string

// The effects. A tool that states none is taken to have [EffectUnrecorded].
const (
	// EffectNone changes nothing by itself.
	EffectNone Effect = "none"
	// EffectRecorded changes only the files that its result lists, which an undo restores.
	EffectRecorded Effect = "recorded"
	// EffectUnrecorded may change anything, and cannot be undone.
	EffectUnrecorded Effect = "unrecorded"
)
