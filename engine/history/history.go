// Package history derives what the model is told from a session's events.
//
// It is a pure fold: the same events always give the same request, whether
// they arrive live or from a journal. Between compactions and rewinds it only
// appends, so each request extends the last and the provider's cache holds.
package history

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/llm"
)

// A History is the model's view of a session. The zero value is empty and ready.
type History struct {
	opening event.Briefing // as it stands at the head of the request
	latest  event.Briefing
	tools   event.Toolset
	entries []*entry
	pending []string // notes for the model, held until no reply is in progress
	meter   meter

	author     Author          // of the latest request
	requesting bool            // between a request's begin and its end
	reply      *entry          // that request's message, once it has a block
	results    *entry          // the results of that message's calls
	open       map[string]slot // calls without a result, by sluice's id
	callIDs    map[string]bool // the call ids in entries

	// withheld counts the oldest images, while a request is tried without them. They
	// go for good only if that works, since the refusal may have had another cause.
	withheld int

	planning, toldPlanning bool
	todos                  []event.Todo
	retained               []llm.Block // the results that outlive a compaction, oldest first
}

// An entry is a message and where it came from.
type entry struct {
	llm.Message
	seq    int64
	turn   string
	author Author
	prompt bool     // the user's own words
	calls  []string // sluice's id for each result, or "" once it has been pruned
}

// A slot is the place kept for a call's result, so that results stay in call order.
type slot struct {
	results *entry
	index   int
}

// An Author is a model at a provider.
type Author struct{ Provider, Dialect, Model string }

// From folds a whole session, leaving out the turns that were taken back.
func From(events []event.Event) *History { return Fold(slices.Values(events), Undone(events)) }

// Fold is [From] for events that are not all in memory, and whose undone turns are known.
func Fold(events iter.Seq[event.Event], undone map[string]bool) *History {
	h := new(History)
	for e := range events {
		switch e.Payload.(type) {
		case event.Briefing, event.SettingChange: // these outlive their turn
		default:
			if undone[e.TurnID] {
				continue
			}
		}
		h.Apply(e)
	}
	return h
}

// Undone returns the ids of the turns that have been taken back and not redone.
func Undone(events []event.Event) map[string]bool {
	undone := map[string]bool{}
	for _, e := range events {
		if rewind, ok := e.Payload.(event.Rewind); ok {
			for _, turn := range rewind.Turns {
				undone[turn] = !rewind.Redo
			}
		}
	}
	return undone
}

// Apply folds in the session's next durable event. A rewind reaches back past
// what a History keeps, so after one, start again with [From].
func (h *History) Apply(e event.Event) {
	switch p := e.Payload.(type) {
	case event.Briefing:
		h.brief(p)
	case event.SettingChange:
		if p.Name == event.SettingMode {
			h.planning = event.Mode(p.Value) == event.ModePlan
		}
	case event.UserMessage:
		h.hear(e, p)
	case event.RequestBegin:
		h.releaseNotes(e)
		h.author, h.requesting, h.reply, h.results = Author{p.Provider, p.Dialect, p.Model}, true, nil, nil
		h.meter.sent = h.size()
	case event.AssistantMessage:
		h.say(e, p)
	case event.ToolCall:
		// Outside a request, a call is the user's: a slash command's !`command`.
		if h.requesting && p.ParentID == "" {
			h.call(e, p)
		}
	case event.ToolResult:
		h.answer(p)
	case event.Usage:
		if !p.Summary && !p.Estimated && p.Kept == 0 {
			h.meter.measure(p.Input, p.Output, h.meter.sent+h.reply.size())
		}
	case event.RequestEnd:
		h.requesting = false
		if h.withheld > 0 && p.Status == event.StatusCompleted {
			h.dropImages(h.withheld, imageRefused)
			h.withheld = 0
		}
		if p.Finish == event.FinishMaxTokens {
			h.note(noteOutputLimit)
		}
	case event.AttemptFailed:
		h.fail(p)
	case event.Todos:
		if len(h.open) > 0 { // outside a call, the list is only being shown again
			h.todos = p.Items
		}
	case event.Prune:
		h.prune(p)
	case event.CompactionEnd:
		if p.Status == event.StatusCompleted {
			h.compact(e, p)
		}
	case event.TurnEnd:
		h.endTurn(e.TurnID, p.Reason)
	}
}

// Request returns the history as the given model is to get it.
func (h *History) Request(to Author) llm.Request {
	request := llm.Request{System: joinParagraphs(h.opening.System, h.opening.Project), Tools: h.latest.Tools}
	request.Messages = make([]llm.Message, 0, len(h.entries))
	withheld := h.withheld
	for _, entry := range h.entries {
		// Results are filled in and replies grow while the request is in use.
		message := llm.Message{Role: entry.Role, Blocks: slices.Clone(entry.Blocks)}
		if entry.Role == llm.Assistant && entry.author != to {
			message.Blocks = unsealed(message.Blocks)
		}
		withheld = leaveOutImages(message.Blocks, withheld, imageRefused)
		if slices.ContainsFunc(message.Blocks, func(b llm.Block) bool { return b.Kind != llm.Reasoning }) {
			request.Messages = append(request.Messages, message)
		}
	}
	return request
}

