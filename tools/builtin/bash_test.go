//go:build unix

package builtin

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/sandbox"
)

func TestBashResults(t *testing.T) {
	t.Setenv("SOME_API_KEY", "secret")
	f := newShellFixture(t, "PAGER=less")
	if err := os.WriteFile(filepath.Join(f.dir, ".env"), []byte("DB_NAME=live\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command, text string
		exit          event.Exit
	}{
		{`printf '%s' 'a != b'`, "a != b", event.Exit{}},
		{"true", "[no output]", event.Exit{}},
		{"echo 1; echo 2 >&2; printf 3; exit 4", "1\n2\n3\n[exit status 4]", event.Exit{Code: 4}},
		{"kill -TERM $$", "[killed by SIGTERM]", event.Exit{Code: 143, Signal: "SIGTERM"}},
		{"cat; (: </dev/tty) 2>/dev/null || echo no terminal", "no terminal\n", event.Exit{}},
		{`echo "$PAGER,$DB_NAME,$SOME_API_KEY"`, "cat,,\n", event.Exit{}},
		{`printf 'bad \377'`, "bad ?", event.Exit{}},
		{"mkdir build; cd build; rm -rf ../build", "[no output]", event.Exit{}},
		{"pwd", f.dir + "\n", event.Exit{}},
	} {
		out := f.must(bashArgs{Command: c.command})
		if out.Text != c.text || *out.Exit != c.exit || out.Failed != (c.exit.Code != 0) {
			t.Errorf("%s: %q, %+v, failed: %v", c.command, out.Text, *out.Exit, out.Failed)
		}
	}
}

func TestBashNeeds(t *testing.T) {
	action, err := NewShell(ShellConfig{}).bashTool().Prepare([]byte(`{"command":" ls\n","timeout_ms":1e4,"unsandboxed":true}`))
	if want := []tools.Need{{Kind: tools.Execute, Target: " ls\n", Unconfined: true}}; err != nil || !slices.Equal(action.Needs, want) {
		t.Errorf("%+v, %v", action.Needs, err)
	}
}

func TestBashSaysWhyItCannotRun(t *testing.T) {
	f := newShellFixture(t)
	_, err := f.call(t.Context(), tools.Runtime{}, bashArgs{Command: " "})
	f.wantError(err, "empty")
	os.Remove(f.dir)
	_, err = f.call(t.Context(), tools.Runtime{}, bashArgs{Command: "true"})
	f.wantError(err, f.dir)
}

func TestBashOpensNoEditor(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git")
	}
	f := newShellFixture(t, "EDITOR=vim", "GIT_EDITOR=vim")
	out := f.must(bashArgs{Command: "git init -q . && git -c user.name=t -c user.email=t@example.com commit --allow-empty"})
	if !out.Failed || !strings.Contains(out.Text, "No editor can be opened") {
		t.Errorf("got %q", out.Text)
	}
}

func TestBashOutputIsLive(t *testing.T) {
	f := newShellFixture(t)
	gate := f.fifo("gate")
	var shown []string
	rt := tools.Runtime{Progress: func(text string) {
		if shown = append(shown, text); len(shown) == 1 {
			f.signal(gate)
		}
	}}
	_, err := f.call(t.Context(), rt, bashArgs{Command: `printf 'a\360\237'; read x <gate; printf '\230\200'`})
	if err != nil || !slices.Equal(shown, []string{"a", "😀"}) {
		t.Errorf("shown %q, %v", shown, err)
	}
}

func TestBashFloodKeepsItsEnd(t *testing.T) {
	f := newShellFixture(t)
	var shown strings.Builder
	rt := tools.Runtime{Progress: func(text string) { shown.WriteString(text) }}
	out, err := f.call(t.Context(), rt, bashArgs{Command: "yes 😀 | head -n 2000000; echo last"})
	if err != nil || len(out.Text) > tools.MaxResult || !utf8.ValidString(out.Text) || !strings.HasSuffix(out.Text, "😀\nlast\n") {
		t.Errorf("the result has %d bytes, %v", len(out.Text), err)
	}
	if shown.Len() > 400<<10 || !strings.Contains(shown.String(), "not shown") || !strings.HasSuffix(shown.String(), "😀\nlast\n") {
		t.Errorf("the editor got %d bytes", shown.Len())
	}
	saved, _ := filepath.Glob(filepath.Join(f.config.OutputDir, "*"))
	if len(saved) != 1 || !strings.Contains(out.Text, saved[0]) {
		t.Fatalf("saved in %q", saved)
	}
	if info, err := os.Stat(saved[0]); err != nil || info.Size() != 10_000_005 {
		t.Errorf("the file is %+v, %v", info, err)
	}
}

