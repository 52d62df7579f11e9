package responses

import (
	"bytes"
	"strings"

	"github.com/valyala/fastjson"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/failure"
	"sluice/engine/llm/internal/quirks"
	"sluice/engine/llm/internal/reply"
	"sluice/engine/llm/internal/stream"
)

// paragraph parts the sections of a reasoning summary.
const paragraph = "\n\n"

// A decoder reads each output item as a block. An item's content is told up to
// four times, in deltas and three kinds of closing event, and servers leave out any.
type decoder struct {
	out      *reply.Reply
	endpoint llm.Endpoint
	items    itemTable
	refused  bool
	// lateSeals holds reasoning open, and so the calls behind it, if its seal may be in the last event.
	lateSeals bool
}

func newDecoder(e llm.Endpoint, out *reply.Reply) stream.Decoder {
	e, _ = body.Prepare(e, llm.Request{})
	return &decoder{out: out, endpoint: e, items: newItemTable(out), lateSeals: quirks.Of(e).LateSeals}
}

func (d *decoder) Event(name string, v *fastjson.Value) {
	kind := v.GetStringBytes("type")
	if kind == nil {
		kind = []byte(name)
	}
	switch string(kind) {
	case "response.output_text.delta":
		d.items.of(v, llm.Text).Write(v.GetStringBytes("delta"))
	case "response.refusal.delta":
		d.refused = true
		d.items.of(v, llm.Text).Write(v.GetStringBytes("delta"))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		d.think(v)
	case "response.function_call_arguments.delta":
		d.items.of(v, llm.Call).Write(v.GetStringBytes("delta"))
	case "response.output_text.done":
		d.items.of(v, llm.Text).CatchUp(v.GetStringBytes("text"))
	case "response.function_call_arguments.done":
		if it := d.items.of(v, llm.Call); it.Text() == "" {
			d.arguments(it, v)
		}
	case "response.output_item.added":
		if item := v.Get("item"); kindOf(item) != 0 {
			d.added(d.items.add(v, kindOf(item)), item)
		}
	case "response.output_item.done":
		if item := v.Get("item"); kindOf(item) != 0 {
			d.done(d.items.of(v, kindOf(item)), item)
		}
	case "response.completed", "response.incomplete", "response.failed", "response.cancelled", "response.done":
		d.finish(v.Get("response"), strings.TrimPrefix(string(kind), "response."))
	default:
		if v.Exists("output") && v.Exists("status") { // not streamed
			d.finish(v, "completed")
		}
	}
}

func (d *decoder) End(bool) {}

func kindOf(item *fastjson.Value) llm.BlockKind {
	switch string(item.GetStringBytes("type")) {
	case "message":
		return llm.Text
	case "reasoning":
		return llm.Reasoning
	case "function_call":
		return llm.Call
	}
	return 0
}

func (d *decoder) think(v *fastjson.Value) {
	it := d.items.of(v, llm.Reasoning)
	if section := v.GetInt("summary_index"); section != it.section {
		if it.section = section; it.Text() != "" {
			it.Write([]byte(paragraph))
		}
	}
	it.Write(v.GetStringBytes("delta"))
}

func (d *decoder) added(it *item, v *fastjson.Value) {
	if it.Kind() == llm.Reasoning {
		return // its encrypted content may still be partial
	}
	it.Seal = labels(v)
	if it.Kind() == llm.Call {
		it.identify(v)
		if text := argumentsOf(v); body.IsJSON(string(text), "{") && string(text) != "{}" {
			it.Fallback = string(text)
		}
	}
}

func (d *decoder) done(it *item, v *fastjson.Value) {
	if it.done {
		return
	}
	it.done = true
	switch it.Kind() {
	case llm.Text:
		var text []byte
		for _, part := range v.GetArray("content") {
			d.refused = d.refused || len(part.GetStringBytes("refusal")) > 0
			text = append(append(text, part.GetStringBytes("text")...), part.GetStringBytes("refusal")...)
		}
		it.CatchUp(append(text, v.GetStringBytes("content")...))
		it.Seal = labels(v)
	case llm.Reasoning:
		it.CatchUp(thoughtOf(v))
		if it.Seal = sealReasoning(v); it.Seal == "" && d.lateSeals {
			it.done = false
			it.Start()
			return
		}
	case llm.Call:
		// A server may close the brackets of arguments that were cut off; those must not run.
		if it.identify(v); string(v.GetStringBytes("status")) != "incomplete" {
			d.arguments(it, v)
		}
		it.Seal = labels(v)
	}
	it.Close()
}

