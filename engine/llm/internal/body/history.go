package body

import (
	"crypto/sha256"
	"strings"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/quirks"
)

// Walk gives each message's blocks to the function for its role.
func Walk(messages []llm.Message, user, assistant, results func([]llm.Block)) {
	for _, message := range messages {
		switch message.Role {
		case llm.User:
			user(message.Blocks)
		case llm.Assistant:
			assistant(message.Blocks)
		case llm.Tool:
			results(message.Blocks)
		}
	}
}

// ID returns id if every API takes its characters and it is at most limit long,
// and otherwise a stand-in that depends on id alone.
func ID(id string, limit int) string {
	if id != "" && len(id) <= limit && strings.Map(legal, id) == id {
		return id
	}
	return "call_" + Digest(id, 24)
}

// Digest returns n letters and digits, at most 32, that stand for text.
func Digest(text string, n int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	sum := sha256.Sum256([]byte(text))
	for i, c := range sum[:n] {
		sum[i] = alphabet[int(c)%len(alphabet)]
	}
	return string(sum[:n])
}

// CallName returns the name under which a past call is sent. A model can make up
// any name, and the providers that check names would refuse the history for ever.
func CallName(server quirks.Server, name string) string {
	if !server.ChecksNames {
		return name
	}
	name = strings.Map(legal, name)
	return name[:min(len(name), 64)]
}

// legal returns r if every API takes it in an id or a name, and otherwise an underscore.
func legal(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
		return r
	}
	return '_'
}

// TrimReasoning drops the reasoning at the end of an assistant's blocks:
// providers refuse reasoning that leads to nothing.
func TrimReasoning(blocks []llm.Block) []llm.Block {
	for len(blocks) > 0 && blocks[len(blocks)-1].Kind == llm.Reasoning {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

// ResultText returns a result's text, or words in place of none, which some providers refuse.
func ResultText(result llm.Block) string {
	switch {
	case strings.TrimSpace(result.Text) != "":
		return result.Text
	case len(result.Images) > 0:
		return "(an image follows)"
	}
	return "(no output)"
}

// ResultImages returns the images of results as the blocks of a user message,
// for APIs whose results are only text. It returns nil if there are none.
func ResultImages(results []llm.Block) []llm.Block {
	var blocks []llm.Block
	for _, result := range results {
		if len(result.Images) > 0 {
			blocks = append(blocks,
				llm.Block{Kind: llm.Text, Text: "From the result of " + result.Name + " above:"},
				llm.Block{Kind: llm.Image, Images: result.Images})
		}
	}
	return blocks
}