func TestBashCancelKillsWhileTheEditorStalls(t *testing.T) {
	f := newShellFixture(t)
	held := f.fifo("held")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rt := tools.Runtime{Progress: func(string) {
		gone := f.holders(held)
		cancel()
		gone()
	}}
	out, err := f.call(ctx, rt, bashArgs{Command: "echo so far; sh -c 'sleep 60; true' >held & wait"})
	if !errors.Is(err, context.Canceled) || out.Text != "so far\n" || out.Exit != nil {
		t.Errorf("%+v, %v", out, err)
	}
}

func TestBashTimeout(t *testing.T) {
	f := newShellFixture(t)
	_, err := f.call(t.Context(), tools.Runtime{}, bashArgs{Command: "sleep 60", TimeoutMs: 20})
	f.wantError(err, "timed out after 20ms")
	if got := commandTimeout(1e300); got != maxCommandTimeout {
		t.Errorf("a huge timeout is %v", got)
	}
}

func TestBashChildOutlivesTheCall(t *testing.T) {
	f := newShellFixture(t)
	gate, reply := f.fifo("gate"), f.fifo("reply")
	out := f.must(bashArgs{Command: "(trap '' PIPE; read x <gate; seq 100000; echo $? >reply) & echo back"})
	if !strings.HasPrefix(out.Text, "back\n[A process is still running") {
		t.Errorf("got %q", out.Text)
	}
	f.signal(gate)
	if status, err := os.ReadFile(reply); string(status) != "0\n" {
		t.Errorf("the child's write ended with %q, %v", status, err)
	}
}

func TestBashSandboxed(t *testing.T) {
	f, rt := newShellFixture(t), tools.Runtime{Sandboxed: true}
	long := "echo ok >made; cat made #" + strings.Repeat("x", 200<<10)
	out, err := f.call(t.Context(), rt, bashArgs{Command: long})
	if why := sandbox.Available(); why != nil {
		f.wantError(err, why.Error())
		f.want(bashArgs{Command: "ls"}, "[no output]")
		return
	}
	if err != nil || out.Text != "ok\n" {
		t.Errorf("%q, %v", out.Text, err)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := bashArgs{Command: fmt.Sprintf("echo >/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)}
	if f.must(connect).Failed {
		t.Skip("install bash")
	}
	if out, err := f.call(t.Context(), rt, connect); err != nil || !out.Failed || !strings.Contains(out.Text, "unsandboxed") {
		t.Errorf("%q, %v", out.Text, err)
	}
}

func TestBashReadOnly(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	f := newShellFixture(t)
	f.must(bashArgs{Command: "echo 'f: Permission denied' >log"})
	for _, rt := range []tools.Runtime{{Sandboxed: true, ReadOnly: true}, {ReadOnly: true}} {
		if out, err := f.call(t.Context(), rt, bashArgs{Command: "cat log"}); err != nil || out.Text != "f: Permission denied\n" {
			t.Errorf("%q, %v", out.Text, err)
		}
		if out, err := f.call(t.Context(), rt, bashArgs{Command: "touch made"}); err != nil || !strings.Contains(out.Text, "only reads") {
			t.Errorf("%q, %v", out.Text, err)
		}
	}
	f.want(bashArgs{Command: "ls"}, "log\n")
}

func BenchmarkBashEcho(b *testing.B) {
	for _, confined := range []bool{false, true} {
		b.Run(fmt.Sprint("sandboxed=", confined), func(b *testing.B) {
			f := newShellFixture(b)
			if err := sandbox.Available(); confined && err != nil {
				b.Skip(err)
			}
			for b.Loop() {
				if out, err := f.call(b.Context(), tools.Runtime{Sandboxed: confined}, bashArgs{Command: "echo hi"}); out.Text != "hi\n" {
					b.Fatal(out.Text, err)
				}
			}
		})
	}
}
