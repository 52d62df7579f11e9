package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// In a profile, the last rule that matches decides.
const baseProfile = `(version 1)
(allow default)
(deny network*)
(deny file-write*)
(allow file-write*
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

// probe tries the profile, as sandbox-exec refuses to run inside another sandbox.
func probe() error {
	cmd := exec.Command(sandboxExec, "-p", baseProfile, "/usr/bin/true")
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox-exec does not work here: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

func wrap(cmd *exec.Cmd, writable []string) error {
	args, rules := []string{sandboxExec}, []string{baseProfile}
	for i, path := range writable {
		// Rules match real paths, and /tmp and /var are links.
		path, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		// As a parameter, no path can be mistaken for a part of the profile.
		args = append(args, "-D", fmt.Sprintf("W%d=%s", i, path))
		rules = append(rules, fmt.Sprintf(`(allow file-write* (subpath (param "W%d")))`, i))
	}
	cmd.Args = slices.Concat(args, []string{"-p", strings.Join(rules, "\n"), "--", cmd.Path}, cmd.Args[1:])
	cmd.Path = sandboxExec
	return nil
}

func enter() {}

func kind() Kind { return Seatbelt }
