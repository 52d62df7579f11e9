package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/engine/event/snippet"
	"sluice/tools/process"
)

// A child is a server that runs as a process and speaks on stdio. The SDK's own
// transport will not do: it ends only the first process, gives up on a stray
// line such as a banner, and cannot abandon a write that the server ignores.
type child struct {
	redact func(string) string
	tree   *process.Tree
	stdin  io.WriteCloser
	stdout *io.PipeReader
	lines  *bufio.Scanner
	log    tail

	life     context.Context
	hangUp   context.CancelFunc
	outgoing chan []byte
	exited   chan struct{} // closed once exit is set
	exit     string
	workers  sync.WaitGroup
}

func startChild(life context.Context, server Server, config Config) (transport, error) {
	if server.Command == "" {
		return nil, errors.New("it has no command")
	}
	cmd := command(server, config)
	stdout, sink := io.Pipe()
	c := &child{stdout: stdout, lines: bufio.NewScanner(stdout), outgoing: make(chan []byte), exited: make(chan struct{})}
	c.redact = func(text string) string { return config.Redact(server.redact(text)) }
	c.lines.Buffer(nil, maxMessage)
	// WaitDelay is for a descendant that keeps the pipes open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = sink, &c.log, grace
	var err error
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.tree, err = process.Start(cmd); err != nil {
		return nil, err
	}
	c.life, c.hangUp = context.WithCancel(life)
	c.workers.Go(func() {
		_ = c.tree.Wait() // ProcessState tells of success too
		c.exit = cmd.ProcessState.String()
		close(c.exited)
		sink.Close()
	})
	c.workers.Go(c.writeLoop)
	c.workers.Go(c.supervise)
	return c, nil
}

func command(server Server, config Config) *exec.Cmd {
	env := []string{} // nil would pass on our own, with its keys
	if config.Env != nil {
		env = append(env, config.Env()...)
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env = append(env, name+"="+server.Env[name])
	}
	program, _ := process.LookPath(server.Command, env) // starting it will say what is wrong
	cmd := exec.Command(cmp.Or(program, server.Command), server.Args...)
	cmd.Dir, cmd.Env = config.Cwd, env
	return cmd
}

// writeLoop writes messages whole and in turn.
func (c *child) writeLoop() {
	for {
		select {
		case line := <-c.outgoing:
			_, _ = c.stdin.Write(line) // a server that has gone shows in Read
		case <-c.life.Done():
			return
		}
	}
}

// supervise asks the server to exit by closing its input, and then kills it.
func (c *child) supervise() {
	<-c.life.Done()
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(grace):
	}
	c.tree.Kill()
	c.stdout.Close()
	<-c.tree.Done()
}

func (c *child) Connect(context.Context) (sdk.Connection, error) { return c, nil }
func (c *child) SessionID() string                               { return "" }
func (c *child) Close() error                                    { c.hangUp(); return nil }

// Read returns the next message. Any other line goes to the log.
func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimPrefix(c.lines.Bytes(), []byte("\ufeff"))
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err == nil {
			keepVerbatim(message)
			return message, nil
		}
		if id, ok := answered(line); ok { // its call would otherwise wait out the timeout
			return &jsonrpc.Response{ID: id, Error: fmt.Errorf("its answer is not valid: %s", snippet.Shorten(c.redact(err.Error()), maxDetail))}, nil
		}
		fmt.Fprintf(&c.log, "%s\n", line)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, errHungUp
}

// answered returns the call that a broken line was meant to answer.
func answered(line []byte) (jsonrpc.ID, bool) {
	fields := gjson.GetManyBytes(line, "jsonrpc", "id", "method")
	id, err := jsonrpc.MakeID(fields[1].Num)
	return id, err == nil && bytes.HasPrefix(line, []byte("{")) && fields[0].Exists() && fields[1].Type == gjson.Number && !fields[2].Exists()
}

func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.outgoing <- append(line, '\n'):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.life.Done():
		return errHungUp
	}
}

func (c *child) finish(why error) error {
	c.hangUp()
	c.workers.Wait()
	if errors.Is(why, errHungUp) || errors.Is(why, sdk.ErrConnectionClosed) {
		why = fmt.Errorf("it ended (%s)", c.exit)
	}
	if said := strings.TrimSpace(c.redact(c.log.String())); said != "" {
		return fmt.Errorf("%w. Its last output:\n%s", why, strings.ToValidUTF8(said[max(len(said)-maxDetail, 0):], ""))
	}
	return why
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 * maxDetail
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	if len(t.text) > 2*keep {
		t.text = append(t.text[:0], t.text[len(t.text)-keep:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
