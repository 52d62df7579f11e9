package chat

import (
	"cmp"
	"slices"
	"strings"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
)

// Encode implements [llm.Dialect]. Strict servers refuse fields that they do not
// know, so extras go only to the flavors that take them.
func (Dialect) Encode(e llm.Endpoint, r llm.Request) []byte {
	w := encoder{Buffer: body.For(r), Endpoint: e, family: strings.ToLower(e.Model)}
	w.Raw(`{"model":`).Quote(e.Model).Raw(`,"stream":true`)
	w.options(r.CacheKey)
	w.effort()
	if len(r.Tools) > 0 {
		w.Raw(`,"tools":[`)
		for _, tool := range r.Tools {
			w.Next(`{"type":"function","function":{"name":`).Quote(tool.Name).
				Raw(`,"description":`).Quote(tool.Description).Raw(`,"parameters":`).Schema(tool.Schema).Raw(`}}`)
		}
		w.Raw(`]`)
	}
	w.Raw(`,"messages":[`)
	if r.System != "" {
		w.Raw(`{"role":"system","content":`).Quote(r.System).Raw(`}`)
	}
	for _, message := range r.Messages {
		switch message.Role {
		case llm.User:
			w.user(message.Blocks)
		case llm.Assistant:
			w.assistant(message.Blocks)
		case llm.Tool:
			w.results(message.Blocks)
		}
	}
	return *w.Raw(`]}`)
}

type encoder struct {
	body.Buffer
	llm.Endpoint
	family      string // the model's name in lower case: some rules follow a model to any server
	afterResult bool   // the last message written is a tool's
}

func (w *encoder) options(cacheKey string) {
	openAI := w.Flavor == "openai" || w.Flavor == "azure"
	if w.Flavor != "mistral" {
		w.Raw(`,"stream_options":{"include_usage":true}`)
	}
	switch {
	case w.MaxOutput > 0 && openAI:
		w.Raw(`,"max_completion_tokens":`).Int(w.MaxOutput)
	case w.MaxOutput > 0:
		w.Raw(`,"max_tokens":`).Int(w.MaxOutput)
	}
	switch {
	case openAI && cacheKey != "":
		w.Raw(`,"prompt_cache_key":`).Quote(body.ID(cacheKey, 64))
	case w.Flavor == "openrouter" && strings.Contains(w.family, "anthropic/"):
		w.Raw(`,"cache_control":{"type":"ephemeral"}`)
	}
}

func (w *encoder) effort() {
	off := w.Effort == "none"
	switch {
	case w.Effort == "":
	case w.Flavor == "openrouter":
		w.Raw(`,"reasoning":{"effort":`).Quote(w.Effort).Raw(`}`)
	case w.Flavor == "alibaba" && off:
		w.Raw(`,"enable_thinking":false`)
	case w.Flavor == "alibaba":
		w.Raw(`,"enable_thinking":true`)
	case off && (w.Flavor == "deepseek" || w.Flavor == "zai" || w.Flavor == "moonshot"):
		w.Raw(`,"thinking":{"type":"disabled"}`)
	case w.Flavor == "zai" || w.Flavor == "moonshot":
		w.Raw(`,"thinking":{"type":"enabled"}`)
	default:
		w.Raw(`,"reasoning_effort":`).Quote(w.Effort)
	}
}

// mistral reports whether Mistral's rules hold, as they do for Devstral and its kin anywhere.
func (w *encoder) mistral() bool {
	return w.Flavor == "mistral" || strings.Contains(w.family, "stral")
}

func (w *encoder) callID(id string) string {
	switch {
	case w.mistral():
		if len(id) == 9 && body.ID(id, 9) == id && !strings.ContainsAny(id, "_-") {
			return id
		}
		return body.Digest(id, 9)
	case strings.Contains(w.family, "kimi") && strings.HasPrefix(id, "functions."):
		return id // the model reads its own ids, and errs if they change
	case strings.Contains(w.family, "gemini"):
		return body.ID(id, 1<<16) // gateways tie signatures to them
	}
	return body.ID(id, 40)
}

