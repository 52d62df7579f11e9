package reply

import (
	"bytes"
	"cmp"
	"strings"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

// A Block is one block of a [Reply]. Its exported fields are read when it ends.
type Block struct {
	CallID string
	Seal   string
	// Fallback is a call's whole arguments, should no others be written.
	Fallback string

	reply *Reply
	kind  llm.BlockKind
	name  string
	index int
	text  strings.Builder // deltas are slices of it, so they cost no allocation
	sent  int             // how much of text has gone out
	runes runeJoiner
	json  nesting

	started  bool
	closed   bool // the provider has said that nothing more belongs here
	followed bool // a later block has started since the last write
	ended    bool
}

// Kind returns what the block is.
func (b *Block) Kind() llm.BlockKind { return b.kind }

// Name returns a call's tool, or "" while that is unknown.
func (b *Block) Name() string { return b.name }

// Text returns what has been written, or else the fallback.
func (b *Block) Text() string { return cmp.Or(b.text.String(), b.Fallback) }

// Whole reports whether a call's JSON has closed. It may still be invalid.
func (b *Block) Whole() bool { return b.json.closed() || b.text.Len() == 0 && b.Fallback != "" }

// SetName names a call, which starts it.
func (b *Block) SetName(name string) {
	if name == "" {
		return
	}
	b.name = valid(name)
	if !b.started {
		b.reply.unnamed--
		b.start()
		b.send()
	}
}

// Start gives a block its place in the reply before it has anything to show.
func (b *Block) Start() {
	if !b.started {
		b.start()
	}
}

// Write adds a piece of text or arguments, which may end in the middle of a character.
func (b *Block) Write(piece []byte) {
	if !b.ended {
		b.add(b.runes.join(piece))
	}
}

// CatchUp takes the whole text, as a provider restates it, and writes what had
// not been streamed. It reports whether the two agree.
func (b *Block) CatchUp(whole []byte) bool {
	b.runes = runeJoiner{}
	whole, n := b.runes.join(whole), b.text.Len()
	if len(whole) < n || string(whole[:n]) != b.text.String() {
		return false
	}
	if !b.ended {
		b.add(whole[n:])
	}
	return true
}

// Close says that the provider is done with the block, which ends as soon as it
// may. Providers close a call that was cut off like any other, so one that is
// not whole waits for a later block or for the reason why the reply stopped.
func (b *Block) Close() {
	b.closed = true
	if !b.started && b.kind == llm.Reasoning && b.Seal != "" {
		b.start()
	}
	b.reply.advance()
}

func (b *Block) ready() bool { return b.closed && (b.kind != llm.Call || b.Whole() || b.followed) }

func (b *Block) add(text []byte) {
	if b.kind == llm.Call && b.text.Len() == 0 {
		text = bytes.TrimLeft(text, " \t\r\n") // so that blank arguments count as none
	}
	if len(text) == 0 {
		return
	}
	if b.kind == llm.Call {
		if b.text.Len()+len(text) > maxArguments {
			b.reply.Fail(failure.Permanent(llm.Malformed, "A tool call's arguments are larger than 16 MiB. Ask for the work in smaller pieces."))
			return
		}
		b.json.scan(text)
	}
	b.text.Grow(len(text)) // doubles, where Write would grow by a quarter
	b.text.Write(text)
	b.followed = false
	if !b.started && b.kind != llm.Call {
		b.start()
	}
	b.send()
}

func (b *Block) start() {
	r := b.reply
	if b.kind == llm.Call || b.text.Len() > 0 {
		if r.latest != nil {
			r.latest.followed = true
		}
		r.latest = b
	}
	r.advance()
	b.started, b.index = true, r.starts
	r.starts++
	r.open = append(r.open, b)
	r.emit(llm.Chunk{Kind: llm.Start, Index: b.index, Block: &llm.Block{Kind: b.kind, Name: b.name}})
}

func (b *Block) send() {
	if b.started && b.sent < b.text.Len() {
		b.reply.emit(llm.Chunk{Kind: llm.Delta, Index: b.index, Delta: b.text.String()[b.sent:]})
		b.sent = b.text.Len()
	}
}

func (b *Block) end() {
	b.add(b.runes.rest())
	if b.kind == llm.Call && b.text.Len() == 0 {
		b.add([]byte(cmp.Or(valid(b.Fallback), "{}")))
	}
	b.ended = true
	whole := &llm.Block{Kind: b.kind, Text: b.text.String(), CallID: valid(b.CallID), Name: b.name, Seal: valid(b.Seal)}
	b.reply.answered = b.reply.answered || b.kind != llm.Reasoning && strings.TrimSpace(whole.Text) != ""
	b.reply.emit(llm.Chunk{Kind: llm.End, Index: b.index, Block: whole})
}
