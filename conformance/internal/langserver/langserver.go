// Package langserver is a language server for tests, which a test binary becomes when it is started as one.
//
// It serves .fake files, in which each line is a word and a name:
//
//	BROKEN x  is the error "undefined: x", and WARN x a warning
//	USE x     is the error "no such x", unless some file has DEF x
//	WAIT f    holds back all answers until the file f exists
//	TRY f     is an error that says whether f could be read and written
//	PID       is an error that names the process
//	CRASH     ends it
//
// Like a real server, it reads a file that is not open only at the start and when it is told of a change.
package langserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"
)

// A Style is how the server gives its findings.
type Style string

// The styles.
const (
	Pushes Style = "pushes"
	Terse  Style = "terse" // pushes, but nothing for a file that has always been clean
	Pulled Style = "pulled"
)

const flag = "--language-server"

// Settings returns those that name this binary as the server "fake".
func Settings(style Style) string {
	self, _ := os.Executable() // sluice would report that it is missing
	return fmt.Sprintf("language_servers:\n  fake: {command: %q, args: [%s, %s], extensions: [fake]}\n", self, flag, style)
}

// Enter belongs in TestMain. It never returns in a process that was started as the server.
func Enter() {
	if len(os.Args) != 3 || os.Args[1] != flag {
		return
	}
	s := &server{style: Style(os.Args[2]), texts: map[string]string{}, versions: map[string]int64{}, faulted: map[string]bool{}}
	stream := jsonrpc2.NewBufferedStream(stdio{}, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(s.handle)).DisconnectNotify()
	os.Exit(0)
}

type stdio struct{}

func (stdio) Read(p []byte) (int, error)  { return os.Stdin.Read(p) }
func (stdio) Write(p []byte) (int, error) { return os.Stdout.Write(p) }
func (stdio) Close() error                { return nil }

type object = map[string]any

type server struct {
	style    Style
	texts    map[string]string // by URI
	versions map[string]int64  // of those that are open
	faulted  map[string]bool
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, message *jsonrpc2.Request) (any, error) {
	encoded, _ := json.Marshal(message.Params)
	params := gjson.ParseBytes(encoded)
	uri := params.Get("textDocument.uri").Str
	switch message.Method {
	case "initialize":
		paths, _ := filepath.Glob(filepath.Join(pathOf(params.Get("rootUri").Str), "*.fake"))
		for _, path := range paths {
			s.read((&url.URL{Scheme: "file", Path: path}).String())
		}
		return object{"capabilities": object{"diagnosticProvider": s.style == Pulled}}, nil
	case "exit":
		os.Exit(0)
	case "textDocument/diagnostic":
		return object{"kind": "full", "items": s.diagnose(uri)}, nil
	case "textDocument/definition", "textDocument/references", "textDocument/rename":
		return s.navigate(message.Method, params), nil
	case "textDocument/didOpen", "textDocument/didChange":
		s.texts[uri] = params.Get("textDocument.text").Str + params.Get("contentChanges.0.text").Str
		s.versions[uri] = params.Get("textDocument.version").Int()
	case "textDocument/didClose":
		delete(s.versions, uri)
		s.read(uri)
	case "workspace/didChangeWatchedFiles":
		for _, changed := range params.Get("changes.#.uri").Array() {
			s.read(changed.Str)
		}
	default:
		return nil, nil
	}
	for uri := range s.texts {
		if s.style == Pulled {
			break
		}
		found := s.diagnose(uri)
		if s.faulted[uri] = s.faulted[uri] || len(found) > 0; s.faulted[uri] || s.style == Pushes {
			_ = conn.Notify(ctx, "textDocument/publishDiagnostics", object{"uri": uri, "version": s.versions[uri], "diagnostics": found})
		}
	}
	return nil, nil
}

func pathOf(uri string) string {
	parsed, _ := url.Parse(uri)
	return parsed.Path
}

func (s *server) read(uri string) {
	if _, open := s.versions[uri]; !open {
		data, _ := os.ReadFile(pathOf(uri))
		s.texts[uri] = string(data)
	}
}

func span(line, start, end int) object {
	return object{"start": object{"line": line, "character": start}, "end": object{"line": line, "character": end}}
}

func (s *server) diagnose(uri string) []object {
	found := []object{}
	for i, line := range strings.Split(s.texts[uri], "\n") {
		report := func(severity int, message ...any) {
			found = append(found, object{"range": span(i, 0, 1), "severity": severity, "message": fmt.Sprint(message...)})
		}
		switch word, name, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "BROKEN":
			report(1, "undefined: ", name)
		case "WARN":
			report(2, "doubtful: ", name)
		case "USE":
			if len(s.places(name, "DEF ")) == 0 {
				report(1, "no such ", name)
			}
		case "WAIT":
			for _, err := os.Stat(name); err != nil; _, err = os.Stat(name) {
				time.Sleep(10 * time.Millisecond)
			}
		case "TRY":
			data, _ := os.ReadFile(name)
			report(1, fmt.Sprintf("%s: read %t, wrote %t", name, len(data) > 0, os.WriteFile(name, []byte("spoilt"), 0o600) == nil))
		case "PID":
			report(1, "process ", os.Getpid())
		case "CRASH":
			fmt.Fprintln(os.Stderr, "error: out of luck\nand a trace")
			os.Exit(1)
		}
	}
	return found
}

var word = regexp.MustCompile(`[\pL\d]+`)

// words yields each word of a line, with its place in UTF-16 units.
func words(line string, yield func(text string, start, end int)) {
	for _, at := range word.FindAllStringIndex(line, -1) {
		yield(line[at[0]:at[1]], len(utf16.Encode([]rune(line[:at[0]]))), len(utf16.Encode([]rune(line[:at[1]]))))
	}
}

// places lists where a name is, on lines that start with a prefix.
func (s *server) places(name, prefix string) (found []object) {
	for uri, text := range s.texts {
		for i, line := range strings.Split(text, "\n") {
			words(line, func(text string, start, end int) {
				if text == name && strings.HasPrefix(line, prefix) {
					found = append(found, object{"uri": uri, "range": span(i, start, end)})
				}
			})
		}
	}
	return found
}

func (s *server) navigate(method string, params gjson.Result) any {
	name, at := "", int(params.Get("position.character").Int())
	words(strings.Split(s.texts[params.Get("textDocument.uri").Str], "\n")[params.Get("position.line").Int()], func(text string, start, end int) {
		if start <= at && at < end {
			name = text
		}
	})
	switch method {
	case "textDocument/definition":
		return s.places(name, "DEF ")
	case "textDocument/references":
		return s.places(name, "")
	}
	changes := map[string][]object{}
	for _, place := range s.places(name, "") {
		uri := place["uri"].(string)
		changes[uri] = append(changes[uri], object{"range": place["range"], "newText": params.Get("newName").Str})
	}
	return object{"changes": changes}
}
