// Package sandbox confines a command so that it writes only in given folders
// and cannot use the network. It may still read whatever the user can.
//
// Linux uses Landlock and a seccomp filter, and macOS uses sandbox-exec. Other
// systems have no sandbox. docs/commands.md says exactly what is stopped.
package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
)

var probed = sync.OnceValue(probe)

// Available returns nil if commands can be confined here, and otherwise why not.
func Available() error { return probed() }

// Wrap rewrites cmd, which has not started, to run confined. It may write only
// in the writable folders or files, which are absolute paths; those that do not
// exist are ignored. If confining fails when cmd starts, its program is not run.
func Wrap(cmd *exec.Cmd, writable []string) error {
	if err := Available(); err != nil {
		return err
	}
	if cmd.Err != nil {
		return cmd.Err
	}
	for _, path := range writable {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the writable path %q is not absolute", path)
		}
	}
	return wrap(cmd, writable)
}

// Enter must be the first call in main, and in the TestMain of tests that use
// [Wrap]. On Linux a wrapped command begins as a copy of this program; there
// Enter confines the process, replaces it with the command, and never returns.
// In any other process it returns at once.
func Enter() { enter() }
