//go:build unix

package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"sluice/engine/config"
)

// interrupt, as an answer, stands for a signal from outside.
const interrupt = "<signal>"

// converse logs in at a real terminal. The script alternates what to wait for
// and what to type then. It returns all that the terminal showed.
func converse(t *testing.T, src config.Source, args []string, script ...string) (string, error) {
	t.Helper()
	return converseIn(t, pty.Winsize{}, src, args, script...)
}

func converseIn(t *testing.T, size pty.Winsize, src config.Source, args []string, script ...string) (string, error) {
	t.Helper()
	user, tty, err := pty.Open()
	if err != nil {
		t.Skip("there are no terminals here:", err)
	}
	defer user.Close()
	if err := pty.Setsize(tty, &size); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer tty.Close()
		before, _ := term.GetState(int(tty.Fd()))
		err := Login(ctx, src, args, tty, tty, tty)
		if after, _ := term.GetState(int(tty.Fd())); !reflect.DeepEqual(before, after) {
			t.Error("the terminal was not put back as it was")
		}
		fmt.Fprint(tty, "<exit>")
		done <- err
	}()
	var screen []byte
	script = append(script, "<exit>", "")
	for seen := 0; len(script) > 0; script, seen = script[2:], len(screen) {
		for !strings.Contains(string(screen[seen:]), script[0]) {
			if strings.Contains(string(screen), "<exit>") {
				t.Fatalf("login ended with %v before %q:\n%s", <-done, script[0], screen)
			}
			screen = append(screen, readSome(t, user)...)
		}
		if script[1] == interrupt {
			cancel()
		} else if script[1] != "" {
			_, _ = io.WriteString(user, script[1]) // a failure shows in the next read
		}
	}
	return string(screen), <-done
}

func readSome(t *testing.T, user *os.File) []byte {
	buffer := make([]byte, 4096)
	n, err := user.Read(buffer)
	if err != nil {
		t.Fatal(err)
	}
	return buffer[:n]
}

func TestLoginInATerminal(t *testing.T) {
	s, src := serve(t, &server{key: goodKey}), newSource(t)
	for i := range 40 {
		s.models = append(s.models, fmt.Sprint("model-", i))
	}
	s.models = append(s.models, "Coder-small", "Coder-large")
	screen, err := converse(t, src, nil,
		"Provider: ", "99\r",
		"Provider: ", "Custom\r",
		"/v1: ", "box.test\r",
		"/v1: ", s.url+"\r",
		"[chat]: ", "\r",
		"[custom]: ", "my box\r",
		"[custom]: ", "box\r",
		"(Enter for none): ", "the-bad-key\r",
		"Another API key (Enter to go on without): ", " "+goodKey+"x\x7f\r",
		"Model: ", "coder\r",
		"Model: ", "2\r",
	)
	if err != nil {
		t.Fatal(err)
	}
	wantOutput(t, screen, "Anthropic", "from the list", "must be an address", "cannot be called", "Wrong key", "and 12 more", "Saved")
	wantSaved(t, src, "box/Coder-large", s.url, goodKey)
}

func TestProvidersFitASmallTerminal(t *testing.T) {
	for size, last := range map[pty.Winsize]string{{Rows: 8, Cols: 80}: "Another server", {Rows: 6, Cols: 44}: "and 13 more; give a name, or custom"} {
		screen, _ := converseIn(t, size, newSource(t), []string{"--no-check"}, "Provider: ", "vllm\r", "/v1]: ", interrupt)
		list, _, _ := strings.Cut(screen, "Provider: ")
		wantOutput(t, list, "Anthropic", "OpenAI", last)
		lines := strings.Split(list, "\r\n")
		if len(lines) > int(size.Rows) || slices.ContainsFunc(lines, func(line string) bool { return len(line) > int(size.Cols) }) {
			t.Errorf("this does not fit %d rows of %d:\n%s", size.Rows, size.Cols, list)
		}
	}
}

// Zed resizes a terminal only after its program has started.
func TestListWaitsForTheTerminalsRealSize(t *testing.T) {
	user, tty, err := pty.Open()
	if err != nil {
		t.Skip("there are no terminals here:", err)
	}
	defer user.Close()
	defer tty.Close()
	resize := func(size pty.Winsize) {
		if err := pty.Setsize(tty, &size); err != nil {
			t.Error(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		resize(pty.Winsize{Rows: 6, Cols: 100})
		time.AfterFunc(time.Second, func() { resize(pty.Winsize{Rows: 15, Cols: 30}) })
		var screen strings.Builder
		l := login{console: newConsole(tty, &screen), out: &screen}
		if listed := l.showList(slices.Repeat([]string{"a provider's name"}, 19), ""); listed != 12 || strings.Count(screen.String(), "\n") != 13 {
			t.Errorf("this is not laid out for 15 rows of 30:\n%s", &screen)
		}
	})
}

func TestLoginToAServerWithoutAList(t *testing.T) {
	s, src := serve(t, &server{models: []string{"m"}, unlisted: true}), newSource(t)
	screen, _ := converse(t, src, []string{"--provider", "llamacpp", "--base-url", s.url}, "Model: ", "\r", "Model: ", "m\r")
	wantOutput(t, screen, "did not list its models", "Saved")
	wantSaved(t, src, "llamacpp/m", s.url, "")
}

func TestLoginToAHostedPreset(t *testing.T) {
	src := newSource(t)
	screen, _ := converse(t, src, []string{"--no-check"},
		"Provider: ", "groq\r", "API key: ", "\r", "API key: ", goodKey+"\r", "Model [openai/gpt-oss-120b]: ", "\r")
	wantOutput(t, screen, "Saved")
	wantSaved(t, src, "groq/openai/gpt-oss-120b", "https://api.groq.com/openai/v1", goodKey)
}

func TestLeavingLogin(t *testing.T) {
	for _, answer := range []string{"\x03", "\x04", interrupt} {
		src := newSource(t)
		if _, err := converse(t, src, []string{"--no-check"}, "Provider: ", "1\r", "API key: ", answer); !errors.Is(err, ErrCancelled) {
			t.Errorf("%q: got %v", answer, err)
		}
		wantNothingSaved(t, src)
	}
}

func TestLoginStopsAtABrokenFile(t *testing.T) {
	src := newSource(t)
	writeFile(t, filepath.Join(src.ConfigDir(), "config.yaml"), "mode: ask\ncolour: x\n")
	_, err := converse(t, src, []string{"--no-check"})
	wantOutput(t, fmt.Sprint(err), "config.yaml:2: unknown setting colour")
}
