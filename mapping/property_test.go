package mapping_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/coalesce"
	"sluice/engine/event"
	"sluice/mapping"
)

// The plain output has one update for each event. The other comes through a
// queue that gets repeats and is read at random moments, to an editor that may
// treat permission requests differently.
func TestAnyConsumerTimingLeavesTheSamePanel(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		client, events := randomClient(r), randomTurn(r)
		plain, merged := newEditor(t, client), newEditor(t, client)
		merged.appliesAsks = seed%2 == 0
		q, busy := coalesce.New(), 1+r.IntN(40)
		for i, e := range events {
			plain.live(e)
			q.Push(e)
			q.Push(events[r.IntN(i+1)])
			if r.IntN(busy) == 0 || i == len(events)-1 {
				for _, e := range q.Take() {
					merged.live(e)
				}
			}
		}
		if got, want := merged.panel(), plain.panel(); got != want {
			t.Fatalf("seed %d:\nmerged:\n%s\nplain:\n%s", seed, got, want)
		}
	}
}

// The editor fails the test at an update for a card or a session that is not open.
func TestDamagedTranscriptsKeepTheProtocol(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		ed, events := newEditor(t, randomClient(r)), randomTurn(r)
		for range len(events) / 4 {
			i, j := r.IntN(len(events)), r.IntN(len(events))
			events[i] = events[j] // one is lost, and the other is early or late
		}
		for _, e := range events {
			ed.live(e)
		}
		ed.emit(event.TurnEnd{})
		ed.panel()
	}
}

func TestReplayLeavesTheCardsAsTheyWere(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		live, loaded := newEditor(t, mapping.Client{}), newEditor(t, mapping.Client{})
		var calls []string
		for _, e := range randomTurn(r) {
			if live.live(e); e.Durable() {
				loaded.receive(loaded.mapper.Replay(e))
			}
			if call, ok := e.Payload.(event.ToolCall); ok && e.Durable() {
				calls = append(calls, "s "+call.ToolCallID)
			}
		}
		for _, name := range calls {
			if got, want := fmt.Sprintf("%s", loaded.cards[name]), fmt.Sprintf("%s", live.cards[name]); got != want {
				t.Fatalf("seed %d:\nreplayed %s\nlive     %s", seed, got, want)
			}
		}
	}
}

func randomClient(r *rand.Rand) mapping.Client {
	maybe := func() bool { return r.IntN(2) == 0 }
	return mapping.Client{
		Terminal: maybe(), Notices: maybe(), Subagents: maybe(),
		UnnamedDiffs: maybe(), WholeAsks: maybe(), InlineAsks: maybe(), OnePartAsks: maybe(), FoldedCards: maybe(),
	}
}

// randomTurn makes a turn as the engine might emit it.
func randomTurn(r *rand.Rand) []event.Event {
	events := append(emitted(event.Meta{Cwd: project}), randomSession(r, "kid", 2)...)
	for i := range events {
		events[i].SessionID, events[i].Seq, events[i].Time = "s", int64(i+1), int64(i)*20
	}
	return events
}

func randomSession(r *rand.Rand, childPrefix string, depth int) (events []event.Event) {
	for step := range 1 + r.IntN(2) {
		for _, delta := range pieces(prose(r.IntN(40)), 1+r.IntN(9)) {
			kind := []event.StreamKind{event.TextDelta, event.TextDelta, event.ReasoningDelta}[r.IntN(3)]
			events = append(events, emitted(event.Streaming{Kind: kind, MessageID: fmt.Sprint("m", step), Delta: delta})...)
		}
		first := randomCall(r, fmt.Sprint("a", step), childPrefix, depth)
		second := randomCall(r, fmt.Sprint("b", step), childPrefix, 0)
		events = append(events, interleave(r, first, second)...)
		events = append(events, emitted(event.RequestEnd{}, event.AttemptFailed{Retry: r.IntN(3) == 0})...)
	}
	return append(events, emitted(event.TurnEnd{Reason: event.EndTurn})...)
}

