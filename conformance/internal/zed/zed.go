// Package zed drives the real Zed, on a virtual screen, with sluice as its agent.
//
// Zed is given keys, and watched through its traffic with sluice. It draws in
// software, so each step takes seconds. The test is not part of .ci/run, and needs Linux:
//
//	go test ./conformance -run '^TestInZed' -v
//
// That says what to install. SLUICE_TEST_SHOTS may name a folder for screenshots.
package zed

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
)

const (
	// programVariable names Zed's program, and so asks for the tests.
	programVariable = "SLUICE_TEST_ZED"
	// shotsVariable names a folder for screenshots.
	shotsVariable = "SLUICE_TEST_SHOTS"
	// isolatedVariable marks the process that [Isolate] starts.
	isolatedVariable = "SLUICE_TEST_ISOLATED"
)

const howToInstall = `to test in Zed, on Linux:
  apt-get install xvfb mesa-vulkan-drivers xdotool xclip imagemagick x11-xserver-utils fonts-dejavu-core iproute2
  micromamba create -p ~/.cache/zed-conda -c conda-forge zed
  export ` + programVariable + `=~/.cache/zed-conda/lib/zed/zed-editor`

// The keys that are bound to Zed's actions.
const (
	NewThread = "F6"
	Allow     = "F7"
	History   = "F8"
	RejectAll = "F9"
)

const keymap = `[{"bindings": {
	"f6": ["agent::NewExternalAgentThread", {"agent": {"custom": {"name": "sluice"}}}],
	"f7": "agent::AllowOnce", "f8": "agent::OpenHistory", "f9": "agent::RejectAll"}}]`

const settings = `{"agent_servers": {"sluice": %s},
	"telemetry": {"diagnostics": false, "metrics": false}, "auto_update": false,
	"auto_install_extensions": {"html": false}, "enable_language_server": false,
	"session": {"trust_all_worktrees": true}, "cursor_blink": false, "agent": {"default_width": 760}}`

// tap runs the agent $1, and keeps each process's traffic in the folder $2.
const tap = `tee "$2/$$.in" | "$1" 2>>"$2/sluice.log" | tee "$2/$$.out"`

// Isolate runs a top-level test again in a process whose network has loopback alone, since Zed would call
// home. It reports whether this is that process, in which the test goes on. It skips unless Zed is asked for.
func Isolate(t *testing.T) (inside bool) {
	t.Helper()
	if os.Getenv(programVariable) == "" || runtime.GOOS != "linux" {
		t.Skip(howToInstall)
	}
	if os.Getenv(isolatedVariable) != "" {
		if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
			t.Fatalf("ip: %v: %s\n%s", err, output, howToInstall)
		}
		return true
	}
	args := []string{"--net", os.Args[0], "-test.v", "-test.run=^" + regexp.QuoteMeta(t.Name()) + "$"}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	return false
}

// A Zed is a running editor, with the place's workspace open.
type Zed struct {
	*editor.Place
	*screen
	t    testing.TB
	logs string // the folder of the traffic, and of what the programs print
}

// Start starts a Zed that ends with the test. It gives sluice the place's environment and env.
func Start(t testing.TB, place *editor.Place, env []string) *Zed {
	t.Helper()
	z := &Zed{Place: place, t: t, logs: t.TempDir()}
	variables := map[string]string{}
	for _, pair := range append(place.Environ(), env...) {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	agent, err := json.Marshal(editor.Params{
		"type": "custom", "command": "/bin/sh", "args": []string{"-c", tap, "tap", editor.Binary(t), z.logs}, "env": variables,
	})
	must(t, err)
	z.Write(filepath.Join(z.Home, ".config/zed/settings.json"), fmt.Sprintf(settings, agent))
	z.Write(filepath.Join(z.Home, ".config/zed/keymap.json"), keymap)

	z.screen = startScreen(t)
	cmd := exec.Command(os.Getenv(programVariable), z.Workspace)
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + z.Home, "SHELL=/bin/sh", "LANG=C.UTF-8", "DISPLAY=" + z.display,
		"XDG_RUNTIME_DIR=" + z.Home, "ZED_ALLOW_EMULATED_GPU=1", "ZED_ALLOW_ROOT=true",
	}
	log, err := os.Create(filepath.Join(z.logs, "zed.log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	start(t, cmd)
	t.Cleanup(z.explainFailure)
	z.Wait("Zed's window", func() bool { return z.focus("project") })
	return z
}

// Prompt sends a message from the thread's input. It is pasted, since typing / or @ opens a menu that takes Enter.
func (z *Zed) Prompt(text string) {
	z.t.Helper()
	z.Copy(text)
	z.PressUntil("the prompt "+text, z.Sends(`"session/prompt"`), "ctrl+a", "ctrl+v", "Return")
}

func (z *Zed) explainFailure() {
	if !z.t.Failed() {
		return
	}
	z.Screenshot("failure")
	for _, pattern := range []string{"*.log", "*.in", "*.out"} {
		text := readAll(filepath.Join(z.logs, pattern))
		z.t.Logf("the end of %s:\n%s", pattern, text[max(len(text)-2000, 0):])
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
