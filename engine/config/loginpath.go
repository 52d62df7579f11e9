package config

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"sluice/tools/process"
)

// loginTime is how long the user's shell has to start.
const loginTime = 5 * time.Second

// loginPaths holds each login shell's answer, as a func() (string, error), so that it is asked once in a process.
var loginPaths sync.Map

// LoginPath returns the PATH of the user's terminal, which an editor that was started from the desktop
// lacks. The first call runs their shell. It returns "" where sluice's own PATH will do.
func (s Settings) LoginPath() (string, error) {
	env := s.childEnv
	inTerminal := env.get("TERM") != "" && env.get("TERM") != "dumb" // which Emacs gives its children
	if s.ownPath || inTerminal || env.get("SHELL") == "" || runtime.GOOS == "windows" {
		return "", nil
	}
	ask, _ := loginPaths.LoadOrStore([3]string{env.get("SHELL"), env.get("HOME"), env.get("PATH")}, sync.OnceValues(func() (string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), loginTime)
		defer cancel()
		return process.LoginPath(ctx, env.get("SHELL"), env)
	}))
	return ask.(func() (string, error))()
}

// withLoginPath returns a copy of sluice's own environment for children, with the user's PATH if that is known.
func (s Settings) withLoginPath() []string {
	env := append(environ{}, s.childEnv...)
	if path, _ := s.LoginPath(); path != "" { // doctor reports a failure
		env = append(slices.DeleteFunc(env, func(pair string) bool { return environ{pair}.get("PATH") != "" }), "PATH="+path)
	}
	return env
}
