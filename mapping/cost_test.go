package mapping_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/mapping"
)

// project is an absolute path on any system. Nothing is read or written there.
var project = filepath.VolumeName(os.TempDir()) + filepath.FromSlash("/home/user/project")

func quote(s string) string { return string(rawjson.AppendString(nil, s)) }

func TestACallCostsAtMostTwelveTimesItsArguments(t *testing.T) {
	for _, size := range []int{2000, 9000, 50_000} {
		body := prose(size)
		created := []event.Change{{Path: "a.txt", New: event.Bytes(body)}}
		for _, c := range []struct {
			what, name, arguments string
			changes               []event.Change
		}{
			{"write", "write", `{"file_path":"a.txt","content":` + quote(body) + `}`, created},
			{"path last", "write", `{"content":` + quote(body) + `,"file_path":"a.txt"}`, created},
			{"path again and again", "write", `{` + strings.Repeat(`"file_path":"a","file_path":"b",`, size/32) + `"content":""}`, nil},
			{"edit", "edit", `{"file_path":"a.txt","old_string":` + quote(body) + `,"new_string":"x"}`, []event.Change{{Path: "a.txt", Old: event.Bytes(body)}}},
			{"patch", "apply_patch", `{"patch":` + quote("*** Add File: a.txt\n"+body) + `}`, created},
			{"patch of context", "apply_patch", `{"patch":` + quote("*** Update File: a.txt\n@@\n"+body) + `}`, created},
			{"command", "bash", `{"command":` + quote(body) + `}`, nil},
		} {
			for delta, most := range map[int]float64{1: 12, 24: 12, len(c.arguments): 7} {
				ed := newEditor(t, mapping.Client{})
				ed.emit(event.Meta{Cwd: project})
				ed.emit(streamed("c", c.name, c.arguments, delta)...)
				ed.emit(event.AskOpened{ToolCallID: "c", Arguments: c.arguments, Changes: c.changes}, event.AskClosed{},
					event.ToolUpdated{Kind: event.ToolStarted, ToolCallID: "c"},
					event.ToolResult{ToolCallID: "c", Outcome: event.OutcomeOK, Changes: c.changes})
				if times := float64(ed.bytes) / float64(len(c.arguments)); times > most {
					t.Errorf("%s of %d bytes in deltas of %d cost %.1f times that", c.what, size, delta, times)
				}
			}
		}
	}
}

// The model may pause after any delta, so the preview must be recent after each.
func TestPreviewKeepsUp(t *testing.T) {
	ed := newEditor(t, mapping.Client{})
	ed.emit(event.Meta{Cwd: project}, event.Streaming{Kind: event.ToolInputStart, ToolCallID: "c", Name: "write"})
	write := func(text string) {
		for _, delta := range pieces(text, 7) {
			ed.emit(event.Streaming{Kind: event.ToolInputDelta, ToolCallID: "c", Delta: delta})
		}
	}
	if write(`{"file_path":"notes.tx`); ed.shows("c", "notes") {
		t.Error("half a path was shown")
	}
	if write(`t"`); !ed.shows("c", "notes.txt") {
		t.Error("the whole path was not shown")
	}
	if write(`,"content":"first words`); !ed.shows("c", "first words") {
		t.Error("the first words were not shown")
	}
	for line := range 500 {
		if write(fmt.Sprintf("line %03d of the notes. ", line)); line > 20 && !strings.Contains(ed.log.String(), fmt.Sprintf("line %03d", line/2)) {
			t.Fatalf("at line %d the preview is not half way", line)
		}
	}
	if write(`"`); !ed.shows("c", "line 499") {
		t.Error("the whole content was not shown")
	}
}

func TestOutputWithoutATerminalIsRationed(t *testing.T) {
	ed, now := newEditor(t, mapping.Client{}), int64(1e12)
	ed.emit(event.ToolCall{ToolCallID: "c", Name: "bash", Arguments: `{"command":"serve"}`})
	output := func(text string) {
		ed.live(event.Event{SessionID: "s", Time: now, Payload: event.ToolUpdated{Kind: event.ToolProgress, ToolCallID: "c", Output: text}})
	}
	flood := prose(4000)
	for i := range 5000 {
		output(fmt.Sprint(flood, i))
	}
	if output("ready\n"); !ed.shows("c", "ready") {
		t.Error("a short line after a flood was held back")
	}
	for i := range 5000 {
		output(fmt.Sprintln(i))
	}
	if ed.bytes > 400<<10 {
		t.Errorf("20 MB of output cost %d bytes", ed.bytes)
	}
	for i := range 500 {
		now += 200
		if output(fmt.Sprintln("slow", i)); i > 0 && !ed.shows("c", fmt.Sprint("slow ", i)) {
			t.Fatalf("line %d of slow output was held back", i)
		}
	}
}

func TestHiddenSubagentCostsTheSameForEachCall(t *testing.T) {
	const calls = 300
	ed := newEditor(t, mapping.Client{})
	ed.emit(event.ToolCall{ToolCallID: "c", Name: "run_subagent"}, event.Subagent{ToolCallID: "c", ChildID: "kid"})
	for i := range calls {
		arguments := fmt.Sprintf(`{"pattern":"step %d %s"}`, i, strings.Repeat("x", 5000))
		ed.live(event.Event{SessionID: "s", Origin: []string{"kid"}, Payload: event.ToolCall{ToolCallID: fmt.Sprint(i), Name: "grep", Arguments: arguments}})
	}
	if !ed.shows("c", "step 299") || ed.bytes > calls*1500 {
		t.Errorf("%d calls cost %d bytes, and the card is %s", calls, ed.bytes, ed.cards["s c"].Fields)
	}
}

func BenchmarkTextDeltaToLine(b *testing.B) {
	m, line := mapping.New(mapping.Client{}), []byte(nil)
	e := event.Event{SessionID: "s", Payload: event.Streaming{Kind: event.TextDelta, MessageID: "t1.m1", Delta: " token"}}
	b.ReportAllocs()
	for b.Loop() {
		line = m.Map(e)[0].AppendLine(line[:0])
	}
}

func BenchmarkStreamedWrite(b *testing.B) {
	for _, size := range []int{256 << 10, 2560 << 10} {
		b.Run(fmt.Sprintf("%dKiB", size>>10), func(b *testing.B) {
			arguments := `{"file_path":"a.txt","content":` + quote(prose(size)) + `}`
			events := emitted(append([]event.Payload{event.Meta{Cwd: project}}, streamed("c", "write", arguments, 24)...)...)
			b.SetBytes(int64(len(arguments)))
			var line []byte
			for b.Loop() {
				m := mapping.New(mapping.Client{})
				for _, e := range events {
					for _, n := range m.Map(e) {
						line = n.AppendLine(line[:0])
					}
				}
			}
		})
	}
}
