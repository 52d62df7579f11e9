// Package llm is the seam between the turn loop and model providers.
//
// Each dialect beneath it turns a [Request] into a provider's request and the
// provider's reply into [Chunk]s, so that the loop cannot tell them apart.
package llm

import (
	"context"
	"iter"
	"time"

	"sluice/engine/event"
)

// A Dialect is one provider API.
type Dialect interface {
	// Encode gives a request's body. Equal arguments give equal bytes, and
	// a longer history leaves the bytes of the earlier messages as they were.
	Encode(Endpoint, Request) []byte

	// Stream sends one request, without retrying. It yields chunks up to a
	// Finish, or stops short with one error: an [*Error], or the context's.
	Stream(context.Context, Endpoint, Request) iter.Seq2[Chunk, error]
}

// An Endpoint is a model at a provider, and how to ask it.
type Endpoint struct {
	// Provider is the id in the settings.
	Provider string
	// Dialect is "chat", "responses" or "messages".
	Dialect string
	BaseURL string
	Key     string
	Model   string
	// Effort is the reasoning effort; empty leaves it to the provider.
	Effort string
	// MaxOutput limits a reply's tokens; 0 leaves it to the dialect.
	MaxOutput int
	// Silence is how long the provider may send nothing.
	Silence   time.Duration
	UserAgent string
	// Flavor names the preset whose oddities a request must allow for, such as
	// "openai" or "mistral". Empty means a server that is sent no extras.
	Flavor string
	// Changes are what this server's refusals have called for, as
	// [event.RequestBegin] stores them. Only the built-in dialects read them.
	Changes string
	// Headers are the user's own, as lines of "Name: value", and Body the user's own
	// fields, as a JSON object. Each replaces the dialect's of the same name.
	Headers, Body string
	// Bearer sends the key as a bearer token alone, whatever the dialect's habit.
	Bearer bool
	// KeySource, if set, gives the key for each request. It must be comparable.
	KeySource KeySource
}

// A KeySource gives keys that may expire.
type KeySource interface {
	// Key returns a key, and whether it was made for this call.
	Key(context.Context) (key string, fresh bool, err error)
	// Expire says that a server refused the key.
	Expire(key string)
}

// A Request is everything that a model is told.
type Request struct {
	System   string
	Tools    []event.ToolSpec
	Messages []Message
	// CacheKey is the same for every request of a conversation.
	CacheKey string
}

// A Message is one entry of the history. An Assistant message with calls is
// followed by one Tool message with their results, in the same order.
// No message is empty, and no Text block is blank.
type Message struct {
	Role   Role
	Blocks []Block
}

// A Role says who speaks, and so which blocks a message holds.
type Role string

// The roles.
const (
	User      Role = "user"      // Text, Image
	Assistant Role = "assistant" // Text, Reasoning, Call
	Tool      Role = "tool"      // Result
)

// A Block is a piece of a message.
type Block struct {
	Kind BlockKind
	// Text is the words, a call's arguments or a result's text. In a request,
	// arguments are always a JSON object.
	Text string
	// CallID pairs a Result with its Call, and is unique in a request.
	// In a reply it is whatever the provider sent, if anything.
	CallID string
	// Name is the tool's, in a Call and in its Result.
	Name    string
	IsError bool
	// Images holds an Image block's one image, or those of a Result.
	Images []event.Part
	// Seal is whatever the dialect needs to send the block back as it came, such
	// as a signature. Seals and Reasoning go only to the model that made them.
	Seal string
}

// A BlockKind says what a [Block] is.
type BlockKind uint8

// The kinds of block.
const (
	Text BlockKind = iota + 1
	Reasoning
	Call
	Result
	Image
)

// A Chunk is a piece of a reply. Every dialect keeps these rules:
//
//   - A block is a Start, non-empty Deltas, and an End whose text is the deltas
//     joined. Deltas are valid UTF-8. A block that is only a seal has no deltas.
//   - Blocks may overlap, but they end in the order in which they started.
//   - A call's End comes as soon as its arguments are known to be whole, and
//     commits it. Its arguments may be wrong, even as JSON, but never empty.
//     A call that the output limit cut off never ends.
//   - Finish is the last chunk, and is sent only on the provider's word that the
//     reply is over. A reply with no text and no call is an error, unless it is
//     a refusal or met the output limit.
type Chunk struct {
	Kind ChunkKind
	// Index says which block a Start, Delta or End belongs to. It counts Starts from 0.
	Index int
	Delta string
	// Block has its Kind and Name on a Start, and is whole on an End.
	Block *Block
	// Finish and Usage are set on a Finish; Usage is nil if the provider gave none.
	Finish event.Finish
	Usage  *event.Usage
	// Explanation is the provider's reason for a refusal, on a Finish, if it gave one.
	Explanation string
}

// A ChunkKind says what a [Chunk] is.
type ChunkKind uint8

// The kinds of chunk.
const (
	Start ChunkKind = iota + 1
	Delta
	End
	Finish
)
