// Package messages speaks Anthropic's Messages API.
package messages

import (
	"context"
	"iter"
	"maps"
	"net/http"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/quirks"
	"sluice/engine/llm/internal/stream"
)

// Dialect implements [llm.Dialect].
type Dialect struct{}

// Stream implements [llm.Dialect].
func (d Dialect) Stream(ctx context.Context, e llm.Endpoint, r llm.Request) iter.Seq2[llm.Chunk, error] {
	payload, binding := encode(e, r)
	return stream.Run(ctx, e, "messages", d.Header, payload, newDecoder(binding))
}

// Header returns the headers that give the key, and a version, to the API.
// Others who speak it often know only their usual header, so they get both.
func (Dialect) Header(e llm.Endpoint) http.Header {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if e.Key != "" && !e.Bearer {
		header.Set("X-Api-Key", e.Key)
	}
	if e.Bearer || !quirks.Of(e).NoBearer {
		maps.Copy(header, stream.Bearer(e.Key))
	}
	return header
}

// The seal of reasoning is one of these prefixes, then the signature or the redacted data.
// A binding may come before it.
const (
	signed   = "signature:"
	redacted = "redacted:"
)
