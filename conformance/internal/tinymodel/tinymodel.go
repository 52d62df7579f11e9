// Package tinymodel makes a GGUF whose hand-set weights make llama-server recite one
// of two fixed replies. Attention and feed-forward weights are zero, so the next
// token depends on the last one alone; the chat template picks the reply by
// choosing the token that ends the prompt.
package tinymodel

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
)

//go:embed chat.jinja
var chatTemplate string

const (
	endOfTurn = "<|im_end|>"
	textCue   = "<|im_start|>assistant\n"
	callCue   = "<|call|>" + textCue // wins over textCue: longer special tokens match first
)

// Each script is a path through the next-token table, one string per token.
// A string that appears twice is the same token, and a successor listed later
// is only a fallback. Keep each string over two characters long, or prompt text
// could be tokenized into it.
var scripts = [][]string{
	{textCue, "<think>", "A short", " greeting", " will do.", "</think>",
		"Hello", " from", " the", " tiny", " model.", endOfTurn},
	{callCue, "<tool_call>", "\n{\"name\":", ` "write", `, `"arguments": {`,
		`"file_path":`, `"hello.txt",`, `"content":`, `"hello from`, ` llama.cpp\n"`,
		"}}\n", "</tool_call>", endOfTurn},
	// llama.cpp's grammar enforces the schema's property order, and a schema
	// marshalled from a Go map has content first.
	{`"arguments": {`, `"content":"hello`, ` from llama.cpp`, `\n",`,
		`"file_path":"hello`, `.txt"`, "}}\n"},
}

const (
	width      = 32 // embedding size: one axis per scripted token, axis 0 for the rest
	headSize   = 8  // attention is unused but still computed, so keep it small
	contextLen = 131072
	margin     = 100 // logit lead of the scripted token, enough to defeat sampling
)

// GGUF token types.
const (
	normal      int32 = 1
	unknown     int32 = 2
	control     int32 = 3
	userDefined int32 = 4
	rawByte     int32 = 6
)

// model is a vocabulary with its embedding and output rows, width floats each.
type model struct {
	tokens        []string
	types         []int32
	embed, output []float32
	successors    [width]float64 // count per axis
}

// add appends a token with its embedding on the given axis and returns its id.
func (m *model) add(text string, typ int32, axis int) int {
	id := len(m.tokens)
	m.tokens = append(m.tokens, text)
	m.types = append(m.types, typ)
	m.embed = append(m.embed, make([]float32, width)...)
	m.output = append(m.output, make([]float32, width)...)
	m.embed[id*width+axis] = 1
	return id
}

// follow makes token id a successor of whatever is embedded on axis, ranked
// below those added before. RMS norm scales a one-hot vector by sqrt(width).
func (m *model) follow(axis, id int) {
	m.successors[axis]++
	m.output[id*width+axis] = float32(margin / math.Sqrt(width) / m.successors[axis])
}

// tokenType makes tags special, so that they stay whole in a prompt.
func tokenType(text string) int32 {
	switch {
	case strings.HasPrefix(text, "<|"):
		return control
	case strings.HasPrefix(text, "<"):
		return userDefined
	}
	return normal
}

// Build returns the GGUF file.
func Build() ([]byte, error) {
	var m model
	unk := m.add("<unk>", unknown, 0)
	bos := m.add("<|im_start|>", control, 0)
	eos := m.add(endOfTurn, control, 0)
	m.add("▁", normal, 0) // SentencePiece's space, else three byte tokens
	for b := range 256 {
		m.add(fmt.Sprintf("<0x%02X>", b), rawByte, 0)
	}
	m.follow(0, eos) // off script, stop

	ids, axes := map[string]int{endOfTurn: eos}, map[string]int{}
	for _, script := range scripts {
		for i, text := range script {
			if _, ok := ids[text]; !ok {
				axis := len(axes) + 1
				if axis == width {
					return nil, fmt.Errorf("more than %d scripted tokens: raise width", width-1)
				}
				ids[text], axes[text] = m.add(text, tokenType(text), axis), axis
			}
			if i > 0 {
				m.follow(axes[script[i-1]], ids[text])
			}
		}
	}

	var g gguf
	g.set("general.architecture", "llama")
	g.set("general.name", "tinymodel")
	g.set("llama.context_length", uint32(contextLen))
	g.set("llama.embedding_length", uint32(width))
	g.set("llama.feed_forward_length", uint32(width))
	g.set("llama.block_count", uint32(1))
	g.set("llama.attention.head_count", uint32(1))
	g.set("llama.attention.key_length", uint32(headSize))
	g.set("llama.attention.value_length", uint32(headSize))
	g.set("llama.attention.layer_norm_rms_epsilon", float32(1e-6))
	g.set("tokenizer.ggml.model", "llama")
	g.set("tokenizer.ggml.tokens", m.tokens)
	g.set("tokenizer.ggml.token_type", m.types)
	g.set("tokenizer.ggml.unknown_token_id", uint32(unk))
	g.set("tokenizer.ggml.bos_token_id", uint32(bos))
	g.set("tokenizer.ggml.eos_token_id", uint32(eos))
	g.set("tokenizer.ggml.add_bos_token", false)
	g.set("tokenizer.ggml.add_space_prefix", false)
	g.set("tokenizer.chat_template", chatTemplate)

	g.tensor("token_embd.weight", m.embed, width, len(m.tokens))
	g.tensor("output.weight", m.output, width, len(m.tokens))
	ones := make([]float32, width)
	for i := range ones {
		ones[i] = 1
	}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name+".weight", ones, width)
	}
	zeros := func(name string, in, out int) {
		g.tensor("blk.0."+name+".weight", make([]float32, in*out), in, out)
	}
	zeros("attn_q", width, headSize)
	zeros("attn_k", width, headSize)
	zeros("attn_v", width, headSize)
	zeros("attn_output", headSize, width)
	zeros("ffn_gate", width, width)
	zeros("ffn_up", width, width)
	zeros("ffn_down", width, width)
	return g.bytes(), nil
}
