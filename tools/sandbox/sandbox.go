// Package sandbox confines commands: where they write, which files they see, and which hosts they reach.
//
// A [Session] starts commands under [Rules]. On Linux each is bound by Landlock and
// a seccomp filter and, where the system allows namespaces, gets its own mounts and
// the session's private network, from which a proxy is the only way out. macOS uses
// sandbox-exec. Other systems have no sandbox. docs/commands.md says exactly what is stopped.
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

// Wrap rewrites cmd, which has not started, to run with no network. It may read what
// the user can, and write only in the writable folders or files, which are absolute paths;
// those that do not exist are ignored. If confining fails when cmd starts, its program is not run.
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

// Enter must be the first call in main, and in the TestMain of tests that confine
// commands. On Linux a copy of this program starts them; there Enter does that
// work and never returns. In any other process it returns at once.
func Enter() { enter() }
