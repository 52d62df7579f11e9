package feed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"sluice/engine/event"
)

// A message is a frame, read back.
type message struct {
	id    string
	event event.Event
	state taskState // if it is a task_state
}

func (m message) kind() event.Type { return m.event.Payload.Type() }

func parse(t *testing.T, frame []byte) (m message) {
	t.Helper()
	for line := range strings.Lines(string(frame)) {
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			m.id = value
		case "data":
			must(t, m.event.UnmarshalJSON([]byte(value)))
		}
	}
	if m.kind() == "task_state" {
		must(t, json.Unmarshal([]byte(m.event.Payload.(event.Unknown).Raw), &m.state))
	}
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func push(f *Feed, origin []string, payloads ...event.Payload) {
	for _, payload := range payloads {
		f.Push(event.Event{SessionID: "s", Seq: f.Seq() + 1, Origin: origin, Payload: payload})
	}
}

func delta(id, text string) event.Streaming {
	return event.Streaming{Kind: event.TextDelta, MessageID: id, Delta: text}
}

// A client follows the protocol as the manual gives it, and builds up each message's text.
type client struct {
	lastID  string
	seq     int64
	texts   map[string]string
	resyncs int
}

func (c *client) take(t *testing.T, f *Feed, m message) {
	switch {
	case m.kind() == "resync_required":
		c.lastID = ""
		c.resyncs++
	case m.kind() == "task_state" && c.lastID == "":
		c.texts, c.seq = map[string]string{}, m.state.Seq
		for _, e := range slices.Concat(f.History(), m.state.Live) {
			if e.Seq <= m.state.Seq {
				c.apply(e)
			}
		}
	case m.kind() != "task_state":
		if c.seq++; m.event.Seq != c.seq {
			t.Fatalf("got seq %d, want %d", m.event.Seq, c.seq)
		}
		if streamed, ok := m.event.Payload.(event.AssistantMessage); ok && c.texts[streamed.MessageID] != streamed.Text {
			t.Fatalf("the deltas came to %q, and not to %q", c.texts[streamed.MessageID], streamed.Text)
		}
		c.apply(m.event)
	}
	if m.id != "" {
		if m.id <= c.lastID {
			t.Fatalf("the id went from %s to %s", c.lastID, m.id)
		}
		c.lastID = m.id
	}
}

func (c *client) apply(e event.Event) {
	switch p := e.Payload.(type) {
	case event.Streaming:
		c.texts[p.MessageID] += p.Delta
	case event.AssistantMessage:
		c.texts[p.MessageID] = p.Text
	}
}

// The buffer holds about ten events, so both replays and resyncs are common.
func TestClientEndsWithEverythingAfterSeededDrops(t *testing.T) {
	const runs = 500
	resynced := 0
	for seed := range uint64(runs) {
		random, f := rand.New(rand.NewPCG(seed, 0)), New("s", nil, 1500)
		want, c, id := map[string]string{}, client{}, "m0"
		var reader *Reader
		var inFlight [][]byte
		receive := func() {
			if reader == nil {
				reader, inFlight = f.Join(c.lastID)
			} else if frames, _, err := reader.Next(); err == nil {
				inFlight = append(inFlight, frames...)
			} else {
				reader = nil
			}
		}
		for i := range 120 {
			switch roll := random.IntN(20); {
			case roll < 6:
				want[id] += fmt.Sprint(i, "\n")
				push(f, nil, delta(id, fmt.Sprint(i, "\n")))
			case roll < 7 && want[id] != "":
				push(f, nil, event.AssistantMessage{MessageID: id, Text: want[id]})
				id = fmt.Sprint("m", i+1)
			case roll < 9: // the connection drops, with whatever was on its way
				reader, inFlight = nil, nil
			case roll < 13:
				receive()
			case len(inFlight) > 0:
				c.take(t, f, parse(t, inFlight[0]))
				inFlight = inFlight[1:]
			}
		}
		reader = nil
		receive()
		for _, frame := range inFlight {
			c.take(t, f, parse(t, frame))
		}
		if !reflect.DeepEqual(c.texts, want) {
			t.Fatalf("seed %d: got %q, want %q", seed, c.texts, want)
		}
		resynced += min(c.resyncs, 1)
	}
	if resynced == 0 || resynced == runs {
		t.Errorf("%d of %d runs had a resync, so one way went untried", resynced, runs)
	}
}