// arguments takes a call's arguments as the server restates them.
func (d *decoder) arguments(it *item, v *fastjson.Value) {
	whole := argumentsOf(v)
	if len(whole) == 0 || it.CatchUp(whole) {
		return
	}
	if body.IsJSON(string(whole), "{") && !body.IsJSON(it.Text(), "{") { // not just spaced differently
		d.out.Fail(failure.Temporary(llm.Malformed, "Part of a tool call's arguments was lost in the provider's stream."))
	}
}

func argumentsOf(v *fastjson.Value) []byte {
	if v.GetObject("arguments") != nil {
		return body.Text(v.Get("arguments"))
	}
	return v.GetStringBytes("arguments")
}

func thoughtOf(v *fastjson.Value) []byte {
	parts := v.GetArray("summary")
	if len(parts) == 0 {
		parts = v.GetArray("content")
	}
	texts := make([][]byte, len(parts))
	for i, part := range parts {
		texts[i] = part.GetStringBytes("text")
	}
	return bytes.Join(texts, []byte(paragraph))
}

// labels returns the seal of a message or a call.
func labels(v *fastjson.Value) string {
	seal := body.Buffer("{")
	for _, name := range []string{"id", "phase"} {
		if value := v.GetStringBytes(name); len(value) > 0 {
			seal.Next("").Quote(name).Raw(":").Quote(string(value))
		}
	}
	if len(seal) == len("{") {
		return ""
	}
	return string(*seal.Raw("}"))
}

// sealReasoning returns the item as it is to go back, or "" if it holds no
// reasoning: a server that stores nothing refuses a bare id.
func sealReasoning(v *fastjson.Value) string {
	if len(v.GetStringBytes("encrypted_content")) == 0 && len(v.GetArray("content")) == 0 {
		return ""
	}
	seal := body.Buffer(reasoningItem)
	for _, name := range []string{"id", "summary", "content", "encrypted_content"} {
		if value := v.Get(name); value != nil && value.Type() != fastjson.TypeNull {
			seal.Next("").Quote(name).Raw(":").Value(value)
		} else if name == "summary" {
			seal.Next(`"summary":[]`)
		}
	}
	return string(*seal.Raw("}"))
}

// finish reads the response as it ended. Its own status counts, unless its event's is worse.
func (d *decoder) finish(response *fastjson.Value, status string) {
	if own := response.GetStringBytes("status"); len(own) > 0 && (status == "completed" || status == "done") {
		status = string(own)
	}
	if status == "failed" || status == "cancelled" {
		report := []byte("the response " + status)
		if response.GetObject("error") != nil {
			report = body.Text(response.Get("error"))
		}
		d.out.Fail(failure.InStream(report, d.endpoint.Key))
		return
	}
	d.lateSeals = false
	d.items.match(response.GetArray("output"), d.done)
	usage := response.Get("usage")
	output := usage.GetInt("output_tokens")
	d.out.Count(event.Usage{
		Input:      usage.GetInt("input_tokens"),
		Cached:     usage.GetInt("input_tokens_details", "cached_tokens"),
		CacheWrite: usage.GetInt("input_tokens_details", "cache_write_tokens"),
		Output:     output,
	})
	d.out.Over = true
	switch {
	case d.refused, string(response.GetStringBytes("incomplete_details", "reason")) == "content_filter":
		d.out.Reason = event.FinishRefusal
	// llama.cpp says "completed" at the output limit too.
	case status == "incomplete", d.out.EndsInOpenCall(), d.endpoint.MaxOutput > 0 && output == outputLimit(d.endpoint):
		d.out.Reason = event.FinishMaxTokens
	default:
		d.out.Reason = event.FinishStop
	}
}
