// Package adapt picks the least change that may get a refused request through.
package adapt

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
)

// minLimit is the lowest output limit that is worth trying.
const minLimit = 1024

// Next returns the least change that may cure a refusal of r, or "" if there is none.
// The change is the first of the error's that alters the request, so adding each
// answer to the endpoint's Changes and asking again comes to an end.
func Next(d llm.Dialect, e llm.Endpoint, r llm.Request, refusal *llm.Error) changes.Change {
	if refusal.Try == "" {
		return ""
	}
	sent := d.Encode(e, r)
	for change := range changes.All(refusal.Try) {
		switch change.Name() {
		case changes.NoOldReasoning:
			change = change.To(lastSealID(r.Messages))
		case changes.LowerLimit:
			limit := int(gjson.GetBytes(sent, "[max_tokens,max_completion_tokens,max_output_tokens]|0").Int())
			stated, _ := strconv.Atoi(change.Value()) // 0 if the server named none
			lower := cmp.Or(stated, limit/2)
			if lower < minLimit || lower >= limit {
				continue
			}
			change = change.To(strconv.Itoa(lower))
		}
		changed := e
		if changed.Changes = changes.Add(e.Changes, change); !bytes.Equal(d.Encode(changed, r), sent) {
			return change
		}
	}
	return ""
}

// lastSealID names the last seal of reasoning. It returns "" if there is none.
func lastSealID(messages []llm.Message) string {
	for _, message := range slices.Backward(messages) {
		for _, block := range message.Blocks {
			if block.Kind == llm.Reasoning && block.Seal != "" {
				return changes.SealID(block.Seal)
			}
		}
	}
	return ""
}