// Briefing returns the briefing that the model was last given.
func (h *History) Briefing() event.Briefing { return h.latest }

// Todos returns the model's todo list.
func (h *History) Todos() []event.Todo { return h.todos }

// Told reports whether the text is one of the user messages now in context.
func (h *History) Told(text string) bool {
	return slices.ContainsFunc(h.entries, func(e *entry) bool { return e.Role == llm.User && e.Blocks[0].Text == text })
}

// unsealed removes what only a reply's own author may be sent.
func unsealed(blocks []llm.Block) []llm.Block {
	blocks = slices.DeleteFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.Reasoning })
	for i := range blocks {
		blocks[i].Seal = ""
	}
	return blocks
}

func (h *History) add(e event.Event, role llm.Role, blocks ...llm.Block) *entry {
	added := &entry{Message: llm.Message{Role: role, Blocks: blocks}, seq: e.Seq, turn: e.TurnID, author: h.author}
	h.entries = append(h.entries, added)
	return added
}

func (h *History) hear(e event.Event, message event.UserMessage) {
	if message.Source == event.FromCommand || message.Source == event.FromBlocked {
		return
	}
	if blocks := userBlocks(message.Content); len(blocks) > 0 {
		h.releaseNotes(e)
		h.add(e, llm.User, blocks...).prompt = message.Source != event.FromContext
	}
}

func (h *History) say(e event.Event, message event.AssistantMessage) {
	blank := strings.TrimSpace(message.Text) == ""
	switch {
	case !message.Reasoning && !blank:
		h.extendReply(e, llm.Block{Kind: llm.Text, Text: message.Text, Seal: message.Seal})
	case message.Reasoning && message.Class != event.Partial && (!blank || message.Seal != ""):
		h.extendReply(e, llm.Block{Kind: llm.Reasoning, Text: message.Text, Seal: message.Seal})
	}
}

func (h *History) extendReply(e event.Event, block llm.Block) {
	if h.reply == nil {
		h.reply = h.add(e, llm.Assistant)
	}
	h.reply.Blocks = append(h.reply.Blocks, block)
}

// call adds a call together with a stand-in for its result, so the two pair up
// even if the journal has lost the real one.
func (h *History) call(e event.Event, call event.ToolCall) {
	if h.open == nil {
		h.open, h.callIDs = map[string]slot{}, map[string]bool{}
	}
	id := call.ProviderID
	if id == "" || h.callIDs[id] {
		id = call.ToolCallID
	}
	h.callIDs[id] = true
	name, arguments := validName(call.Name), objectOrEmpty(call.Arguments)
	if call.Via != "" { // the model must see a form that it can use again
		name, arguments = validName(call.Via), `{"name":"`+name+`","arguments":`+arguments+"}"
	}
	h.extendReply(e, llm.Block{Kind: llm.Call, CallID: id, Name: name, Text: arguments, Seal: call.Seal})
	if h.results == nil {
		h.results = h.add(e, llm.Tool)
	}
	h.open[call.ToolCallID] = slot{h.results, len(h.results.Blocks)}
	h.results.calls = append(h.results.calls, call.ToolCallID)
	h.results.Blocks = append(h.results.Blocks, llm.Block{Kind: llm.Result, CallID: id, Name: name, Text: resultLost, IsError: true})
}

func (h *History) answer(result event.ToolResult) {
	slot, ok := h.open[result.ToolCallID]
	if !ok {
		return
	}
	delete(h.open, result.ToolCallID)
	block := &slot.results.Blocks[slot.index]
	block.Text, block.Images, block.IsError = result.Text, result.Images, result.Outcome != event.OutcomeOK
	if !block.IsError {
		h.retain(block.Name, block.Text)
	}
}

// objectOrEmpty keeps broken arguments out of a request, which providers would refuse.
func objectOrEmpty(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && rawjson.Check(arguments) == nil && gjson.Valid(arguments) {
		return arguments
	}
	return "{}"
}

func (h *History) fail(failed event.AttemptFailed) {
	if failed.Discarded != "" || h.reply != nil {
		h.note(noteCutOff)
	}
	h.reply, h.results = nil, nil
	if failed.Tokens > 0 {
		h.meter.measure(failed.Tokens, 0, h.meter.sent)
	}
	if failed.DropImages {
		h.sendOnly(failed.KeepImages)
	}
}

func (h *History) endTurn(turn string, reason event.Reason) {
	h.requesting, h.withheld, h.reply, h.results = false, 0, nil, nil
	start := len(h.entries)
	for start > 0 && h.entries[start-1].turn == turn {
		start--
	}
	if start == len(h.entries) {
		return // the model saw nothing of this turn
	}
	switch reason {
	case event.Cancelled:
		h.note(noteCancelled)
	case event.Interrupted:
		h.note(noteInterrupted)
	case event.Refusal:
		// Editors take a refused prompt off the thread, and it would only be refused
		// again. But the model must never lose sight of a call that ran.
		if !slices.ContainsFunc(h.entries[start:], func(e *entry) bool { return e.Role == llm.Tool }) {
			h.entries = slices.DeleteFunc(h.entries, func(e *entry) bool { return e.turn == turn && (e.prompt || e.Role == llm.Assistant) })
		}
	}
}

func joinParagraphs(paragraphs ...string) string {
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}
