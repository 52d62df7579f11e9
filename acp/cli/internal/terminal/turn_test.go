package terminal

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"

	"sluice/engine/config"
)

// failing is a stdout that takes nothing.
type failing syscall.Errno

func (f failing) Write([]byte) (int, error) {
	return 0, &os.PathError{Op: "write", Path: "/dev/stdout", Err: syscall.Errno(f)}
}

func TestAnAnswerThatCannotBeWrittenFailsTheRunUnlessItsReaderHasGone(t *testing.T) {
	model := httptest.NewServer(http.NotFoundHandler())
	defer model.Close()
	source := config.Source{Environ: []string{"TERM=xterm", "SLUICE_HOME=" + t.TempDir(), "SLUICE_BASE_URL=" + model.URL, "SLUICE_MODEL=any"}}
	for _, asJSON := range []bool{false, true} {
		for cause, reported := range map[syscall.Errno]bool{syscall.ENOSPC: true, syscall.EPIPE: false} {
			turn := Turn{Source: source, Cwd: t.TempDir(), Prompt: "/help", JSON: asJSON, Stdout: failing(cause), Stderr: io.Discard}
			if _, err := turn.Run(t.Context()); errors.Is(err, cause) != reported {
				t.Errorf("JSON %v, and a write failed with %q: got %v", asJSON, cause, err)
			}
		}
	}
}