func (w *encoder) user(blocks []llm.Block) {
	if w.afterResult && w.mistral() { // it refuses a user's message right after a tool's
		w.Next(`{"role":"assistant","content":"(continuing)"}`)
	}
	w.afterResult = false
	w.Next(`{"role":"user","content":`)
	if !slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.Image }) {
		w.Quote(join(blocks, llm.Text, "\n\n")).Raw(`}`) // some servers take only a string
		return
	}
	w.Raw(`[`)
	for _, block := range blocks {
		if block.Kind == llm.Text {
			w.Next(`{"type":"text","text":`).Quote(block.Text).Raw(`}`)
		}
		for _, image := range block.Images {
			w.Next(`{"type":"image_url","image_url":{"url":`).DataURL(image).Raw(`}}`)
		}
	}
	w.Raw(`]}`)
}

func (w *encoder) results(blocks []llm.Block) {
	for _, result := range blocks {
		w.Next(`{"role":"tool","tool_call_id":`).Quote(w.callID(result.CallID)).
			Raw(`,"content":`).Quote(body.ResultText(result)).Raw(`}`)
	}
	w.afterResult = true
	if images := body.ResultImages(blocks); images != nil {
		w.user(images)
	}
}

func (w *encoder) assistant(blocks []llm.Block) {
	if len(body.WithoutLastThoughts(blocks)) == 0 {
		return
	}
	w.afterResult = false
	text, thought := join(blocks, llm.Text, ""), join(blocks, llm.Reasoning, "")
	calls := slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.Call })
	way := w.wayBack(blocks)

	w.Next(`{"role":"assistant","content":`)
	switch {
	case thought != "" && way == inTags:
		w.Quote(openTag, thought, closeTag, "\n\n", text)
	case thought != "" && way == inParts:
		w.Raw(`[{"type":"thinking","thinking":[{"type":"text","text":`).Quote(thought).Raw(`}]}`)
		if text != "" {
			w.Next(`{"type":"text","text":`).Quote(text).Raw(`}`)
		}
		w.Raw(`]`)
	case text == "":
		w.Raw(`null`)
	default:
		w.Quote(text)
	}
	// These two want the field beside every call, even one that another model made.
	switch {
	case calls && w.Flavor == "deepseek":
		w.Raw(`,"reasoning_content":`).Quote(thought)
	case calls && w.Flavor == "moonshot":
		w.Raw(`,"reasoning_content":`).Quote(cmp.Or(thought, " "))
	case thought != "" && (way == inContentField || way == inPlainField):
		w.Raw(`,`).Quote(way).Raw(`:`).Quote(thought)
	}
	if details := sealedDetails(blocks); details != "" {
		w.Raw(`,"reasoning_details":`).Raw(details)
	}
	if calls {
		w.calls(blocks)
	}
	w.Raw(`}`)
}

// wayBack returns the seal that says how a message's reasoning goes back, if it has one.
func (w *encoder) wayBack(blocks []llm.Block) string {
	for _, block := range blocks {
		if block.Kind != llm.Reasoning || block.Seal == "" {
			continue
		}
		if block.Seal == inContentField && (w.Flavor == "groq" || w.Flavor == "cerebras") {
			return inPlainField
		}
		return block.Seal
	}
	return ""
}

func (w *encoder) calls(blocks []llm.Block) {
	w.Raw(`,"tool_calls":[`)
	first := true
	for _, call := range blocks {
		if call.Kind != llm.Call {
			continue
		}
		w.Next(`{"id":`).Quote(w.callID(call.CallID)).Raw(`,"type":"function","function":{"name":`).
			Quote(body.CallName(w.Endpoint, call.Name)).Raw(`,"arguments":`).Quote(call.Text).Raw(`}`)
		switch {
		case body.IsJSON(call.Seal, "{"):
			w.Raw(`,"extra_content":`).Raw(call.Seal)
		case first && w.Flavor == "gemini": // its word for a call that it did not sign
			w.Raw(`,"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
		w.Raw(`}`)
		first = false
	}
	w.Raw(`]`)
}

// join returns the text of the blocks of one kind.
func join(blocks []llm.Block, kind llm.BlockKind, separator string) string {
	texts := make([]string, 0, 8)
	for _, block := range blocks {
		if block.Kind == kind {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, separator)
}
