package event

// RequestBegin opens one attempt at a step's model request.
type RequestBegin struct {
	Provider string `json:"provider"`
	Dialect  string `json:"dialect"`
	Model    string `json:"model"`
	Effort   string `json:"effort,omitempty"`
	// Flavor, MaxOutput and Changes are the rest of what shapes the request's bytes, but for the user's own fields.
	Flavor    string `json:"flavor,omitempty"`
	MaxOutput int    `json:"maxOutput,omitempty"`
	Changes   string `json:"changes,omitempty"`
	// Attempt counts from 1 in each step.
	Attempt int `json:"attempt"`
}

// RequestEnd closes an attempt, without waiting for its tools. A call that was
// started and not committed by now never will be.
type RequestEnd struct {
	Status Status `json:"status"`
	// Finish is set when the status is Completed.
	Finish       Finish `json:"finish,omitempty"`
	FirstTokenMs int64  `json:"firstTokenMs,omitempty"`
}

// A Status says how a request or a compaction ended.
type Status string

// The statuses.
const (
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusCancelled Status = "cancelled"
)

// A Finish is the provider's reason for ending a reply.
type Finish string

// FinishStop covers every ordinary end, with calls or without.
const (
	FinishStop      Finish = "stop"
	FinishMaxTokens Finish = "max_tokens"
	FinishRefusal   Finish = "refusal"
)

// AssistantMessage is the complete form of a segment of text or reasoning.
// It is emitted as soon as its class is known: just before a call behind it
// commits, or else when its request ends. So stored events keep the reply's order.
type AssistantMessage struct {
	MessageID string `json:"messageId"`
	Reasoning bool   `json:"reasoning,omitempty"`
	// Text may be empty if the segment is only a seal.
	Text  string `json:"text"`
	Class Class  `json:"class"`
	// Seal is the dialect's opaque state, for the model that made it.
	Seal string `json:"seal,omitempty"`
}

// A Class says what part a message plays in its turn.
type Class string

// The classes.
const (
	// Working is a message of a request that also committed a call.
	Working Class = "working"
	// Final is a message of a completed request that committed none.
	Final Class = "final"
	// Partial is what had been said when the turn was cancelled.
	Partial Class = "interrupted"
)

// AttemptFailed follows the [RequestEnd] of a failed request.
type AttemptFailed struct {
	Failure
	Attempt int `json:"attempt"`
	// Retry says whether another attempt follows, and RetryInMs after how long.
	Retry     bool  `json:"retry,omitempty"`
	RetryInMs int64 `json:"retryInMs,omitempty"`
	// Discarded is the text that had streamed and does not enter history.
	Discarded string `json:"discarded,omitempty"`
	// Window and Tokens are the sizes of the context and of the request, as an overflow revealed them.
	Window int `json:"window,omitempty"`
	Tokens int `json:"tokens,omitempty"`
	// Given is the size that the settings or the server's list gave, and Window corrects.
	Given int `json:"given,omitempty"`
	// DropImages takes the images so far out of later requests, but for the newest KeepImages.
	DropImages bool `json:"dropImages,omitempty"`
	KeepImages int  `json:"keepImages,omitempty"`
}

// Usage counts the tokens of one completed request.
type Usage struct {
	// Input includes Cached and CacheWrite, and Output includes reasoning.
	Input      int `json:"input"`
	Cached     int `json:"cached,omitempty"`
	CacheWrite int `json:"cacheWrite,omitempty"`
	Output     int `json:"output"`
	Window     int `json:"window,omitempty"`
	// Estimated is set when the provider gave no figures.
	Estimated bool `json:"estimated,omitempty"`
	// Kept is the most tokens that the server keeps, if Input shows that it dropped messages.
	Kept int `json:"kept,omitempty"`
	// Summary marks a compaction's request, which does not measure the context.
	Summary bool `json:"summary,omitempty"`
	// Cost is in US dollars. It is unknown unless Priced is set.
	Cost   float64 `json:"cost,omitempty"`
	Priced bool    `json:"priced,omitempty"`
}
