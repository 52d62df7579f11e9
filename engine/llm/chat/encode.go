package chat

import (
	"cmp"
	"slices"
	"strings"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/quirks"
)

// Encode implements [llm.Dialect].
func (Dialect) Encode(e llm.Endpoint, r llm.Request) []byte {
	e, r = body.Prepare(e, r)
	w := encoder{Buffer: body.For(r), Endpoint: e, server: quirks.Of(e), family: strings.ToLower(e.Model)}
	w.Raw(`{"model":`).Quote(e.Model).Raw(`,"stream":true`)
	w.options(r)
	w.effort()
	w.Tools(r.Tools, `{"type":"function","function":{`, "parameters", `}}`)
	w.Raw(`,"messages":[`)
	if r.System != "" {
		w.Raw(`{"role":"system","content":`).Quote(r.System).Raw(`}`)
	}
	body.Walk(r.Messages, w.user, w.assistant, w.results)
	return body.Merge(*w.Raw(`]}`), e.Body)
}

type encoder struct {
	body.Buffer
	llm.Endpoint
	server      quirks.Server
	family      string // the model's name in lower case: some rules follow a model to any server
	afterResult bool   // the last message written is a tool's
}

func (w *encoder) options(r llm.Request) {
	if !w.server.NoStreamOptions && !changes.NoStreamOptions.In(w.Changes) {
		w.Raw(`,"stream_options":{"include_usage":true}`)
	}
	if limit := cmp.Or(w.MaxOutput, w.server.OutputLimit); limit > 0 {
		field := "max_tokens"
		if w.server.CompletionTokens != changes.OtherLimitField.In(w.Changes) {
			field = "max_completion_tokens"
		}
		w.Next("").Quote(field).Raw(`:`).Int(limit)
	}
	if w.server.CacheKey && r.CacheKey != "" {
		w.Raw(`,"prompt_cache_key":`).Quote(body.ID(r.CacheKey, 64))
	}
	if models := w.server.CacheControlFor; models != "" && strings.Contains(w.family, models) && !changes.NoCacheHints.In(w.Changes) {
		w.Raw(`,"cache_control":{"type":"ephemeral"}`)
	}
	if w.server.ToolStream && len(r.Tools) > 0 && !changes.NoToolStream.In(w.Changes) {
		w.Raw(`,"tool_stream":true`)
	}
}

func (w *encoder) effort() {
	if w.Effort == "" {
		if w.server.Summary != "" && !changes.NoSummary.In(w.Changes) {
			w.Next(w.server.Summary)
		}
		return
	}
	form := cmp.Or(w.server.Effort, `"reasoning_effort":$`)
	if w.Effort == "none" {
		form = cmp.Or(w.server.NoEffort, form)
	}
	w.Next(strings.ReplaceAll(form, "$", string(*new(body.Buffer).Quote(w.Effort))))
}

// mistral reports whether Mistral's rules hold, as they do for Devstral and its kin anywhere.
func (w *encoder) mistral() bool {
	return w.server.Mistral || strings.Contains(w.family, "stral")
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
	if len(body.TrimReasoning(blocks)) == 0 {
		return
	}
	w.afterResult = false
	text, thought := join(blocks, llm.Text, ""), join(blocks, llm.Reasoning, "")
	calls := slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.Call })
	form := reasoningForm(blocks)

	w.Next(`{"role":"assistant","content":`)
	switch {
	case thought != "" && form == inTags:
		w.Quote(openTag, thought, closeTag, "\n\n", text)
	case thought != "" && form == inParts:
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
	switch required := calls && w.server.EmptyReasoning != ""; {
	case required && thought == "":
		w.Raw(`,"reasoning_content":`).Raw(w.server.EmptyReasoning)
	case required:
		w.Raw(`,"reasoning_content":`).Quote(thought)
	case thought != "" && (form == inContentField || form == inPlainField):
		w.Next("").Quote(cmp.Or(w.server.ReasoningField, form)).Raw(`:`).Quote(thought)
	}
	if details := sealedDetails(blocks); details != "" {
		w.Raw(`,"reasoning_details":`).Raw(details)
	}
	if calls {
		w.calls(blocks)
	}
	w.Raw(`}`)
}

// reasoningForm returns the seal that says how a message's reasoning goes back, if it has one.
func reasoningForm(blocks []llm.Block) string {
	for _, block := range blocks {
		if block.Kind == llm.Reasoning && block.Seal != "" {
			return block.Seal
		}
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
			Quote(body.CallName(w.server, call.Name)).Raw(`,"arguments":`).Quote(call.Text).Raw(`}`)
		switch {
		case body.IsJSON(call.Seal, "{"):
			w.Raw(`,"extra_content":`).Raw(call.Seal)
		case first && w.server.UnsignedCall != "":
			w.Raw(`,"extra_content":`).Raw(w.server.UnsignedCall)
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
