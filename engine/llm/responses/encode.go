package responses

import (
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/quirks"
)

// maxID is the longest call id or cache key that OpenAI takes.
const maxID = 64

// Encode implements [llm.Dialect].
func (Dialect) Encode(e llm.Endpoint, r llm.Request) []byte {
	e, r = body.Prepare(e, r)
	w := encoder{Buffer: body.For(r), Endpoint: e, server: quirks.Of(e)}
	w.Raw(`{"model":`).Quote(e.Model).Raw(`,"stream":true,"store":false`)
	w.reasoningOptions()
	if e.MaxOutput > 0 {
		w.Raw(`,"max_output_tokens":`).Int(outputLimit(e))
	}
	if r.CacheKey != "" {
		w.Raw(`,"prompt_cache_key":`).Quote(body.ID(r.CacheKey, maxID))
	}
	w.Tools(r.Tools, `{"type":"function"`, "parameters", `,"strict":false}`)
	if r.System != "" {
		w.Raw(`,"instructions":`).Quote(r.System)
	}
	w.Raw(`,"input":[`)
	body.Walk(r.Messages, w.user, w.assistant, w.results)
	return body.Merge(*w.Raw(`]}`), e.Body)
}

// outputLimit returns the limit that is sent. OpenAI refuses one below 16.
func outputLimit(e llm.Endpoint) int { return max(e.MaxOutput, 16) }

type encoder struct {
	body.Buffer
	llm.Endpoint
	server quirks.Server
}

// reasoningOptions asks for reasoning that can be shown and sent back. OpenAI's
// models that do not reason refuse to be asked, and are known only by their names.
func (w *encoder) reasoningOptions() {
	named := func(prefix string) bool { return strings.HasPrefix(w.Model, prefix) }
	plain := named("gpt-3") || named("gpt-4") || named("chatgpt-") || named("gpt-") && strings.Contains(w.Model, "-chat")
	if !plain && !changes.NoInclude.In(w.Changes) {
		w.Raw(`,"include":["reasoning.encrypted_content"]`)
	}
	summary := w.Effort != "none" && !changes.NoSummary.In(w.Changes)
	switch {
	case w.Effort != "" && !summary:
		w.Raw(`,"reasoning":{"effort":`).Quote(w.Effort).Raw(`}`)
	case w.Effort != "":
		w.Raw(`,"reasoning":{"effort":`).Quote(w.Effort).Raw(`,"summary":"auto"}`)
	case summary && !plain && (named("gpt-") && !named("gpt-oss") || named("o3") || named("o4")):
		w.Raw(`,"reasoning":{"summary":"auto"}`)
	}
}

func (w *encoder) user(blocks []llm.Block) {
	w.Next(`{"type":"message","role":"user","content":[`)
	for _, block := range blocks {
		if block.Kind == llm.Text {
			w.Next(`{"type":"input_text","text":`).Quote(block.Text).Raw(`}`)
		}
		for _, image := range block.Images {
			w.Next(`{"type":"input_image","image_url":`).DataURL(image).Raw(`,"detail":"auto"}`)
		}
	}
	w.Raw(`]}`)
}

func (w *encoder) results(blocks []llm.Block) {
	for _, result := range blocks {
		w.Next(`{"type":"function_call_output","call_id":`).Quote(body.ID(result.CallID, maxID)).
			Raw(`,"output":`).Quote(body.ResultText(result)).Raw(`}`)
	}
	if images := body.ResultImages(blocks); images != nil { // few servers take them in an output
		w.user(images)
	}
}

// assistant writes an item for each block. OpenAI refuses an item that has its
// id but not the reasoning that led to it, so ids go only behind reasoning.
func (w *encoder) assistant(blocks []llm.Block) {
	reasoned := false
	for _, block := range body.TrimReasoning(blocks) {
		if block.Kind == llm.Reasoning {
			if reasoned = body.IsJSON(block.Seal, reasoningItem); reasoned {
				w.Next(block.Seal)
			}
			continue
		}
		var id, phase string
		if body.IsJSON(block.Seal, "{") {
			phase = gjson.Get(block.Seal, "phase").Str
			if reasoned {
				id = gjson.Get(block.Seal, "id").Str
			}
		}
		if block.Kind == llm.Call {
			w.Next(`{"type":"function_call","call_id":`).Quote(body.ID(block.CallID, maxID)).
				Raw(`,"name":`).Quote(body.CallName(w.server, block.Name)).Raw(`,"arguments":`).Quote(block.Text)
		} else {
			w.text(block.Text, id != "")
		}
		if id != "" {
			w.Raw(`,"id":`).Quote(id)
		}
		if phase != "" {
			w.Raw(`,"phase":`).Quote(phase)
		}
		w.Raw(`}`)
	}
}

// text begins a message: in the form of an output item, which needs an id, or else of an input.
func (w *encoder) text(text string, asOutput bool) {
	w.Next(`{"type":"message","role":"assistant","content":`)
	if asOutput {
		w.Raw(`[{"type":"output_text","text":`).Quote(text).Raw(`,"annotations":[]}],"status":"completed"`)
	} else {
		w.Quote(text)
	}
}
