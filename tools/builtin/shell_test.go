//go:build unix

package builtin

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// A sandboxed command begins as a copy of the test program.
func init() { sandbox.Enter() }

// A shellFixture is a shell in a folder of its own.
type shellFixture struct {
	*Shell
	t     testing.TB
	dir   string
	notes chan string
}

func newShellFixture(t testing.TB, env ...string) *shellFixture {
	f := &shellFixture{t: t, dir: t.TempDir(), notes: make(chan string, 100)}
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	f.Shell = NewShell(ShellConfig{
		Cwd: f.dir, OutputDir: t.TempDir(),
		Env:      func() []string { return env },
		Writable: func() []string { return []string{f.dir} },
		Finished: func(note string) { f.notes <- note },
	})
	f.startWait = 0
	t.Cleanup(f.Close)
	return f
}

// call runs bash or job, by the type of args.
func (f *shellFixture) call(ctx context.Context, rt tools.Runtime, args any) (tools.Output, error) {
	tool := f.bashTool()
	if _, ok := args.(jobArgs); ok {
		tool = f.jobTool()
	}
	arguments, _ := json.Marshal(args)
	action, err := tool.Prepare(arguments)
	if err != nil {
		return tools.Output{}, err
	}
	return action.Run(ctx, rt)
}

func (f *shellFixture) must(args any) tools.Output {
	f.t.Helper()
	out, err := f.call(f.t.Context(), tools.Runtime{}, args)
	if err != nil {
		f.t.Fatal(err)
	}
	return out
}

func (f *shellFixture) want(args any, text string) {
	f.t.Helper()
	if out := f.must(args); out.Text != text {
		f.t.Errorf("%+v gave %q, want %q", args, out.Text, text)
	}
}

func (f *shellFixture) wantError(err error, part string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		f.t.Errorf("the error is %v, want one with %q", err, part)
	}
}

// fifo makes a named pipe, by which a test and a script wait for each other.
func (f *shellFixture) fifo(name string) string {
	path := filepath.Join(f.dir, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		f.t.Fatal(err)
	}
	return path
}

// signal lets a script's `read <fifo` go on.
func (f *shellFixture) signal(fifo string) {
	if err := os.WriteFile(fifo, []byte("\n"), 0); err != nil {
		f.t.Error(err)
	}
}

// holders waits for a script to open a fifo. Its result waits for all that hold it to end.
func (f *shellFixture) holders(fifo string) (gone func()) {
	file, err := os.Open(fifo)
	if err != nil {
		f.t.Fatal(err)
	}
	return func() {
		defer file.Close()
		_ = file.SetReadDeadline(time.Now().Add(20 * time.Second))
		if _, err := io.ReadAll(file); err != nil {
			f.t.Errorf("a process lives on: %v", err)
		}
	}
}

func TestShellToolsAreSmall(t *testing.T) {
	size := 0
	for _, tool := range NewShell(ShellConfig{}).Tools() {
		tool.Traits = event.Traits{} // they are not sent
		spec, err := json.Marshal(tool.ToolSpec)
		if err != nil || !strings.Contains(string(spec), string(tool.Schema)) {
			t.Errorf("the schema of %s is not compact JSON: %v", tool.Name, err)
		}
		size += len(spec) + len(`{"type":"function","function":},`)
	}
	if size > 1510 {
		t.Errorf("the tools take %d bytes of every request", size)
	}
}

func TestShellCloseEndsEverything(t *testing.T) {
	f := newShellFixture(t)
	job, child := f.fifo("job"), f.fifo("child")
	f.must(bashArgs{Command: "sleep 60 >job", Background: true})
	f.must(bashArgs{Command: "sleep 60 >child 2>&1 &"})
	jobGone, childGone := f.holders(job), f.holders(child)
	f.Close()
	jobGone()
	childGone()
	if len(f.notes) > 0 {
		t.Errorf("noted %q", <-f.notes)
	}
	_, err := f.call(t.Context(), tools.Runtime{}, bashArgs{Command: "true"})
	f.wantError(err, "session has ended")
}
