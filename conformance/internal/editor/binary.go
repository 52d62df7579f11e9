package editor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/conformance/internal/await"
	"sluice/tools/sandbox"
)

var buildDir string

// Main is the TestMain of a package that starts editors.
func Main(m *testing.M) {
	sandbox.Enter() // an agent in this process starts the test binary as its sandbox
	status := m.Run()
	if buildDir != "" {
		os.RemoveAll(buildDir)
	}
	os.Exit(status)
}

var build = sync.OnceValues(func() (path string, err error) {
	if other := os.Getenv("SLUICE_TEST_BINARY"); other != "" { // to benchmark another release
		return other, nil
	}
	if buildDir, err = os.MkdirTemp("", "sluice-conformance-"); err != nil {
		return "", err
	}
	if path = filepath.Join(buildDir, "sluice"); runtime.GOOS == "windows" {
		path += ".exe"
	}
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "sluice").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of the real program, which is built once.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

// Command prepares the real program to run in the workspace, with the place's environment and env.
func (p *Place) Command(env []string, args ...string) *exec.Cmd {
	p.t.Helper()
	path := Binary(p.t)
	ctx, cancel := context.WithTimeout(context.Background(), 5*await.Patience)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.Workspace, append(p.Environ(), env...), time.Second
	return cmd
}

// An Outcome is what a command left.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Sluice runs the real program to its end, as [Place.Command] prepares it, and checks the journals that it leaves.
func (p *Place) Sluice(env []string, stdin string, args ...string) Outcome {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd, before := p.Command(env, args...), p.updated()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(p.t, err)
	}
	for id, at := range p.updated() {
		if !at.Equal(before[id]) {
			p.checkStored(id, false, nil)
		}
	}
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// updated says when each stored session was last written.
func (p *Place) updated() map[string]time.Time {
	times := map[string]time.Time{}
	sessions, _, _ := p.Store().List("", "", 0) // a test may have broken the store on purpose
	for _, info := range sessions {
		times[info.ID] = info.Updated
	}
	return times
}
