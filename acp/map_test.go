package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"sluice/mapping"
)

func eventLine(seq int, kind, payload string) string {
	return fmt.Sprintf(`{"sessionId":"s","seq":%d,"turnId":"t1","type":%q,"payload":%s}`+"\n", seq, kind, payload)
}

func textDelta(seq int, text string) string {
	return eventLine(seq, "model.streaming", `{"kind":"text_delta","messageId":"m","delta":"`+text+`"}`)
}

func TestMapDoesNotWaitForMoreInput(t *testing.T) {
	in, events := io.Pipe()
	updates, out := io.Pipe()
	go func() { out.CloseWithError(Map(in, out, mapping.Client{}, func(int, error) {})) }()
	defer events.Close()

	lines := bufio.NewReader(updates)
	for i, text := range []string{"one", "two"} {
		fmt.Fprint(events, textDelta(i+1, text))
		if line, err := lines.ReadString('\n'); !strings.Contains(line, `"`+text+`"`) {
			t.Fatalf("got %q, %v", line, err)
		}
	}
}

func TestMapReportsAFailedRead(t *testing.T) {
	broken := errors.New("broken")
	if err := Map(iotest.ErrReader(broken), io.Discard, mapping.Client{}, nil); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func FuzzMap(f *testing.F) {
	f.Add(textDelta(1, "ha")+textDelta(1, "ha")+"not JSON\n"+strings.Repeat("[", 300), false)
	f.Add(eventLine(1, "model.streaming", `{"kind":"tool_input_delta","toolCallId":"c","name":"write","delta":"{\"file_path\":\"a"}`)+
		eventLine(2, "tool.call", `{"toolCallId":"c","name":"bash","arguments":"{\"command\":\n\"ls\"}"}`)+
		eventLine(3, "ask.opened", `{"askId":"a","toolCallId":"c"}`)+
		eventLine(4, "tool.updated", `{"kind":"progress","toolCallId":"c","output":"x"}`)+
		eventLine(5, "tool.result", `{"toolCallId":"c","outcome":"ok","changes":[{"path":"/a","new":{"base64":"/w=="}}]}`)+
		eventLine(6, "turn.end", `{"reason":"cancelled"}`)+eventLine(7, "of.tomorrow", `{}`), true)
	f.Add(`{"jsonrpc":"2.0","method":"session/event","params":{"replay":true,"sessionId":"s","seq":1,"origin":["a","b"],"type":"turn.end"}}`, true)
	f.Fuzz(func(t *testing.T, input string, offers bool) {
		var out bytes.Buffer
		client := mapping.Client{Terminal: offers, Notices: offers, Compaction: offers, Subagents: offers}
		complained := 0
		err := Map(strings.NewReader(input), &out, client, func(line int, _ error) {
			if line <= complained || line > strings.Count(input, "\n")+1 {
				t.Errorf("a complaint of line %d, after one of line %d", line, complained)
			}
			complained = line
		})
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) || !utf8.Valid(line) {
				t.Fatalf("not JSON: %q", line)
			}
		}
	})
}
