package conformance

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/acp"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/config"
)

// A bareEditor has one session and one request at a time. It checks and keeps nothing, so it costs next to nothing.
type bareEditor struct {
	t       testing.TB
	place   *editor.Place
	in      io.WriteCloser
	out     *bufio.Scanner
	cmd     *exec.Cmd // nil for an agent in this process
	session string
	// heard, if set, is given each notification.
	heard    func(line []byte)
	received int // bytes
}

func newBareEditor(t testing.TB, place *editor.Place, in io.WriteCloser, out io.Reader) *bareEditor {
	e := &bareEditor{t: t, place: place, in: in, out: bufio.NewScanner(out)}
	e.out.Buffer(make([]byte, 64<<10), 1<<30)
	e.send("initialize", "protocolVersion", 1)
	e.result()
	return e
}

// launchBare starts the real program.
func launchBare(t testing.TB, place *editor.Place, env []string) *bareEditor {
	cmd := place.Command(append(env, "SLUICE_MODE=full"))
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = new(bytes.Buffer)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it has usually quit
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the agent's log:\n%.3000s", cmd.Stderr)
		}
	})
	e := newBareEditor(t, place, in, out)
	e.cmd = cmd
	return e
}

// serveBare starts an agent in this process, where a profile sees it. It ends with the test.
func serveBare(t testing.TB, env []string) *bareEditor {
	place := editor.NewPlace(t)
	agentIn, in := io.Pipe()
	out, agentOut := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		acp.Serve(context.Background(), acp.Config{Source: config.Source{Environ: append(place.Environ(), env...)}}, agentIn, agentOut)
	}()
	t.Cleanup(func() {
		in.Close()
		out.Close()
		<-done
	})
	return newBareEditor(t, place, in, out)
}

// quit waits for the real program to end well.
func (e *bareEditor) quit() {
	e.t.Helper()
	e.in.Close()
	must(e.t, e.cmd.Wait())
}

func (e *bareEditor) open() *bareEditor {
	e.send("session/new", "cwd", e.place.Workspace, "mcpServers", []string{})
	e.session = e.result().Get("sessionId").Str
	return e
}

func (e *bareEditor) write(text string) {
	_, _ = io.WriteString(e.in, text) // if the agent has gone, the next read says so
}

func (e *bareEditor) send(method string, params ...any) {
	e.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, model.JSON(params...)))
}

func (e *bareEditor) prompt(text string) {
	e.send("session/prompt", "sessionId", e.session, "prompt", []editor.Params{editor.Text(text)})
}

func (e *bareEditor) run(text string) {
	e.t.Helper()
	e.prompt(text)
	e.ends("end_turn")
}

func (e *bareEditor) ends(stopReason string) {
	e.t.Helper()
	if got := e.result().Get("stopReason").Str; got != stopReason {
		e.t.Fatalf("the turn ended with %q, want %q", got, stopReason)
	}
}

func (e *bareEditor) line() []byte {
	if !e.out.Scan() {
		e.t.Fatalf("the agent's output has ended (%v)", e.out.Err())
	}
	e.received += len(e.out.Bytes()) + 1
	return e.out.Bytes()
}

// awaitText reads up to the next words of the agent's.
func (e *bareEditor) awaitText() {
	for !bytes.Contains(e.line(), []byte(editor.Agent)) {
		continue
	}
}

func (e *bareEditor) response() gjson.Result {
	for {
		line := e.line()
		if !bytes.Contains(line[:min(len(line), 64)], []byte(`"method":`)) {
			return gjson.ParseBytes(line)
		}
		if e.heard != nil {
			e.heard(line)
		}
	}
}

func (e *bareEditor) result() gjson.Result {
	e.t.Helper()
	response := e.response()
	if response.Get("error").Exists() {
		e.t.Fatalf("an error response: %.1000s", response.Raw)
	}
	return response.Get("result")
}
