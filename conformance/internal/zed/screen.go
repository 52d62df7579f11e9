package zed

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const width, height = "1280", "900"

// A screen is a virtual X display, with no window manager.
type screen struct {
	t       testing.TB
	display string
	shots   int
}

func startScreen(t testing.TB) *screen {
	t.Helper()
	// With Composite, Zed picks a visual that Mesa leaves black. Without a socket
	// file there is only the abstract socket, which is private to this network.
	cmd := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", width+"x"+height+"x24",
		"-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-extension", "Composite")
	output, err := cmd.StdoutPipe()
	must(t, err)
	start(t, cmd)
	number, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	s := &screen{t: t, display: ":" + strings.TrimSpace(number)}
	// A frame takes a core about a second, and Zed's spinner never rests, so the screen refreshes at 1 Hz.
	s.Run("xrandr", "--newmode", "slow", "1.152", width, width, width, width, height, height, height, height)
	s.Run("xrandr", "--addmode", "screen", "slow")
	s.Run("xrandr", "--output", "screen", "--mode", "slow")
	return s
}

// start starts a program that ends with the test.
func start(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v\n%s", err, howToInstall)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		_ = cmd.Wait()
	})
}

func (s *screen) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "DISPLAY="+s.display)
	return cmd
}

// Run runs an X program, such as xdotool, on the screen.
func (s *screen) Run(name string, args ...string) {
	s.t.Helper()
	if output, err := s.command(name, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v: %s\n%s", name, err, output, howToInstall)
	}
}

// focus gives the window with that title the whole screen and the keyboard, and reports whether there is one.
func (s *screen) focus(title string) bool {
	return s.command("xdotool", "search", "--onlyvisible", "--name", title,
		"windowsize", width, height, "windowmove", "0", "0", "windowfocus").Run() == nil
}

// Press presses keys, as xdotool names them, each in a frame of its own.
func (s *screen) Press(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		s.Run("xdotool", "key", key, "sleep", "1")
	}
}

// Copy puts text on the clipboard.
func (s *screen) Copy(text string) {
	s.t.Helper()
	cmd := s.command("xclip", "-selection", "clipboard") // it leaves a process that ends with the screen
	cmd.Stdin = strings.NewReader(text)
	must(s.t, cmd.Run())
}

// Screenshot saves the screen as a numbered PNG, if a folder for that has been named.
func (s *screen) Screenshot(name string) {
	s.t.Helper()
	folder := os.Getenv(shotsVariable)
	if folder == "" {
		return
	}
	must(s.t, os.MkdirAll(folder, 0o755))
	time.Sleep(4 * time.Second) // nothing tells when Zed has drawn what it was sent
	s.shots++
	s.Run("import", "-window", "root", filepath.Join(folder, fmt.Sprintf("%s-%02d-%s.png", s.t.Name(), s.shots, name)))
}
