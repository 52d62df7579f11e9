package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

const (
	// self is still this program after an upgrade has replaced its file.
	self = "/proc/self/exe"
	// wrapperName is the name of the copy of this program that [Wrap] puts before a command.
	// Its arguments are: WRITABLE... -- PROGRAM ARGV...
	wrapperName = "sluice-sandbox"
)

// entered records that this program calls [Enter]. A copy of one that does not
// would run its main again, in place of the command.
var entered bool

var errNotEntered = errors.New("this program does not call sandbox.Enter")

func probe() error {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case err != nil:
		return fmt.Errorf("this kernel does not offer Landlock (%w)", err)
	case abi < minABI:
		return fmt.Errorf("this kernel has version %d of Landlock, and the sandbox needs version %d (Linux 6.2)", abi, minABI)
	}
	return probeSeccomp()
}

// kind tries namespaces, as only that tells: a container or AppArmor may refuse any step.
var kind = sync.OnceValues(func() (Kind, error) {
	l, err := newLauncher(Namespaces)
	if err != nil {
		return Landlock, fmt.Errorf("user namespaces cannot be used here (%w)", err)
	}
	l.link.Close() // it ends by itself
	return Namespaces, nil
})

func wrap(cmd *exec.Cmd, writable []string) error {
	if !entered {
		return errNotEntered
	}
	cmd.Args = slices.Concat([]string{wrapperName}, writable, []string{"--", cmd.Path}, cmd.Args)
	cmd.Path = self
	return nil
}

func enter() {
	switch {
	case len(os.Args) > 0 && os.Args[0] == launcherName:
		serve(slices.Contains(os.Args, inNamespaces))
		os.Exit(0)
	case len(os.Args) > 0 && os.Args[0] == wrapperName:
		err := execConfined(os.Args[1:])
		fmt.Fprintln(os.Stderr, "sluice: the command could not be started in the sandbox:", err)
		os.Exit(126)
	}
	entered = true
}

// execConfined returns only if it fails.
func execConfined(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 || len(args) < end+3 {
		return errors.New("no command was given")
	}
	runtime.LockOSThread() // the thread that is confined must be the one that calls exec
	if err := confine(layout{Writable: args[:end]}, false, nil); err != nil {
		return err
	}
	return syscall.Exec(args[end+1], args[end+2:], os.Environ())
}
