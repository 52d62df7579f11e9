// Package summary gets a model to summarise a conversation, however large it has grown.
package summary

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/llm"
)

const instruction = `Write a summary of the conversation so far, which will take its place in your context. Call no tools. Cover:
1. What the user has asked for, and any constraints or preferences, marking each request as done or in progress.
2. What was done and found: files read and changed, with paths; commands and their outcomes; decisions and why.
3. Errors still open, and the exact next steps.
Keep names, paths and figures exact. Use at most %d words, and reply with the summary alone.`

const (
	// maxBlock is the most bytes of one call or result in a transcript.
	maxBlock = 2000
	// minPiece is the size in bytes below which splitting further is hopeless.
	minPiece = 500
	// minSuspect is the size in bytes from which an unexplained refusal of a piece may be an overflow.
	minSuspect = 8000
)

var (
	errNoSummary = errors.New("the model gave no summary")
	errCutOff    = errors.New("the summary was cut off")
)

// A Task is one summary to be written.
type Task struct {
	// Whole is the conversation's own request, of about Tokens tokens.
	Whole  llm.Request
	Tokens int
	// Old are the messages that the summary will replace.
	Old []llm.Message
	// Focus is what the user wants kept above all.
	Focus  string
	Window int
	// Density is the tokens in a byte of this conversation.
	Density float64
	// Send makes one request, and returns the reply's text.
	Send func(llm.Request) (string, error)
}

// Run returns the summary. It first extends the conversation's own request,
// which the provider has cached. If that does not fit, is refused, or is not
// answered with a whole summary, it works through a trimmed transcript piece by piece.
func (t Task) Run() (string, error) {
	if t.Tokens+t.room() < t.Window {
		request := t.Whole
		request.Messages = append(slices.Clip(request.Messages), userMessage(t.instruction()))
		summary, err := t.Send(request)
		cause, _ := errors.AsType[*llm.Error](err)
		refused := cause != nil && cause.Code == llm.Rejected // as for an image, which a transcript lacks
		if !refused && !errors.Is(err, errNoSummary) && !errors.Is(err, errCutOff) && !t.overflowed(err) {
			return summary, err
		}
	}
	return t.inPieces(transcript(t.Old))
}

func (t Task) inPieces(rest string) (summary string, err error) {
	for size := t.pieceSize(); rest != ""; {
		piece := rest
		if len(piece) > size {
			piece = rest[:size]
			if end := strings.LastIndexByte(piece, '\n'); end > size/2 {
				piece = piece[:end+1]
			}
		}
		prompt := "<transcript>\n" + strings.ToValidUTF8(piece, "") + "\n</transcript>\n\n" + t.instruction()
		if summary != "" {
			prompt = "Your summary of what came before, which the new one must include:\n" + summary + "\n\n" + prompt
		}
		next, err := t.Send(llm.Request{System: "You summarise a coding agent's conversation so that it can go on working.", Messages: []llm.Message{userMessage(prompt)}})
		switch cause, _ := errors.AsType[*llm.Error](err); {
		case err == nil, errors.Is(err, errCutOff): // there is no other way left, and most of a summary beats a dead session
			summary, rest = next, rest[len(piece):]
		case t.overflowed(err) && len(piece) > minPiece, cause != nil && cause.Unexplained && len(piece) > minSuspect:
			size = min(len(piece)/2, t.pieceSize())
		default:
			return "", err
		}
	}
	return summary, nil
}

// overflowed reports whether err is an overflow, and learns the window from it.
func (t *Task) overflowed(err error) bool {
	cause, ok := errors.AsType[*llm.Error](err)
	if !ok || cause.Code != llm.Overflow {
		return false
	}
	t.Window = min(t.Window, cmp.Or(cause.Window, t.Window))
	return true
}

// room is the tokens set aside for the summary.
func (t Task) room() int { return min(t.Window/12, 4000) }

// pieceSize is the bytes of transcript that fit beside two summaries, with a margin.
func (t Task) pieceSize() int { return max(int(0.6*float64(t.Window)/t.Density), minPiece) }

func (t Task) instruction() string {
	text := fmt.Sprintf(instruction, max(t.room()/2, 50))
	if t.Focus != "" {
		text += "\nThe user asks you to focus on this: " + t.Focus
	}
	return text
}

func userMessage(text string) llm.Message {
	return llm.Message{Role: llm.User, Blocks: []llm.Block{{Kind: llm.Text, Text: text}}}
}

// transcript renders messages as plain text, without reasoning and with calls and results trimmed.
func transcript(messages []llm.Message) string {
	var text strings.Builder
	for _, message := range messages {
		for _, block := range message.Blocks {
			switch block.Kind {
			case llm.Text:
				fmt.Fprintf(&text, "[%s] %s\n", message.Role, block.Text)
			case llm.Image:
				fmt.Fprintf(&text, "[%s] (an image)\n", message.Role)
			case llm.Call:
				fmt.Fprintf(&text, "[call of %s] %s\n", block.Name, snippet.Ends(block.Text, maxBlock))
			case llm.Result:
				fmt.Fprintf(&text, "[result of %s] %s\n", block.Name, snippet.Ends(block.Text, maxBlock))
			}
		}
	}
	return text.String()
}

// Collect reads a reply for [Task.Send]. A reply that calls a tool is no summary.
func Collect(stream iter.Seq2[llm.Chunk, error]) (summary string, usage *event.Usage, err error) {
	var text strings.Builder
	usable, cutOff := true, false
	for chunk, err := range stream {
		switch cause, _ := errors.AsType[*llm.Error](err); {
		case cause != nil:
			return "", cause.Usage, err
		case err != nil:
			return "", nil, err
		case chunk.Kind == llm.End && chunk.Block.Kind == llm.Text:
			text.WriteString(chunk.Block.Text)
		case chunk.Kind == llm.Start && chunk.Block.Kind == llm.Call:
			usable = false
		case chunk.Kind == llm.Finish:
			usage, usable = chunk.Usage, usable && chunk.Finish != event.FinishRefusal
			cutOff = chunk.Finish == event.FinishMaxTokens
		}
	}
	if summary = strings.TrimSpace(text.String()); !usable || summary == "" {
		return "", usage, errNoSummary
	}
	if cutOff {
		return summary, usage, errCutOff
	}
	return summary, usage, nil
}
