package jsonrpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// exchange gives a connection its whole input, answers each request with its method, and returns the lines written.
func exchange(input string) []string {
	var out bytes.Buffer
	conn := New(strings.NewReader(input), &out)
	defer conn.Close()
	for request := range conn.Requests() {
		conn.Later(func() { request.Reply(request.Method, nil) })
	}
	written := make(chan struct{})
	conn.Later(func() { close(written) })
	<-written
	return slices.Collect(strings.Lines(out.String()))
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		"", "\r", "null", "[]", "{", "\xff", "\ufeff{}", strings.Repeat("[", 300),
		`{"jsonrpc":"2.0","id":1,"method":"m","params":{}}`,
		`{"jsonrpc":"2.0","id":-1,"method":"m"}`,
		`{"jsonrpc":"2.0","id":1.5,"method":"m"}`,
		`{"jsonrpc":"2.0","id":null,"method":"m"}`,
		`{"jsonrpc":"2.0","id":1,"id":null,"method":"m"}`,
		`{"jsonrpc":"2.0","id":1,"method":"m","result":1}`,
		`{"jsonrpc":"2.0","method":"m"}`,
		`{"jsonrpc":"2.0","id":1,"result":null}`,
		`{"jsonrpc":"2.0","id":1,"error":7}`,
		`{"jsonrpc":"2.0","error":{}}`,
		`{"jsonrpc":"2.0"}`,
		"{\"id\":\"\xff\"}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		const last = `{"jsonrpc":"2.0","id":"last","result":"ping"}` + "\n"
		lines := exchange(input + "\n" + `{"jsonrpc":"2.0","id":"last","method":"ping"}`)
		if !slices.Contains(lines, last) || len(lines) > strings.Count(input, "\n")+2 {
			t.Fatalf("want at most one answer a line, the last request's among them; got %q", lines)
		}
		for _, line := range lines {
			if !json.Valid([]byte(line)) || !utf8.ValidString(line) || !gjson.Get(line, "id").Exists() {
				t.Fatalf("not a response: %q", line)
			}
		}
	})
}

func FuzzReadLine(f *testing.F) {
	f.Add("\ufeffa\r\n\n" + strings.Repeat("longer than the buffer ", 3) + "\nno newline")
	f.Fuzz(func(t *testing.T, input string) {
		in := bufio.NewReaderSize(strings.NewReader(input), 16)
		for whole := range strings.Lines(input) {
			want := strings.TrimRight(strings.TrimPrefix(whole, "\ufeff"), "\r\n")
			if got, err := ReadLine(in); err != nil || string(got) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		if got, err := ReadLine(in); !errors.Is(err, io.EOF) {
			t.Fatalf("past the end: %q, %v", got, err)
		}
	})
}
