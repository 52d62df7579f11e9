package dialects

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
)

// minLimit is the lowest output limit that is worth trying.
const minLimit = 1024

// Adapt returns the least change that may cure a refusal of r, or "" if there is none.
// The change is the first of the error's that alters the request, so adding each
// answer to the endpoint's Changes and asking again comes to an end.
func Adapt(d llm.Dialect, e llm.Endpoint, r llm.Request, refusal *llm.Error) llm.Change {
	if refusal.Try == "" {
		return ""
	}
	sent := d.Encode(e, r)
	for change := range refusal.Try.All() {
		switch change.Name() {
		case llm.NoOldReasoning:
			change = change.To(body.LastSeal(r.Messages))
		case llm.LowerLimit:
			limit := int(gjson.GetBytes(sent, "[max_tokens,max_completion_tokens,max_output_tokens]|0").Int())
			stated, _ := strconv.Atoi(change.Value()) // 0 if the server named none
			lower := cmp.Or(stated, limit/2)
			if lower < minLimit || lower >= limit {
				continue
			}
			change = change.To(strconv.Itoa(lower))
		}
		changed := e
		if changed.Changes = e.Changes.With(change); !bytes.Equal(d.Encode(changed, r), sent) {
			return change
		}
	}
	return ""
}
