package messages

import (
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/quirks"
)

const (
	cacheMarker = `,"cache_control":{"type":"ephemeral"}`
	maxID       = 64
)

// Encode implements [llm.Dialect].
//
// Three blocks are marked for the cache: the system prompt, which subagents and
// later sessions share; the last block; and the last block of the request
// before, since Anthropic looks only a few blocks back from a marker.
func (Dialect) Encode(e llm.Endpoint, r llm.Request) []byte {
	payload, _ := encode(e, r)
	return payload
}

// encode also returns the binding of the thinking that will answer the request.
func encode(e llm.Endpoint, r llm.Request) (payload []byte, binding string) {
	e, r = body.Prepare(e, r)
	w := encoder{Buffer: body.For(r), Endpoint: e, server: quirks.Of(e), binds: thinksUnasked(e)}
	w.Raw(`{"model":`).Quote(e.Model).Raw(`,"stream":true,"max_tokens":`).Int(outputLimit(e))
	w.thinkingOptions(r.Messages)
	w.prefix.end = len(w.Buffer)
	w.Tools(r.Tools, `{`, "input_schema", `}`)
	if strings.TrimSpace(r.System) != "" {
		w.Raw(`,"system":[{"type":"text","text":`).Quote(r.System)
		w.markForCache()
		w.Raw(`}]`)
	}
	w.Raw(`,"messages":[`)
	last := lastIndex(r.Messages, llm.User, llm.Tool)
	previous := lastIndex(r.Messages[:lastIndex(r.Messages, llm.Assistant)+1], llm.User, llm.Tool)
	for i, message := range r.Messages {
		cached := i == last || i == previous
		// Servers that imitate the API drop a result's images without a word.
		if message.Role == llm.Tool && !isClaude(e) {
			if images := body.ResultImages(message.Blocks); images != nil {
				w.message(message, false)
				message = llm.Message{Role: llm.User, Blocks: images}
			}
		}
		w.message(message, cached)
	}
	binding = w.binding()
	return body.Merge(*w.Raw(`]}`), e.Body), binding
}

// markForCache adds a member to the block that is being written.
func (w *encoder) markForCache() {
	if !changes.NoCacheHints.In(w.Changes) {
		w.sum()
		w.prefix.end = len(*w.Raw(cacheMarker))
	}
}

// lastIndex returns the index of the last message in one of the roles, or -1.
func lastIndex(messages []llm.Message, roles ...llm.Role) int {
	for i, message := range slices.Backward(messages) {
		if slices.Contains(roles, message.Role) {
			return i
		}
	}
	return -1
}

type encoder struct {
	body.Buffer
	llm.Endpoint
	server quirks.Server
	binds  bool
	prefix checksum
}

// message writes one message. The API itself joins neighbours of one role.
func (w *encoder) message(message llm.Message, cached bool) {
	blocks := body.TrimReasoning(w.unbind(message.Blocks))
	if len(blocks) == 0 {
		return
	}
	if message.Role == llm.Assistant {
		w.Next(`{"role":"assistant","content":[`)
	} else {
		w.Next(`{"role":"user","content":[`)
	}
	for _, block := range blocks {
		w.block(block)
	}
	if cached {
		w.Buffer = w.Buffer[:len(w.Buffer)-len(`}`)]
		w.markForCache()
		w.Raw(`}`)
	}
	w.Raw(`]}`)
}

func (w *encoder) block(block llm.Block) {
	switch block.Kind {
	case llm.Text:
		w.text(block.Text)
	case llm.Image:
		w.images(block.Images)
	case llm.Reasoning:
		w.reasoning(block)
	case llm.Call:
		w.Next(`{"type":"tool_use","id":`).Quote(body.ID(block.CallID, maxID)).
			Raw(`,"name":`).Quote(body.CallName(w.server, block.Name)).Raw(`,"input":`).Raw(block.Text).Raw(`}`)
	case llm.Result:
		w.result(block)
	}
}

func (w *encoder) text(text string) { w.Next(`{"type":"text","text":`).Quote(text).Raw(`}`) }

func (w *encoder) images(images []event.Part) {
	for _, image := range images {
		w.Next(`{"type":"image","source":{"type":"base64","media_type":`).Quote(image.MIME).Raw(`,"data":`).Quote(image.Data).Raw(`}}`)
	}
}

func (w *encoder) reasoning(block llm.Block) {
	if !w.sendsBack(block) {
		return
	}
	if data, ok := strings.CutPrefix(block.Seal, redacted); ok {
		w.Next(`{"type":"redacted_thinking","data":`).Quote(data).Raw(`}`)
		return
	}
	w.Next(`{"type":"thinking","thinking":`).Quote(block.Text).Raw(`,"signature":`).Quote(block.Seal[len(signed):]).Raw(`}`)
}

// sendsBack reports whether block is reasoning that the server will take.
// Servers that sign nothing take it unsigned; Claude does not.
func (w *encoder) sendsBack(block llm.Block) bool {
	sealed := strings.HasPrefix(block.Seal, signed) || strings.HasPrefix(block.Seal, redacted)
	return block.Kind == llm.Reasoning && sealed && (block.Seal != signed || !isClaude(w.Endpoint))
}

func (w *encoder) result(block llm.Block) {
	w.Next(`{"type":"tool_result","tool_use_id":`).Quote(body.ID(block.CallID, maxID))
	if block.IsError {
		w.Raw(`,"is_error":true`)
	}
	if len(block.Images) == 0 || !isClaude(w.Endpoint) {
		w.Raw(`,"content":`).Quote(body.ResultText(block)).Raw(`}`)
		return
	}
	w.Raw(`,"content":[`)
	w.text(body.ResultText(block))
	w.images(block.Images)
	w.Raw(`]}`)
}
