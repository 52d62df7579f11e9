package messages

import (
	"cmp"

	"github.com/valyala/fastjson"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/failure"
	"sluice/engine/llm/internal/reply"
	"sluice/engine/llm/internal/stream"
)

type decoder struct {
	out     *reply.Reply
	key     string
	binding string // begins the seal of reasoning
	// blocks holds nil for a kind that sluice does not use, such as a server's own tool.
	blocks map[int]*reply.Block
	index  int // of the last event that had one
	// usage has the API's own input count, which leaves out the cache.
	usage event.Usage
}

func newDecoder(binding string) stream.NewDecoder {
	return func(e llm.Endpoint, out *reply.Reply) stream.Decoder {
		return &decoder{out: out, key: e.Key, binding: binding, blocks: map[int]*reply.Block{}}
	}
}

func (d *decoder) Event(name string, v *fastjson.Value) {
	kind := v.GetStringBytes("type")
	if kind == nil {
		kind = []byte(name)
	}
	if index := v.Get("index"); index != nil {
		d.index = index.GetInt()
	}
	switch string(kind) {
	case "content_block_delta":
		d.delta(v.Get("delta"))
	case "content_block_start":
		d.close() // servers that give every block one index may also leave out the stop
		d.blocks[d.index] = d.open(v.Get("content_block"))
	case "content_block_stop":
		d.close()
	case "message_start":
		d.message(v.Get("message"))
	case "message_delta":
		d.count(v.Get("usage"))
		d.stop(v.Get("delta"))
	case "message_stop":
		d.out.Over = true
	case "message": // not streamed
		d.message(v)
		d.stop(v)
		d.out.Over = true
	}
}

func (d *decoder) End(bool) {}

// message reads the usage and any whole blocks of a message.
func (d *decoder) message(v *fastjson.Value) {
	d.count(v.Get("usage"))
	for _, content := range v.GetArray("content") {
		if block := d.open(content); block != nil {
			block.Close()
		}
	}
}

// open begins a block with whatever content it already has.
func (d *decoder) open(v *fastjson.Value) (block *reply.Block) {
	switch string(v.GetStringBytes("type")) {
	case "text":
		block = d.out.Open(llm.Text)
		block.Write(v.GetStringBytes("text"))
	case "thinking":
		block = d.out.Open(llm.Reasoning)
		d.sign(block, v)
		d.think(block, v)
	case "redacted_thinking":
		block = d.out.Open(llm.Reasoning)
		block.Seal = d.binding + redacted + string(v.GetStringBytes("data"))
	case "tool_use":
		block = d.out.Open(llm.Call)
		block.CallID = string(v.GetStringBytes("id"))
		if input := v.GetObject("input"); input != nil && input.Len() > 0 {
			block.Fallback = string(body.Text(v.Get("input")))
		}
		block.SetName(string(v.GetStringBytes("name")))
	}
	return block
}

func (d *decoder) close() {
	if block := d.blocks[d.index]; block != nil {
		block.Close()
	}
	delete(d.blocks, d.index)
}

func (d *decoder) delta(v *fastjson.Value) {
	switch string(v.GetStringBytes("type")) {
	case "text_delta":
		d.block(llm.Text).Write(v.GetStringBytes("text"))
	case "thinking_delta":
		d.think(d.block(llm.Reasoning), v)
	case "signature_delta":
		d.sign(d.block(llm.Reasoning), v)
	case "input_json_delta":
		if block := d.blocks[d.index]; block != nil && block.Kind() == llm.Call {
			block.Write(v.GetStringBytes("partial_json"))
		}
	}
}

// block returns the block at the event's index, which it begins if the server has not.
func (d *decoder) block(kind llm.BlockKind) *reply.Block {
	block := d.blocks[d.index]
	if block == nil || block.Kind() != kind {
		d.close()
		block = d.out.Open(kind)
		d.blocks[d.index] = block
	}
	return block
}

func (d *decoder) think(block *reply.Block, v *fastjson.Value) {
	if text := v.GetStringBytes("thinking"); len(text) > 0 {
		block.Seal = cmp.Or(block.Seal, d.binding+signed)
		block.Write(text)
	}
}

func (d *decoder) sign(block *reply.Block, v *fastjson.Value) {
	if signature := v.GetStringBytes("signature"); len(signature) > 0 {
		block.Seal = cmp.Or(block.Seal, d.binding+signed) + string(signature)
	}
}

func (d *decoder) stop(v *fastjson.Value) {
	switch string(v.GetStringBytes("stop_reason")) {
	case "":
	case "max_tokens", "length", "model_context_window_exceeded":
		d.out.Reason = event.FinishMaxTokens
	case "refusal":
		d.out.Reason = event.FinishRefusal
		details := v.Get("stop_details")
		d.out.Explanation = failure.Quote(cmp.Or(string(details.GetStringBytes("explanation")), string(details.GetStringBytes("category"))), d.key)
	default:
		d.out.Reason = event.FinishStop
	}
}

// count keeps the latest count of each kind.
func (d *decoder) count(v *fastjson.Value) {
	u := &d.usage
	u.Input = cmp.Or(v.GetInt("input_tokens"), u.Input)
	u.Cached = cmp.Or(v.GetInt("cache_read_input_tokens"), u.Cached)
	u.CacheWrite = cmp.Or(v.GetInt("cache_creation_input_tokens"), u.CacheWrite)
	u.Output = cmp.Or(v.GetInt("output_tokens"), u.Output)
	total := *u
	total.Input += u.Cached + u.CacheWrite
	d.out.Count(total)
}
