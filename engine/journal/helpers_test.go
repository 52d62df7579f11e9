package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sluice/engine/event"
)

const testID = "abcdef012345"

// bothForms runs a test on a new store, once plain and once compressed.
func bothForms(t *testing.T, test func(t *testing.T, s Store, compress bool)) {
	t.Helper()
	t.Run("plain", func(t *testing.T) { test(t, newStore(t), false) })
	t.Run("zstd", func(t *testing.T) { test(t, newStore(t), true) })
}

func newStore(t testing.TB) Store { return Store{Dir: filepath.Join(t.TempDir(), "my séssions")} }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stream numbers payloads as a session would, and puts them in their turns.
func stream(id string, payloads ...event.Payload) []event.Event {
	events, turn, turns := make([]event.Event, len(payloads)), "", 0
	for i, payload := range payloads {
		if _, starts := payload.(event.TurnStart); starts {
			turns++
			turn = fmt.Sprint("t", turns)
		}
		events[i] = event.Event{SessionID: id, Seq: int64(i+1) * 10, TurnID: turn, Time: 1767225600000 + int64(i)*250, Payload: payload}
		if _, ends := payload.(event.TurnEnd); ends {
			turn = ""
		}
	}
	return events
}

func prompt(text string) event.UserMessage {
	return event.UserMessage{MessageID: "u", Source: event.FromPrompt, Content: []event.Part{{Kind: event.PartText, Text: text}}}
}

func answer(text string) event.AssistantMessage {
	return event.AssistantMessage{MessageID: "a", Text: text, Class: event.Final}
}

// commandTurn is a turn of ten events that runs one command.
func commandTurn(n int, output string) []event.Payload {
	call := fmt.Sprint("c", n)
	return []event.Payload{
		event.TurnStart{},
		prompt(fmt.Sprintf("Run number %d 🦦.", n)),
		event.StepStart{Step: 1},
		event.RequestBegin{Provider: "local", Dialect: "chat", Model: "m", Attempt: 1},
		event.ToolCall{ToolCallID: call, Name: "bash", Arguments: `{"command":"go test ./..."}`},
		event.Approval{ToolCallID: call, Allowed: true, By: event.ByMode},
		event.RequestEnd{Status: event.StatusCompleted, Finish: event.FinishStop},
		event.ToolResult{ToolCallID: call, Outcome: event.OutcomeOK, Text: output, Exit: &event.Exit{}},
		event.StepEnd{Step: 1},
		event.TurnEnd{Reason: event.MaxSteps},
	}
}

func session(id string, turns int, output string) []event.Event {
	payloads := []event.Payload{event.Meta{Cwd: "/project"}, event.Title{Title: "Run things"}}
	for n := range turns {
		payloads = append(payloads, commandTurn(n, output)...)
	}
	return stream(id, payloads...)
}

func flush(t testing.TB, w *Writer, events ...event.Event) {
	t.Helper()
	for _, e := range events {
		w.Append(e)
	}
	check(t, w.Flush())
}

// save stores a session and closes it.
func save(t testing.TB, s Store, compress bool, events []event.Event) {
	t.Helper()
	w := s.Create(events[0].SessionID, compress)
	flush(t, w, events...)
	check(t, w.Close())
}

func journalOf(s Store, id string, compress bool) file { return file{s.Folder(id), 1, compress} }

// plant puts a journal on disk without a Writer.
func plant(t testing.TB, f file, data []byte) {
	t.Helper()
	check(t, os.MkdirAll(f.folder, folderMode))
	check(t, os.WriteFile(f.path(), data, fileMode))
}

func bytesOf(t testing.TB, f file) []byte {
	t.Helper()
	data, err := os.ReadFile(f.path())
	check(t, err)
	return data
}

// encode gives the bytes of one batch.
func encode(t testing.TB, compress bool, events ...event.Event) (text []byte) {
	t.Helper()
	for _, e := range events {
		var err error
		text, err = appendRecord(text, e)
		check(t, err)
	}
	if compress {
		return appendFrames(nil, text)
	}
	return text
}

func sameEvents(t testing.TB, got, want []event.Event) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("event %d is\n%.500s, want\n%.500s", i, fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d events, want %d", len(got), len(want))
	}
}

// holds checks what a session reads as.
func holds(t testing.TB, s Store, id string, want []event.Event, notices int) {
	t.Helper()
	contents, err := s.Read(id)
	check(t, err)
	sameEvents(t, contents.Events, want)
	if len(contents.Notices) != notices {
		t.Fatalf("got the notices %q, want %d", contents.Notices, notices)
	}
}

func errorSays(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got the error %v, want one that says %q", err, word)
		}
	}
}
