package chat

import (
	"bytes"
	"cmp"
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

// A decoder finds the blocks in a stream that marks none: a block is over when
// something of another kind comes.
type decoder struct {
	out     *reply.Reply
	key     string
	current *reply.Block // the block that began last
	calls   callTable
	tags    splitter
	details details // those not yet in a seal
	summary bool    // Gemini's summary of its reasoning has begun, and its closing tag is yet to come
	refused bool
	priced  bool // the server reports costs
	deltas  bool // something has been streamed
}

func newDecoder(e llm.Endpoint, out *reply.Reply) stream.Decoder {
	return &decoder{out: out, key: e.Key, priced: quirks.Of(e).ReportsCost}
}

func (d *decoder) Event(_ string, v *fastjson.Value) {
	if usage := v.Get("usage"); usage != nil {
		d.usage(usage)
	} else if usage = v.Get("x_groq", "usage"); usage != nil {
		d.usage(usage)
	}
	choices := v.GetArray("choices")
	if len(choices) == 0 {
		return
	}
	choice := choices[0]
	if choice.GetObject("error") != nil {
		d.out.Fail(failure.InStream(body.Text(choice.Get("error")), d.key))
		return
	}
	d.usage(choice.Get("usage")) // Moonshot's place for it
	if delta := choice.Get("delta"); delta != nil && delta.Type() == fastjson.TypeObject {
		d.deltas = true
		d.delta(delta)
	} else if message := choice.Get("message"); message != nil && !d.deltas {
		d.calls.whole = true
		d.delta(message)
	}
	if reason := choice.GetStringBytes("finish_reason"); len(reason) > 0 {
		d.stop(strings.ToLower(string(reason)))
	}
}

func (d *decoder) End(done bool) {
	d.write(d.tags.flush())
	if d.out.Over = done; !done && d.out.Reason == "" {
		return // cut short, so nothing more is committed
	}
	d.endBlock()
	if d.refused {
		d.out.Reason = event.FinishRefusal
	}
}

func (d *decoder) delta(delta *fastjson.Value) {
	content := delta.Get("content")
	if text := content.GetStringBytes(); text != nil && delta.GetObject().Len() == 1 {
		d.content(text) // most deltas are just this, and are spared the search for the rest
		return
	}
	if calls := delta.GetArray("tool_calls"); len(calls) == 1 && delta.GetObject().Len() == 1 {
		d.call(calls[0], calls[0].Get("function")) // or, in a long write, just this
		return
	}
	d.reasoning(delta)
	if delta.GetBool("extra_content", "google", "thought") {
		d.summarise(content.GetStringBytes())
	} else {
		d.content(content.GetStringBytes())
	}
	for _, part := range content.GetArray() {
		d.part(part)
	}
	if refusal := delta.GetStringBytes("refusal"); len(refusal) > 0 {
		d.refused = true
		d.say(refusal)
	}
	for _, call := range delta.GetArray("tool_calls") {
		d.call(call, call.Get("function"))
	}
	if function := delta.Get("function_call"); function != nil && delta.GetArray("tool_calls") == nil {
		d.call(nil, function) // the API's first form
	}
}

// reasoning reads the first of the fields that has text: several may hold the same.
func (d *decoder) reasoning(delta *fastjson.Value) {
	var detailed []byte
	for _, fragment := range delta.GetArray("reasoning_details") {
		detailed = append(detailed, d.details.add(fragment)...)
	}
	for _, field := range [...]string{inContentField, inPlainField, "reasoning_text"} {
		if text := delta.GetStringBytes(field); len(text) > 0 {
			d.think(text, field)
			return
		}
	}
	d.think(detailed, "")
}

// part reads an element of content that came as an array, as Mistral's does.
func (d *decoder) part(part *fastjson.Value) {
	d.content(part.GetStringBytes("text"))
	d.think(part.GetStringBytes("thinking"), inParts)
	for _, inner := range part.GetArray("thinking") {
		d.think(inner.GetStringBytes("text"), inParts)
	}
}

// summarise reads content that Gemini marks as reasoning, which it also puts in tags. It never goes back.
func (d *decoder) summarise(content []byte) {
	thought, text, closed := bytes.Cut(bytes.TrimPrefix(content, []byte("<thought>")), []byte("</thought>"))
	d.think(thought, "")
	d.summary = !closed
	d.content(text)
}

func (d *decoder) content(text []byte) {
	if d.summary && len(text) > 0 {
		text, d.summary = bytes.TrimPrefix(text, []byte("</thought>")), false
	}
	if len(text) > 0 {
		d.write(d.tags.split(text))
	}
}

func (d *decoder) write(thought, text []byte) {
	d.think(thought, inTags)
	d.say(text)
}

func (d *decoder) think(text []byte, form string) {
	if len(text) > 0 {
		d.enter(llm.Reasoning).Seal = form
		d.current.Write(text)
	}
}

func (d *decoder) say(text []byte) {
	// White space that strays among calls does not mean that the reply has gone on.
	if len(text) > 0 && (!d.in(llm.Call) || len(bytes.TrimSpace(text)) > 0) {
		d.enter(llm.Text).Write(text)
	}
}

func (d *decoder) in(kind llm.BlockKind) bool { return d.current != nil && d.current.Kind() == kind }

// enter returns the current block, after beginning another if it is not of this kind.
func (d *decoder) enter(kind llm.BlockKind) *reply.Block {
	if !d.in(kind) {
		d.begin(kind)
	}
	return d.current
}

func (d *decoder) begin(kind llm.BlockKind) {
	if kind == llm.Reasoning {
		d.closeCurrent() // the details so far belong to the new block
	} else {
		d.endBlock()
	}
	d.current = d.out.Open(kind)
}

// endBlock closes the current block and seals the details so far, in a block of their own if need be.
func (d *decoder) endBlock() {
	if len(d.details) > 0 {
		d.enter(llm.Reasoning).Seal = d.details.json()
		d.details = nil
	}
	d.closeCurrent()
}

// closeCurrent leaves open a call that is not whole: calls may be interleaved.
func (d *decoder) closeCurrent() {
	if d.current != nil && (!d.in(llm.Call) || d.current.Whole()) {
		d.current.Close()
	}
}

// stop takes a finish reason. Usage may follow, and from some servers more calls.
func (d *decoder) stop(reason string) {
	switch reason {
	case "null":
		return
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		d.out.Reason = event.FinishMaxTokens
	case "content_filter", "refusal", "safety", "sensitive", "recitation", "prohibited_content":
		d.out.Reason = event.FinishRefusal
	case "error", "abort", "network_error", "insufficient_system_resource":
		d.out.Fail(failure.Temporary(llm.Overloaded, "The provider broke the reply off: "+reason+"."))
	default:
		if strings.Contains(reason, "malformed_function_call") {
			d.out.Fail(failure.Temporary(llm.Malformed, "The model wrote a tool call that the provider could not read."))
		}
		d.out.Reason = cmp.Or(d.out.Reason, event.FinishStop)
	}
	if d.in(llm.Call) {
		d.endBlock()
	}
}

// usage keeps the latest count of each kind.
func (d *decoder) usage(v *fastjson.Value) {
	if v.GetObject() == nil {
		return
	}
	u := *cmp.Or(d.out.Usage, &event.Usage{})
	u.Input = cmp.Or(v.GetInt("prompt_tokens"), u.Input)
	// xAI counts reasoning only in the total.
	u.Output = cmp.Or(max(v.GetInt("completion_tokens"), v.GetInt("total_tokens")-u.Input), u.Output)
	u.Cached = cmp.Or(v.GetInt("prompt_tokens_details", "cached_tokens"), v.GetInt("prompt_cache_hit_tokens"), v.GetInt("cached_tokens"), u.Cached)
	u.CacheWrite = cmp.Or(v.GetInt("prompt_tokens_details", "cache_write_tokens"), v.GetInt("cache_creation_input_tokens"), u.CacheWrite)
	if cost := v.Get("cost"); d.priced && cost != nil && cost.Type() == fastjson.TypeNumber {
		dollars := cost.GetFloat64()
		if v.GetBool("is_byok") { // with the user's own key upstream, the cost is only the router's fee
			dollars += v.GetFloat64("cost_details", "upstream_inference_cost")
		}
		if dollars >= 0 && dollars < 1e9 {
			u.Cost, u.Priced = dollars, true
		}
	}
	d.out.Count(u)
}
