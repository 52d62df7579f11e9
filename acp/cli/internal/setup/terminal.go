package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// ErrCancelled means that the user broke off a login.
var ErrCancelled = errors.New("cancelled; nothing was saved")

// A terminal asks the user questions.
type terminal struct {
	fd     int
	out    io.Writer
	editor *term.Terminal
}

// newTerminal returns nil unless stdin is a terminal.
func newTerminal(stdin io.Reader, stdout io.Writer) *terminal {
	file, ok := stdin.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	t := &terminal{fd: int(file.Fd()), out: stdout}
	t.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{stdin, stdout}, "")
	t.awaitSize()
	return t
}

// awaitSize waits a moment for Zed, whose terminals are 100 by 6 until they are first drawn.
func (t *terminal) awaitSize() {
	for start := time.Now(); time.Since(start) < 2*time.Second; time.Sleep(10 * time.Millisecond) {
		if width, height := t.size(); width != 100 || height != 6 {
			return
		}
	}
}

// size is zero if there is no terminal, or it does not say.
func (t *terminal) size() (width, height int) {
	if t != nil {
		width, height, _ = term.GetSize(t.fd)
	}
	return width, height
}

// ask returns the user's answer, or usual if they just press Enter.
func (t *terminal) ask(ctx context.Context, question, usual string) (string, error) {
	if usual != "" {
		question += " [" + usual + "]"
	}
	t.editor.SetPrompt(question + ": ")
	answer, err := t.read(ctx, t.editor.ReadLine)
	return cmp.Or(answer, usual), err
}

// askSecret does not show what is typed.
func (t *terminal) askSecret(ctx context.Context, question string) (string, error) {
	return t.read(ctx, func() (string, error) { return t.editor.ReadPassword(question + ": ") })
}

// read turns echo off before the prompt shows, so that not even a quick paste appears.
func (t *terminal) read(ctx context.Context, readLine func() (string, error)) (string, error) {
	state, err := term.MakeRaw(t.fd)
	if err != nil {
		return "", fmt.Errorf("cannot use the terminal: %w", err)
	}
	defer func() { _ = term.Restore(t.fd, state) }() // it fails only if the terminal is gone
	if width, height := t.size(); width > 0 {
		_ = t.editor.SetSize(width, height) // a failure shows in the read
	}
	line, err := await(ctx, readLine)
	if err != nil { // the cursor is still behind the question
		fmt.Fprint(t.out, "\r\n")
	}
	return line, err
}

// await gives up on a read when ctx ends. Reads of standard input cannot be
// interrupted, so the goroutine then lasts until the process exits, which is next.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ErrCancelled
	case err := <-done:
		if errors.Is(err, io.EOF) { // Ctrl-C or Ctrl-D
			return "", ErrCancelled
		}
		if errors.Is(err, term.ErrPasteIndicator) {
			err = nil
		}
		return strings.TrimSpace(text), err
	}
}
