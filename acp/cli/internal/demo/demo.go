// Package demo shows sluice at work without a provider. Only the model is
// staged: a server on loopback replays a scripted transcript, and all the rest is real.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"sluice/acp/cli/internal/terminal"
	"sluice/engine/config"
	"sluice/engine/event"
)

//go:embed project
var project embed.FS

// transcript is the model's replies in order, as Chat Completions streams.
//
//go:embed transcript.sse
var transcript string

const prompt = "The tests fail. Find out why, and fix it."

// Run plays the demo, and returns why its turn ended.
func Run(ctx context.Context, environ []string, stdout, stderr io.Writer) (event.Reason, error) {
	scratch, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, project); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	model := &replayer{replies: strings.SplitAfter(transcript, "data: [DONE]\n\n")}
	if terminal.Is(stdout) {
		model.pace = 60 * time.Millisecond
	}
	server := &http.Server{Handler: model}
	go func() { _ = server.Serve(listener) }() // until Close
	defer server.Close()

	fmt.Fprintf(stdout, "This demo replays a bundled, scripted model transcript: no model is called.\nThe wire, the engine and the tools are real, and work on a scratch project.\n\n> %s\n\n", prompt)
	turn := terminal.Turn{
		Source: config.Source{Environ: isolate(environ, scratch, listener.Addr())}, Cwd: filepath.Join(scratch, "project"),
		Prompt: prompt, AllowAll: true, Stdout: stdout, Stderr: stderr,
	}
	reason, err := turn.Run(ctx)
	if reason != event.EndTurn || err != nil {
		return reason, err
	}
	if !model.sawSuccess.Load() {
		return reason, errors.New("the transcript says that the tests pass, but here they did not; the demo needs sh")
	}
	fmt.Fprintln(stdout, "\nNext: `sluice login` sets up a real model, and `sluice run \"PROMPT\"` or your editor puts it to work.")
	return reason, nil
}

// isolate keeps the user's own settings, hooks and sessions out of the demo.
func isolate(environ []string, home string, model net.Addr) []string {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "SLUICE_") || name == "HOME" || name == "USERPROFILE"
	})
	return append(environ, "HOME="+home, "USERPROFILE="+home, "SLUICE_HOME="+filepath.Join(home, "sluice"),
		"SLUICE_BASE_URL=http://"+model.String()+"/v1", "SLUICE_MODEL=demo", "SLUICE_CONTEXT_WINDOW=128000")
}

// A replayer answers each request with the next reply.
type replayer struct {
	replies    []string
	pace       time.Duration
	asked      atomic.Int32
	sawSuccess atomic.Bool // a request has carried the output of the mended test
}

func (m *replayer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.sawSuccess.Store(strings.Contains(string(body), "25% off 2000 is 1500"))
	n := int(m.asked.Add(1))
	if n >= len(m.replies) {
		http.Error(w, "the demo's transcript has ended", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for chunk := range strings.SplitAfterSeq(m.replies[n-1], "\n\n") {
		if _, err := io.WriteString(w, chunk); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		time.Sleep(m.pace)
	}
}
