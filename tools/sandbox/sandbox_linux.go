package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

const (
	// helper is the name by which a copy of this program knows what it is for.
	// Its arguments are: WRITABLE... -- PROGRAM ARGV...
	helper = "sluice-sandbox"
	// minABI is the first version of Landlock that can stop a file being truncated.
	minABI = 3

	writeFile = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	writeDir  = writeFile | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSMakeFifo
	// These are granted nowhere. A device node would reach past the files' rules,
	// and the socket of a service, such as Docker's, past all of them.
	never = ll.AccessFSMakeChar | ll.AccessFSMakeBlock | ll.AccessFSResolveUnix
)

// entered records that this program calls [Enter]. A copy of one that does not
// would run its main again, in place of the command.
var entered bool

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

func wrap(cmd *exec.Cmd, writable []string) error {
	if !entered {
		return errors.New("this program does not call sandbox.Enter")
	}
	cmd.Args = slices.Concat([]string{helper}, writable, []string{"--", cmd.Path}, cmd.Args)
	cmd.Path = "/proc/self/exe" // still this program after an upgrade has replaced its file
	return nil
}

func enter() {
	if len(os.Args) == 0 || os.Args[0] != helper {
		entered = true
		return
	}
	err := execConfined(os.Args[1:])
	fmt.Fprintln(os.Stderr, "sluice: the command could not be started in the sandbox:", err)
	os.Exit(126)
}

// execConfined returns only if it fails.
func execConfined(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 || len(args) < end+3 {
		return errors.New("no command was given")
	}
	// A seccomp filter binds one thread, which must be the one that calls exec.
	runtime.LockOSThread()
	if err := restrictWrites(args[:end]); err != nil {
		return err
	}
	if err := restrictSockets(); err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	return syscall.Exec(args[end+1], args[end+2:], os.Environ())
}

func restrictWrites(writable []string) error {
	rules := []landlock.Rule{
		landlock.PathAccess(writeFile, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts").IgnoreIfMissing(),
	}
	for _, path := range writable {
		switch info, err := os.Stat(path); {
		case err != nil: // it stays closed
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(writeDir, path))
		default:
			rules = append(rules, landlock.PathAccess(writeFile, path))
		}
	}
	config := landlock.Config{HandledAccessFS: writeDir | never, Scoped: ll.ScopeAbstractUnixSocket | ll.ScopeSignal}
	// Best effort drops only what came after minABI, which Wrap has checked.
	return config.BestEffort().Restrict(rules...)
}

func kind() Kind { return Landlock }
