package mapping

import (
	"cmp"

	"sluice/acp/wire"
	"sluice/engine/event"
)

func (t *thread) say(kind wire.ChunkKind, messageID, text string) {
	if text != "" {
		t.send(t.chunk(kind, messageID, text))
	}
}

// sayLive is say, but waits if the words could push an ask out of sight.
func (t *thread) sayLive(kind wire.ChunkKind, messageID, text string) {
	if m := t.m; text != "" && t == m.root && m.client.InlineAsks && m.mayAsk() {
		m.deferred = append(m.deferred, t.chunk(kind, messageID, text))
		return
	}
	t.say(kind, messageID, text)
}

func (t *thread) chunk(kind wire.ChunkKind, messageID, text string) wire.Chunk {
	return wire.Chunk{Kind: kind, MessageID: t.qualify(messageID), Content: wire.TextBlock(text)}
}

func (t *thread) sayWhole(message event.AssistantMessage) {
	kind := wire.AgentChunk
	if message.Reasoning {
		kind = wire.ThoughtChunk
	}
	t.say(kind, message.MessageID, message.Text)
}

// sayUser shows what the user sent, which is not always what the model got.
func (t *thread) sayUser(message event.UserMessage) {
	if message.Source == event.FromContext {
		return
	}
	t.say(wire.UserChunk, message.MessageID, message.Typed)
	for _, part := range message.Content {
		block := contentBlock(part)
		if block.Type == "text" && (block.Text == "" || message.Typed != "") {
			continue
		}
		t.send(wire.Chunk{Kind: wire.UserChunk, MessageID: message.MessageID, Content: block})
	}
}

func contentBlock(part event.Part) wire.ContentBlock {
	switch part.Kind {
	case event.PartImage:
		return wire.ContentBlock{Type: "image", MimeType: part.MIME, Data: part.Data}
	case event.PartLink:
		return wire.ContentBlock{Type: "resource_link", URI: part.URI, Name: cmp.Or(part.Name, part.URI)}
	case event.PartResource:
		return wire.ContentBlock{Type: "resource", Resource: &wire.Resource{URI: part.URI, MimeType: part.MIME, Text: &part.Text}}
	}
	return wire.TextBlock(part.Text)
}

func plan(todos event.Todos) wire.Plan {
	entries := make([]wire.PlanEntry, len(todos.Items))
	for i, todo := range todos.Items {
		entries[i] = wire.PlanEntry{Content: todo.Content, Priority: "medium", Status: "pending"}
		if todo.Status == "in_progress" || todo.Status == "completed" {
			entries[i].Status = todo.Status
		}
	}
	return wire.Plan{Entries: entries}
}
