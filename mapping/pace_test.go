package mapping_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/engine/event"
	"sluice/mapping"
)

// growing are the calls that have a preview, each as the arguments for a text.
var growing = []struct {
	what, tool string
	arguments  func(text string) string
}{
	{"write", "write", func(text string) string { return `{"file_path":"a.txt","content":` + quote(text) + `}` }},
	{"path last", "write", func(text string) string { return `{"content":` + quote(text) + `,"file_path":"a.txt"}` }},
	{"old text", "edit", func(text string) string {
		return `{"file_path":"a.txt","old_string":` + quote(text) + `,"new_string":"x"}`
	}},
	{"new text", "edit", func(text string) string {
		return `{"file_path":"a.txt","old_string":` + quote(prose(5000)) + `,"new_string":` + quote(text) + `}`
	}},
	{"patch", "apply_patch", func(text string) string {
		half := strings.Index(text[len(text)/2:], "\n") + len(text)/2
		added := func(s string) string { return "+" + strings.ReplaceAll(s, "\n", "\n+") }
		return `{"patch":` + quote("*** Begin Patch\n*** Add File: a\n"+added(text[:half])+"\n*** Update File: b\n@@\n"+added(text[half+1:])+"\n*** End Patch") + `}`
	}},
	{"command", "bash", func(text string) string { return `{"command":` + quote(text) + `}` }},
	{"traits", "append", func(text string) string { return `{"to":"a.txt","text":` + quote(text) + `}` }},
}

// A pace is what came of streaming a call at a steady rate.
type pace struct {
	lag, duration    time.Duration // lag is the longest from a line's end to its being shown
	bytes, arguments int
}

// stream writes size bytes in tokens of four. Each event carries merged tokens, as for an editor that lags.
func stream(t testing.TB, tool string, arguments func(string) string, size, tokensPerSecond, merged int) (p pace) {
	var text strings.Builder
	lines := 0
	for ; text.Len() < size; lines++ {
		fmt.Fprintf(&text, "\tprint(\"a line of the file\", %06d) #%d#\n", lines, lines)
	}
	all, m := arguments(text.String()), mapping.New(mapping.Client{UnnamedDiffs: true})
	var written []time.Duration
	var line []byte
	shown := 0
	emit := func(payload event.Payload) {
		for _, n := range m.Map(event.Event{SessionID: "s", Time: 1e12 + p.duration.Milliseconds(), Payload: payload}) {
			line = n.AppendLine(line[:0])
			p.bytes += len(line)
			for ; shown < len(written) && bytes.Contains(line, fmt.Appendf(nil, "#%d#", shown)); shown++ {
				p.lag = max(p.lag, p.duration-written[shown])
			}
		}
	}
	emit(event.Meta{Cwd: project})
	emit(event.Briefing{Tools: []event.ToolSpec{{Name: "append", Traits: event.Traits{Args: event.ArgRoles{Path: "to", New: "text"}}}}})
	emit(event.Streaming{Kind: event.ToolInputStart, ToolCallID: "c", Name: tool})
	marks := 0
	for _, delta := range pieces(all, 4*merged) {
		p.duration += time.Duration(merged) * time.Second / time.Duration(tokensPerSecond)
		for marks += strings.Count(delta, "#"); len(written) < marks/2; {
			written = append(written, p.duration)
		}
		emit(event.Streaming{Kind: event.ToolInputDelta, ToolCallID: "c", Delta: delta})
	}
	if shown < lines {
		t.Errorf("line %d of %d was never in a preview", shown, lines)
	}
	p.arguments = len(all)
	return p
}

func TestPreviewKeepsPace(t *testing.T) {
	for _, call := range growing {
		for _, c := range []struct{ size, rate, merged int }{{2000, 8, 1}, {9000, 30, 1}, {20_000, 100, 1}, {60_000, 1000, 1}, {60_000, 1000, 900}, {200_000, 50_000, 10}} {
			p := stream(t, call.tool, call.arguments, c.size, c.rate, c.merged)
			if p.lag > 300*time.Millisecond {
				t.Errorf("%s %v: a line showed after %v", call.what, c, p.lag)
			}
			if most := 8*p.arguments + int(p.duration.Seconds()*(64<<10)); p.bytes > most {
				t.Errorf("%s %v: the previews cost %d bytes, over %d", call.what, c, p.bytes, most)
			}
		}
	}
}

// Providers send deltas in clumps, and nothing follows the last of one for a while.
func TestLinesOfAClumpShowBeforeThePause(t *testing.T) {
	ed, now := newEditor(t, mapping.Client{}), int64(1e12)
	write := func(delta string) {
		ed.live(event.Event{SessionID: "s", Time: now, Payload: event.Streaming{Kind: event.ToolInputDelta, ToolCallID: "c", Name: "write", Delta: delta}})
	}
	write(`{"content":"` + strings.Repeat(`early\n`, 2000))
	for clump := range 5 {
		now += 1000
		for line := range 6 {
			text := fmt.Sprint("line ", clump, line)
			write(text + `\`)
			if write("n"); !ed.shows("c", text) {
				t.Fatalf("%s was held", text)
			}
		}
	}
}

// The lag goes by the events' time, so it is the same on any machine.
func BenchmarkPreviewLag(b *testing.B) {
	for _, size := range []int{2, 20, 200} {
		for _, rate := range []int{30, 100, 1000} {
			b.Run(fmt.Sprintf("%dKB/%dtokens", size, rate), func(b *testing.B) {
				var p pace
				for b.Loop() {
					p = stream(b, growing[0].tool, growing[0].arguments, size*1000, rate, 1)
				}
				b.ReportMetric(float64(p.lag.Milliseconds()), "lag-ms")
				b.ReportMetric(float64(p.bytes)/float64(p.arguments), "times")
				b.ReportMetric(float64(p.bytes)/1000/p.duration.Seconds(), "KB/s")
			})
		}
	}
}

// Whatever a patch holds and wherever it is cut, its previews are valid and its card ends.
func FuzzPatchPreview(f *testing.F) {
	f.Add("*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ x\n é\n-old\n+new\n*** Delete File: c\n*** End Patch", 7, false)
	f.Add("*** Move to: b\n*** Add File: a\n+"+strings.Repeat("世", 1500)+"\n*** Add File:\n", 90, true)
	f.Fuzz(func(t *testing.T, patch string, size int, behindAsk bool) {
		ed := newEditor(t, mapping.Client{UnnamedDiffs: true})
		if ed.emit(event.Meta{Cwd: project}); behindAsk {
			ed.emit(event.AskOpened{AskID: "a"})
		}
		for i, payload := range streamed("c", "apply_patch", `{"patch":`+quote(patch)+`}`, max(size, 1+len(patch)/50)) {
			ed.live(event.Event{SessionID: "s", Time: int64(i) * 200, Payload: payload})
		}
		ed.emit(event.TurnEnd{})
		ed.panel()
	})
}
