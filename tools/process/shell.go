package process

import (
	"errors"
	"os/exec"
	"strings"
	"sync"
)

var shellPath = sync.OnceValues(findShell)

// ShellPath returns the shell that runs scripts: bash, or else sh. On Windows
// it is Git Bash, or else PowerShell.
func ShellPath() (string, error) { return shellPath() }

// Shell returns a command, to be given to [Start], that runs a script of any
// length. The script reaches the shell byte for byte. The caller sets the
// command's Dir, Env, Stdin, Stdout and Stderr.
func Shell(script string) (*exec.Cmd, error) {
	if strings.ContainsRune(script, 0) {
		return nil, errors.New("the command has a NUL byte, which a shell cannot take")
	}
	path, err := ShellPath()
	if err != nil {
		return nil, err
	}
	return shellCommand(path, script)
}

// firstProgram returns the path of the first of the programs that exists, or "".
func firstProgram(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
