// Package editor is a fake editor that launches sluice and speaks ACP to it.
//
// It folds updates into what a real one would show, and waits on events, never
// on time. It fails the test on a line that does not fit the schema, on an update
// out of order and, when the agent has ended, on a broken guarantee.
//
// Its methods may be called from any goroutine, but those that wait end the
// test if they wait in vain, which only the test's own goroutine may do.
package editor

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"testing"

	"sluice/acp"
	"sluice/conformance/internal/await"
	"sluice/conformance/internal/model"
	"sluice/engine/config"
	"sluice/engine/event"
)

// Config says how an agent is started. The zero value runs it in this process, where -race sees it.
type Config struct {
	// Model is the provider; without one, Env or the settings must name it.
	Model *model.Server
	// Place is made afresh if it is nil.
	Place *Place
	// Files are written to the workspace first, and Settings, if any, to config.yaml.
	Files    map[string]string
	Settings string
	// Mode is SLUICE_MODE. Env has further variables, which outrank the rest.
	Mode event.Mode
	Env  []string
	// Name is the editor's in clientInfo, and Offers are its capabilities.
	Name   string
	Offers Offers
	// Asks answers each permission request. The default is [Allow].
	Asks Answer

	// Binary runs the real program, with Args, from the home folder. Its events are known only from its journals.
	Binary bool
	Args   []string
	// Engine speaks to `sluice engine`, so there are events and no updates.
	Engine bool
	// Uninitialized leaves initialize to the test.
	Uninitialized bool
	// BrokenJournal is for a test that keeps the journal from matching the stream.
	BrokenJournal bool
	// Unchecked turns off the schema, the guarantees and recording, for a benchmark or a stress test.
	Unchecked bool
}

// Offers are an editor's capabilities.
type Offers struct{ FS, Terminal, Notices, Compaction, Subagents, Forms, Links bool }

// An Editor is connected to one agent.
type Editor struct {
	*Place
	// Initialized is the answer to initialize.
	Initialized Response

	t       testing.TB
	config  Config
	stdin   io.WriteCloser
	stdout  io.ReadCloser
	process *os.Process // nil for an agent in this process
	stop    func()      // ends the agent without ceremony
	writing sync.Mutex
	workers sync.WaitGroup // the reader, and the answers that it starts
	exited  chan struct{}
	status  int // set before exited is closed
	checked sync.Once

	state    await.Monitor
	stalled  bool
	hungUp   bool // the agent's output has ended
	stderr   bytes.Buffer
	lines    []Line
	serial   int
	pending  map[string]*Pending // by id, as JSON
	strays   []Response
	sessions map[string]*Session
	answer   Answer
	asks     []*Ask
	buffers  map[string]string
	onSave   func(path, content string) string
}

// Start starts an agent that ends with the test.
func Start(t testing.TB, c Config) *Editor {
	t.Helper()
	if c.Place == nil {
		c.Place = NewPlace(t)
	}
	for name, content := range c.Files {
		c.Place.Write(name, content)
	}
	if c.Settings != "" {
		c.Place.Settings(c.Settings)
	}

	e := &Editor{
		Place: c.Place, t: t, config: c, exited: make(chan struct{}), answer: cmp.Or(c.Asks, Allow),
		pending: map[string]*Pending{}, sessions: map[string]*Session{}, buffers: map[string]string{},
	}
	if c.Binary {
		e.launch()
	} else {
		e.serve()
	}
	e.workers.Go(e.read)
	t.Cleanup(func() {
		defer e.stop()
		e.Close()
	})
	if !c.Uninitialized {
		hello := Params{"protocolVersion": 1, "clientCapabilities": c.Offers.capabilities()}
		if c.Name != "" {
			hello["clientInfo"] = Params{"name": c.Name, "version": "1"}
		}
		e.Initialized = e.Call("initialize", hello)
	}
	return e
}

// Restart closes the agent, if it still runs, and starts another like it in the same place.
func (e *Editor) Restart() *Editor {
	e.t.Helper()
	e.Close()
	c := e.config
	c.Files, c.Settings = nil, ""
	return Start(e.t, c)
}

func (c Config) environ() (environ []string) {
	if c.Model != nil {
		environ = c.Model.Environ()
	}
	if c.Mode != "" {
		environ = append(environ, "SLUICE_MODE="+string(c.Mode))
	}
	return append(environ, c.Env...)
}

