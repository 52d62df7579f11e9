package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/tools"
)

// TestMain lets this program play a server. That server is written without the
// SDK, so that it can break the rules.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "play" {
		play(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

func play(role string) {
	switch role {
	case "dead":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("TOKEN"))
		os.Exit(3)
	case "noisy":
		fmt.Println("Listening on stdio...\n\n{\"level\":\"info\"}")
	case "gated": // waits for the test to hang up
		gate, _ := net.Dial("tcp", os.Getenv("GATE"))
		_, _ = io.Copy(io.Discard, gate)
	case "parent":
		_ = exec.Command(os.Args[0], "play", "gated").Start()
		defer time.Sleep(time.Hour) // ignores the end of its input
	}
	lines := bufio.NewScanner(os.Stdin)
	for opened := false; lines.Scan(); opened = true {
		request := gjson.Parse(lines.Text())
		if !opened && request.Get("method").Str != "initialize" {
			os.Exit(1)
		}
		if !request.Get("id").Exists() {
			continue
		}
		if answer := answer(role, request); answer != "" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\r\n", request.Get("id").Raw, answer)
		}
		if role == "deaf" && request.Get("method").Str == "tools/list" {
			time.Sleep(time.Hour)
		}
	}
}

func answer(role string, request gjson.Result) string {
	switch method := request.Get("method").Str; {
	case method == "initialize":
		return `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
	case role == "toolless":
		return `"error":{"code":-32601,"message":"Method not found"}`
	case method == "tools/list" && role == "paged":
		page := min(request.Get("params.cursor").Int(), 2)
		var listed []string
		for i := range int64(30) {
			listed = append(listed, fmt.Sprintf(`{"name":"t%02d","inputSchema":{}}`, 89-page*30-i))
		}
		return fmt.Sprintf(`"result":{"tools":[%s],"nextCursor":"%d"}`, strings.Join(listed, ","), min(page+1, 2))
	case method == "tools/list" && role == "odd":
		return `"result":{"tools":[null,{"name":"scalar","inputSchema":{"type":"string"}},{"name":"bare"},` +
			`{"name":"widget","_meta":{"ui":{"visibility":["app"]}}},` +
			`{"name":"look","annotations":{"readOnlyHint":true},"inputSchema":{"anyOf":[{"properties":{"a":{}}}]}}]}`
	case method == "tools/list":
		return `"result":{"tools":[{"name":"do.it","inputSchema":{"type":"object"}}]}`
	}
	return act(request.Get("params.arguments"))
}

// act does what a call's arguments say.
func act(arguments gjson.Result) string {
	text := fmt.Sprint("pid ", os.Getpid())
	switch arguments.Get("act").Str {
	case "answer":
		return `"result":` + arguments.Get("with").Raw
	case "refuse":
		return `"error":{"code":-32602,"message":"bad token ` + os.Getenv("TOKEN") + `"}`
	case "garble":
		return `"result":{"structuredContent":{"mean":NaN}}`
	case "nest":
		return `"result":{"structuredContent":` + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6) + `}`
	case "hang":
		return ""
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("chatter\n", 32<<10)+"out of cheese")
		os.Exit(7)
	case "log":
		fmt.Fprint(os.Stderr, strings.Repeat("x", 256<<10))
	case "flood":
		text = strings.Repeat("x", maxMessage)
	case "where":
		dir, _ := os.Getwd()
		text = dir + " " + strings.Join(os.Environ(), " ")
	}
	quoted, _ := json.Marshal(text)
	return `"result":{"content":[{"type":"text","text":` + string(quoted) + `}]}`
}

func playing(role string) Server {
	self, _ := os.Executable()
	return Server{Name: role, Transport: "stdio", Command: self, Args: []string{"play", role}, Env: map[string]string{"TOKEN": "hunter2-token"}}
}

// A fixture is a pool and the warnings that it has given.
type fixture struct {
	*Pool
	t      *testing.T
	warned []string
	ask    askFunc
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t}
	f.Pool = NewPool(Config{
		Cwd: t.TempDir(), Version: "test",
		Env:  func() []string { return []string{"BASE=base", "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"} },
		Warn: func(title, detail string) { f.warned = append(f.warned, title+": "+detail) },
	})
	f.startWait = time.Minute
	t.Cleanup(f.Close)
	return f
}

func poolOf(t *testing.T, servers ...Server) *fixture {
	f := newFixture(t)
	f.Set(servers)
	return f
}

func (f *fixture) names() (names []string) {
	for _, tool := range f.Tools(f.t.Context()) {
		names = append(names, tool.Name)
	}
	return names
}

func (f *fixture) call(ctx context.Context, name, arguments string) (tools.Output, error) {
	for _, tool := range f.Tools(f.t.Context()) {
		if tool.Name == name {
			action, err := tool.Prepare(json.RawMessage(arguments))
			want := []tools.Need{{Kind: tools.External, Target: name}}
			if err != nil || !slices.Equal(action.Needs, want) && !strings.HasSuffix(name, "__list_resources") {
				f.t.Errorf("needs %v, %v; want %v", action.Needs, err, want)
			}
			return action.Run(ctx, tools.Runtime{Ask: f.ask})
		}
	}
	return tools.Output{}, fmt.Errorf("no tool %s among %v; warnings: %v", name, f.names(), f.warned)
}

func (f *fixture) text(name, arguments string) string {
	f.t.Helper()
	out, err := f.call(f.t.Context(), name, arguments)
	if err != nil {
		f.t.Fatal(err)
	}
	return out.Text
}

func (f *fixture) expand(command, typed string) string {
	parts, err := f.Expand(f.t.Context(), command, typed)
	if err != nil {
		return err.Error()
	}
	return parts[0].Text
}

// await is for changes of which a pool has no event.
func (f *fixture) await(holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("the change never came")
		}
	}
}

// wantWarning checks that there has been one warning, and what it holds.
func (f *fixture) wantWarning(parts ...string) {
	f.t.Helper()
	f.names()
	if len(f.warned) != 1 {
		f.t.Fatalf("warnings: %q, want one", f.warned)
	}
	wantText(f.t, f.warned[0], parts...)
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
	if strings.Contains(text, "hunter2") {
		t.Errorf("%q holds a secret", text)
	}
}