func randomCall(r *rand.Rand, id, childPrefix string, depth int) []event.Event {
	body := quote(prose(r.IntN(1500) + r.IntN(8)/7*3000))
	calls := [][2]string{
		{"write", `{"file_path":"a.txt","content":` + body + `}`},
		{"write", `{"content":` + body + `,"file_path":"a.txt","file_path":"b.txt"}`},
		{"edit", `{"file_path":"a.txt","old_string":` + body + `,"new_string":"new"}`},
		{"apply_patch", `{"patch":"*** Add File: a\n*** Add File: b\n` + body[1:] + `}`},
		{"read", `{"offset":120,"file_path":"a.txt"}`},
		{"bash", `{"command":` + body + `}`},
		{"run_subagent", `{"description":"Look","prompt":` + body + `}`},
	}
	call := calls[r.IntN(len(calls))]
	name, arguments := call[0], call[1]
	payloads := streamed(id, name, arguments, 5+r.IntN(90))
	if r.IntN(5) == 0 { // the stream is cut
		return emitted(payloads[:1+r.IntN(len(payloads)-3)]...)
	}
	if r.IntN(2) == 0 {
		payloads = append(payloads, event.AskOpened{AskID: id, ToolCallID: id, Name: name, Arguments: arguments, Reason: "Why", Paths: []string{"real"}}, event.AskClosed{AskID: id})
	}
	payloads = append(payloads, event.ToolUpdated{Kind: event.ToolStarted, ToolCallID: id})
	output := prose(r.IntN(300))
	for _, piece := range pieces(output, 40) {
		payloads = append(payloads, event.ToolUpdated{Kind: event.ToolProgress, ToolCallID: id, Output: piece})
	}
	events := emitted(payloads...)
	if child := childPrefix + id; name == "run_subagent" && depth > 0 {
		events = append(events, emitted(event.Subagent{ToolCallID: id, ChildID: child})...)
		for _, e := range randomSession(r, child, depth-1) {
			e.Origin = append([]string{child}, e.Origin...)
			events = append(events, e)
		}
	}
	if r.IntN(8) == 0 { // the turn ends first
		return events
	}
	outcome := []event.Outcome{event.OutcomeOK, event.OutcomeError}[r.IntN(2)]
	return append(events, emitted(event.ToolResult{ToolCallID: id, Outcome: outcome, Text: output})...)
}

// interleave shuffles two lists together, in runs, keeping the order of each.
func interleave(r *rand.Rand, a, b []event.Event) (both []event.Event) {
	for len(a) > 0 {
		n := 1 + r.IntN(len(a))
		both, a, b = append(both, a[:n]...), b, a[n:]
	}
	return append(both, b...)
}

func emitted(payloads ...event.Payload) (events []event.Event) {
	for _, payload := range payloads {
		events = append(events, event.Event{Payload: payload})
	}
	return events
}

// streamed is a call from its start to its commit.
func streamed(id, name, arguments string, size int) []event.Payload {
	payloads := []event.Payload{event.Streaming{Kind: event.ToolInputStart, ToolCallID: id, Name: name}}
	for _, delta := range pieces(arguments, size) {
		payloads = append(payloads, event.Streaming{Kind: event.ToolInputDelta, ToolCallID: id, Delta: delta})
	}
	return append(payloads,
		event.Streaming{Kind: event.ToolInputEnd, ToolCallID: id},
		event.Streaming{Kind: event.ToolCallWhole, ToolCallID: id, Name: name, Arguments: arguments},
		event.ToolCall{ToolCallID: id, Name: name, Arguments: arguments})
}

// prose is about n bytes that need escaping and have long characters.
func prose(n int) string {
	var text strings.Builder
	for i := 0; text.Len() < n; i++ {
		fmt.Fprintf(&text, "%d:\tprint(\"ça va\", `世界`) \\ 🙂 and on\n", i)
	}
	return text.String()
}

// pieces cuts text between characters, about every size bytes.
func pieces(text string, size int) (list []string) {
	start := 0
	for i := range text {
		if i-start >= size {
			list, start = append(list, text[start:i]), i
		}
	}
	return append(list, text[start:])
}
