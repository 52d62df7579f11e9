// Package chat speaks OpenAI's Chat Completions API, which most providers and
// local servers imitate, each in its own way.
package chat

import (
	"context"
	"iter"
	"net/http"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/quirks"
	"sluice/engine/llm/internal/stream"
)

// Dialect implements [llm.Dialect].
type Dialect struct{}

// Stream implements [llm.Dialect].
func (d Dialect) Stream(ctx context.Context, e llm.Endpoint, r llm.Request) iter.Seq2[llm.Chunk, error] {
	if name := quirks.Of(e).SessionHeader; name != "" && r.CacheKey != "" {
		e.Headers = name + ": " + body.ID(r.CacheKey, 64) + "\n" + e.Headers
	}
	return stream.Run(ctx, e, "chat/completions", d.Header, d.Encode(e, r), newDecoder)
}

// Header returns the headers that give the key to the API.
func (Dialect) Header(e llm.Endpoint) http.Header { return stream.Bearer(e.Key) }

// Reasoning goes back the way it came, so its seal names that way: one of these,
// or else it is the JSON array of reasoning_details. A call's seal is its extra_content.
const (
	inContentField = "reasoning_content"
	inPlainField   = "reasoning"
	inTags         = "<think>"
	inParts        = "thinking"
)
