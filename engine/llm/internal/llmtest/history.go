package llmtest

import (
	"testing"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/llm"
)

// User returns a user's message.
func User(text string) llm.Message {
	return llm.Message{Role: llm.User, Blocks: []llm.Block{Text(text)}}
}

// Assistant returns an assistant's message.
func Assistant(blocks ...llm.Block) llm.Message {
	return llm.Message{Role: llm.Assistant, Blocks: blocks}
}

// Result returns the Tool message that answers one call.
func Result(id, text string, images ...event.Part) llm.Message {
	return llm.Message{Role: llm.Tool, Blocks: []llm.Block{{Kind: llm.Result, CallID: id, Name: "f", Text: text, Images: images}}}
}

// Text returns a block of text.
func Text(text string) llm.Block { return llm.Block{Kind: llm.Text, Text: text} }

// Thought returns a block of reasoning.
func Thought(text, seal string) llm.Block {
	return llm.Block{Kind: llm.Reasoning, Text: text, Seal: seal}
}

// Call returns a call to the tool f, without arguments.
func Call(id string) llm.Block { return llm.Block{Kind: llm.Call, CallID: id, Name: "f", Text: "{}"} }

// Image returns a PNG image whose data is "cGl4".
func Image() event.Part { return event.Part{Kind: event.PartImage, MIME: "image/png", Data: "cGl4"} }

// Want fails the test unless body is JSON and each gjson path is followed by
// the text found there. An empty text means that nothing is.
func Want(t testing.TB, body []byte, pathsAndTexts ...string) {
	t.Helper()
	if !gjson.ValidBytes(body) {
		t.Fatalf("not JSON: %s", body)
	}
	for i := 0; i < len(pathsAndTexts); i += 2 {
		path, want := pathsAndTexts[i], pathsAndTexts[i+1]
		if got := gjson.GetBytes(body, path).Raw; got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", path, got, want)
		}
	}
}
