package body

import (
	"slices"
	"strconv"
	"strings"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
)

// Prepare makes the changes to an endpoint and a request that are the same in every dialect.
func Prepare(e llm.Endpoint, r llm.Request) (llm.Endpoint, llm.Request) {
	if changes.NoEffort.In(e.Changes) {
		e.Effort = ""
	}
	if changes.NoCacheHints.In(e.Changes) {
		r.CacheKey = ""
	}
	if limit, _ := strconv.Atoi(changes.LowerLimit.From(e.Changes).Value()); limit > 0 && (e.MaxOutput == 0 || limit < e.MaxOutput) {
		e.MaxOutput = limit
	}
	if changes.NoReasoning.In(e.Changes) {
		r.Messages = withoutReasoning(r.Messages, len(r.Messages))
	} else if last := changes.NoOldReasoning.From(e.Changes).Value(); last != "" {
		r.Messages = withoutReasoning(r.Messages, 1+indexOfSeal(r.Messages, last))
	}
	if changes.NoImages.In(e.Changes) {
		r.Messages = withoutImages(r.Messages)
	}
	if changes.AlternateRoles.In(e.Changes) {
		r.Messages = alternating(r.Messages)
	}
	if strings.Contains(strings.ToLower(e.Model), "kimi") {
		r.Tools = slices.Clone(r.Tools)
		for i := range r.Tools {
			r.Tools[i].Schema = withLoneRefs(r.Tools[i].Schema)
		}
	}
	return e, r
}

// indexOfSeal returns the index of the last message with reasoning whose seal has that id, or -1.
func indexOfSeal(messages []llm.Message, id string) int {
	for i, message := range slices.Backward(messages) {
		if slices.ContainsFunc(message.Blocks, func(b llm.Block) bool { return b.Kind == llm.Reasoning && changes.SealID(b.Seal) == id }) {
			return i
		}
	}
	return -1
}

// withoutReasoning returns a copy in which the first n messages have no reasoning.
func withoutReasoning(messages []llm.Message, n int) []llm.Message {
	messages = slices.Clone(messages)
	for i, message := range messages[:n] {
		messages[i].Blocks = slices.DeleteFunc(slices.Clone(message.Blocks), func(b llm.Block) bool { return b.Kind == llm.Reasoning })
	}
	return messages
}

// alternating returns a copy in which each run of the user's messages is one, and none follows
// a tool's. The images of a result are sent as the user's, so they move into the run behind it.
func alternating(messages []llm.Message) (out []llm.Message) {
	user := func(blocks []llm.Block) {
		last := len(out) - 1
		if last >= 0 && out[last].Role == llm.User {
			out[last].Blocks = slices.Concat(out[last].Blocks, blocks)
			return
		}
		if last >= 0 && out[last].Role == llm.Tool {
			out = append(out, llm.Message{Role: llm.Assistant, Blocks: []llm.Block{{Kind: llm.Text, Text: "(continuing)"}}})
		}
		out = append(out, llm.Message{Role: llm.User, Blocks: blocks})
	}
	for _, message := range messages {
		if message.Role == llm.User {
			user(message.Blocks)
			continue
		}
		message.Blocks = slices.Clone(message.Blocks)
		out = append(out, message)
		if images := ResultImages(message.Blocks); message.Role == llm.Tool && images != nil {
			for i, result := range message.Blocks {
				message.Blocks[i].Text, message.Blocks[i].Images = ResultText(result), nil
			}
			user(images)
		}
	}
	return out
}

// withoutImages returns a copy with a note in the place of each image.
func withoutImages(messages []llm.Message) []llm.Message {
	const note = "[An image was left out here, because this model takes none.]"
	messages = slices.Clone(messages)
	for i := range messages {
		blocks := slices.Clone(messages[i].Blocks)
		for j, block := range blocks {
			if block.Kind == llm.Image {
				blocks[j] = llm.Block{Kind: llm.Text, Text: note}
			} else if len(block.Images) > 0 {
				blocks[j].Text, blocks[j].Images = block.Text+"\n"+note, nil
			}
		}
		messages[i].Blocks = blocks
	}
	return messages
}