func TestWhatAConnectionStartsWith(t *testing.T) {
	earlier := New("s", nil, 1000)
	_, frames := earlier.Join("")
	stale := parse(t, frames[0]).id
	for time.Now().UnixMicro() <= earlier.lastID { // a restart takes longer than this
	}

	f := New("s", nil, 1000)
	push(f, nil, event.AskOpened{AskID: "closed"}, event.AskClosed{AskID: "closed"}, event.Title{Title: strings.Repeat("x", 900)})
	push(f, nil, event.Remark{}, event.AskOpened{AskID: "open"})
	ago := func(n int64) string { return fmt.Sprint(f.lastID - n) }
	const resync = "resync_required task_state+id ask.opened"
	for lastID, want := range map[string]string{
		"":      "task_state+id ask.opened",
		ago(0):  "task_state ask.opened",
		ago(2):  "agent.remark+id ask.opened+id task_state ask.opened",
		ago(3):  resync,
		ago(-1): resync,
		stale:   resync,
		"0":     resync,
		"what":  resync,
	} {
		_, frames := f.Join(lastID)
		var got []string
		for _, frame := range frames {
			kind := string(parse(t, frame).kind())
			if bytes.HasPrefix(frame, []byte("id:")) {
				kind += "+id"
			}
			got = append(got, kind)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("after %q: got %v, want %s", lastID, got, want)
		}
	}
}

func TestReaderIsWokenCutOffAndEnded(t *testing.T) {
	f := New("s", nil, 1000)
	quick, _ := f.Join("")
	slow, _ := f.Join("")
	for range 100 {
		_, more, _ := quick.Next()
		push(f, nil, delta("m", "ha"))
		<-more
	}
	if _, _, err := slow.Next(); !errors.Is(err, ErrBehind) || f.size > 1000 {
		t.Errorf("the slow reader got %v, with %d bytes held", err, f.size)
	}
	f.SetHolder(Other)
	f.End()
	frames, _, err := quick.Next()
	if len(frames) != 2 || parse(t, frames[1]).state.Holder != Other || !errors.Is(err, ErrEnded) {
		t.Errorf("the quick reader got %q, %v", frames, err)
	}
}

func TestSnapshotHasWhatTheHistoryLacks(t *testing.T) {
	f, child := New("s", nil, 1000), []string{"s.child"}
	expect := func(when string, want ...event.Payload) {
		t.Helper()
		var got []event.Payload
		for _, e := range f.now.snapshot().Live {
			got = append(got, e.Payload)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", when, got, want)
		}
	}
	progress := func(output, status string) event.Payload {
		return event.ToolUpdated{Kind: event.ToolProgress, ToolCallID: "c", Output: output, Status: status}
	}
	state := event.State{Mode: event.ModePlan}

	push(f, nil, event.State{}, state, delta("m", "a"), event.Subagent{ToolCallID: "c", ChildID: child[0]}, progress("1", "busy"))
	push(f, child, event.TurnStart{}, delta("m", "other"))
	push(f, nil, delta("m", "b"), progress("2", ""))
	expect("in mid-stream", state, delta("m", "ab"), progress("12", "busy"), event.TurnStart{}, delta("m", "other"))
	push(f, nil, event.RequestEnd{Status: event.StatusFailed})
	expect("after the parent's request failed", state, progress("12", "busy"), event.TurnStart{}, delta("m", "other"))
	push(f, child, event.AssistantMessage{MessageID: "m"})
	expect("after the child's message", state, progress("12", "busy"), event.TurnStart{}, event.AssistantMessage{MessageID: "m"})
	push(f, nil, event.ToolResult{ToolCallID: "c"})
	expect("after the result", state)

	for range 10 {
		push(f, nil, progress(strings.Repeat("€", maxOutput/4), ""))
	}
	output := f.now.snapshot().Live[1].Payload.(event.ToolUpdated).Output
	if len(output) > maxOutput || len(output) < maxOutput-3 || !utf8.ValidString(output) {
		t.Errorf("the end of a long output has %d bytes, and starts %q", len(output), output[:6])
	}
}

func BenchmarkPushDelta(b *testing.B) {
	f := New("s", nil, 8<<20)
	for b.Loop() {
		push(f, nil, delta("m", "word "))
	}
}
