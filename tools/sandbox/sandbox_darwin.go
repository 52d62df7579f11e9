package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// probe tries the profile, as sandbox-exec refuses to run inside another sandbox.
func probe() error {
	cmd := exec.Command(sandboxExec, "-p", baseProfile, "/usr/bin/true")
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox-exec does not work here: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

func kind() (Kind, error) { return Seatbelt, nil }

func wrap(cmd *exec.Cmd, writable []string) error {
	var l layout
	for _, path := range writable {
		// Rules match real paths, and /tmp and /var are links.
		if path, err := filepath.EvalSymlinks(path); err == nil {
			l.Writable = append(l.Writable, path)
		}
	}
	return wrapWith(cmd, l, nil)
}

func wrapWith(cmd *exec.Cmd, l layout, ports []int) error {
	cmd.Args = slices.Concat([]string{sandboxExec}, seatbeltArgs(l, ports), []string{"--", cmd.Path}, cmd.Args[1:])
	cmd.Path = sandboxExec
	return nil
}

func enter() {}
