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

	"sluice/acp/cli/internal/terminal"
)

// ErrCancelled means that the user broke off a login.
var ErrCancelled = errors.New("cancelled; nothing was saved")

// A console asks the user questions on a terminal.
type console struct {
	fd     int
	out    io.Writer
	editor *term.Terminal
}

// newConsole returns nil unless stdin is a terminal.
func newConsole(stdin io.Reader, stdout io.Writer) *console {
	if !terminal.Is(stdin) {
		return nil
	}
	c := &console{fd: int(stdin.(*os.File).Fd()), out: stdout}
	c.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{stdin, stdout}, "")
	c.awaitSize()
	return c
}

// awaitSize waits a moment for Zed, whose terminals are 100 by 6 until they are first drawn.
func (c *console) awaitSize() {
	for start := time.Now(); time.Since(start) < 2*time.Second; time.Sleep(10 * time.Millisecond) {
		if width, height := c.size(); width != 100 || height != 6 {
			return
		}
	}
}

// size is zero if there is no terminal, or it does not say.
func (c *console) size() (width, height int) {
	if c != nil {
		width, height, _ = term.GetSize(c.fd)
	}
	return width, height
}

// ask returns the user's answer, or usual if they just press Enter.
func (c *console) ask(ctx context.Context, question, usual string) (string, error) {
	if usual != "" {
		question += " [" + usual + "]"
	}
	c.editor.SetPrompt(question + ": ")
	answer, err := c.read(ctx, c.editor.ReadLine)
	return cmp.Or(answer, usual), err
}

// askSecret does not show what is typed.
func (c *console) askSecret(ctx context.Context, question string) (string, error) {
	return c.read(ctx, func() (string, error) { return c.editor.ReadPassword(question + ": ") })
}

// read turns echo off before the prompt shows, so that not even a quick paste appears.
func (c *console) read(ctx context.Context, readLine func() (string, error)) (string, error) {
	state, err := term.MakeRaw(c.fd)
	if err != nil {
		return "", fmt.Errorf("cannot use the terminal: %w", err)
	}
	defer func() { _ = term.Restore(c.fd, state) }() // it fails only if the terminal is gone
	if width, height := c.size(); width > 0 {
		_ = c.editor.SetSize(width, height) // a failure shows in the read
	}
	line, err := await(ctx, readLine)
	if err != nil { // the cursor is still behind the question
		fmt.Fprint(c.out, "\r\n")
	}
	return line, err
}

// await returns a line trimmed, or [ErrCancelled].
func await(ctx context.Context, read func() (string, error)) (string, error) {
	text, err := terminal.Interruptible(ctx, read)
	switch {
	case ctx.Err() != nil, errors.Is(err, io.EOF): // Ctrl-C or Ctrl-D
		return "", ErrCancelled
	case errors.Is(err, term.ErrPasteIndicator):
		err = nil
	}
	return strings.TrimSpace(text), err
}