func (o Offers) capabilities() Params {
	session := Params{}
	offers := Params{"fs": Params{"readTextFile": o.FS, "writeTextFile": o.FS}, "session": session, "_meta": Params{"terminal_output": o.Terminal}}
	if o.Notices {
		session["notices"] = Params{}
	}
	if o.Compaction {
		session["compaction"] = Params{}
	}
	elicitation := Params{}
	if o.Forms {
		offers["elicitation"], elicitation["form"] = elicitation, Params{}
	}
	if o.Links {
		offers["elicitation"], elicitation["url"] = elicitation, Params{}
	}
	if o.Subagents {
		offers["subagents"] = Params{}
	}
	return offers
}

func (e *Editor) serve() {
	agentIn, stdin := io.Pipe()
	stdout, agentOut := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	e.stdin, e.stdout, e.stop = stdin, stdout, stop
	cfg := acp.Config{Source: config.Source{Environ: append(e.Environ(), e.config.environ()...)}}
	if e.config.Engine {
		cfg.Stream = acp.Events
	}
	if !e.config.Unchecked {
		cfg.Observe = func(observed event.Event) { e.state.Do(func() { e.observe(observed) }) }
	}
	go func() {
		defer close(e.exited)
		defer agentIn.Close()
		defer agentOut.Close()
		acp.Serve(ctx, cfg, agentIn, agentOut)
	}()
}

func (e *Editor) launch() {
	e.t.Helper()
	args := slices.Clone(e.config.Args)
	if e.config.Engine {
		args = append(args, "engine")
	}
	cmd := e.Command(e.config.environ(), args...)
	stdout, agentOut, err := os.Pipe() // unlike cmd's own, it is still there to read after the exit
	must(e.t, err)
	defer agentOut.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = e.Home, agentOut, stderrWriter{e}
	e.stdin, err = cmd.StdinPipe()
	must(e.t, err)
	must(e.t, cmd.Start())
	e.stdout, e.process, e.stop = stdout, cmd.Process, func() { _ = cmd.Process.Kill() }
	go func() {
		defer close(e.exited)
		_ = cmd.Wait() // the status tells
		e.status = cmd.ProcessState.ExitCode()
	}()
}

type stderrWriter struct{ e *Editor }

func (w stderrWriter) Write(data []byte) (int, error) {
	w.e.state.Do(func() { w.e.stderr.Write(data) })
	return len(data), nil
}

// Stderr returns what the real program has logged.
func (e *Editor) Stderr() string { return await.Get(&e.state, e.stderr.String) }

// PID returns the real program's process id.
func (e *Editor) PID() int { return e.process.Pid }

// Signal signals the real program.
func (e *Editor) Signal(signal os.Signal) {
	e.t.Helper()
	must(e.t, e.process.Signal(signal))
}

// Kill ends the real program as a crash would, and waits for that.
func (e *Editor) Kill() {
	e.t.Helper()
	e.Signal(os.Kill)
	e.Exit()
}

// Stall stops reading the agent's output, after the line that is being read.
func (e *Editor) Stall() { e.state.Do(func() { e.stalled = true }) }

// Unstall reads on.
func (e *Editor) Unstall() { e.state.Do(func() { e.stalled = false }) }

// CloseOutput closes the editor's end of the agent's stdout.
func (e *Editor) CloseOutput() {
	e.stdout.Close()
}

// Close ends the agent's input, and then is [Editor.Exit].
func (e *Editor) Close() int {
	e.t.Helper()
	e.stdin.Close()
	return e.Exit()
}

// Exit waits for the agent to end, checks the guarantees, and returns the exit status: -1 after a fatal signal.
func (e *Editor) Exit() int {
	e.t.Helper()
	await.For(e.t, "the agent to exit", e.exited)
	e.checked.Do(func() {
		e.Unstall()
		e.workers.Wait()
		e.stdout.Close()
		if !e.config.Unchecked {
			e.checkGuarantees()
		}
		if e.t.Failed() {
			e.t.Logf("the last lines:\n%s%s", e.tail(), e.Stderr())
		}
	})
	return e.status
}

// wait fails the test unless holds, which runs under the lock, comes true while the agent can still speak.
func (e *Editor) wait(what string, holds func() bool) {
	e.t.Helper()
	held := false
	e.state.Until(func() bool {
		held = holds()
		return held || e.hungUp
	})
	if !held {
		e.t.Fatalf("editor: gave up waiting for %s", what)
	}
}
