package mcp

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// The server also refuses the newer opening with a null id, as older ones do.
func TestNumbersStayExactInEveryFraming(t *testing.T) {
	const id = "1893456712345678901"
	for name, framing := range map[string]struct{ kind, format string }{
		"JSON":          {"application/json", "{\"jsonrpc\":\"2.0\",\"id\":%s,\n\"result\":%s}"},
		"an event":      {"text/event-stream", ": hello\n\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\n\n"},
		"several lines": {"text/event-stream", "data:{\"jsonrpc\":\"2.0\",\"id\":%s,\r\nid: 1\r\ndata: \"result\":%s}\r\n\r\n"},
		"no last blank": {"text/event-stream", "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				request := gjson.ParseBytes(body)
				w.Header().Set("Content-Type", framing.kind)
				answer := func(result string) { fmt.Fprintf(w, framing.format, request.Get("id").Raw, result) }
				switch request.Get("method").Str {
				case "server/discover":
					w.Header().Set("Content-Type", "application/json")
					fmt.Fprint(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`)
				case "initialize":
					answer(`{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}`)
				case "tools/list":
					answer(`{"tools":[{"name":"get","inputSchema":{"properties":{"id":{"enum":[` + id + `]}}}}]}`)
				case "tools/call":
					answer(`{"content":[],"structuredContent":` + request.Get("params.arguments").Raw + `}`)
				default:
					w.Header().Del("Content-Type")
					w.WriteHeader(http.StatusAccepted)
				}
			}))
			wantText(t, f.text("mcp__web__get", `{"id":`+id+`,"price":1.10}`), id, "1.10")
			wantText(t, string(f.Tools(t.Context())[0].Schema), id)
		})
	}
}

func TestEndlessEventIsRefused(t *testing.T) {
	poolOf(t, serving(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for line, err := "data: "+strings.Repeat("x", 1<<20)+"\n", error(nil); err == nil; {
			_, err = io.WriteString(w, line)
		}
	})).wantWarning("16 MiB")
}

func FuzzEventMessages(f *testing.F) {
	f.Add(`{"content":[{"type":"x"}],"_meta":{"a":1},"isError":true}`, ": a\r\n\r\nevent: endpoint\ndata: /here\n\n")
	f.Fuzz(func(t *testing.T, result, before string) {
		stream := before + "\n\n\ndata: " + `{"jsonrpc":"2.0","id":1,"result":` + result + "}\n\n"
		read, err := io.ReadAll(eventMessages(strings.NewReader(stream)))
		if err != nil {
			t.Fatal(err)
		}
		if !gjson.Valid(result) || !gjson.Get(result, "content").Exists() || strings.ContainsAny(result, "\r\n") || strings.ToValidUTF8(result, "") != result {
			return
		}
		last := read[bytes.LastIndex(read, []byte("\ndata: "))+len("\ndata: "):]
		if got := gjson.GetBytes(last, "result._meta."+verbatimKey).Str; got != strings.TrimSpace(result) {
			t.Errorf("%q came through as %q", result, got)
		}
	})
}
