package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// minABI is the first version of Landlock that can stop a file being truncated.
	minABI = 3

	writeFile = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	writeDir  = writeFile | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSMakeFifo
	// These are granted nowhere. A device node would reach past the files' rules,
	// and the socket of a service, such as Docker's, past all of them.
	never = ll.AccessFSMakeChar | ll.AccessFSMakeBlock | ll.AccessFSResolveUnix

	// ordinaryRoot are the capabilities that root keeps: those that builds and tests use on files and users.
	ordinaryRoot = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
)

// confine binds the calling thread, and whatever it goes on to run. The command
// is given the inherited files, and may open them again by way of /dev/fd.
func confine(l layout, privateNetwork bool, inherited []*os.File) error {
	// Without this, root would get its capabilities back from exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if err := restrictFiles(l, inherited); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	families := []uint32{unix.AF_UNIX}
	if privateNetwork {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	} else if l.ReadOnly {
		families = nil
	}
	if err := restrictSockets(families); err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	return os.NewSyscallError("dropping capabilities", dropCapabilities())
}

func restrictFiles(l layout, inherited []*os.File) error {
	config := landlock.Config{HandledAccessFS: writeDir | never, Scoped: ll.ScopeAbstractUnixSocket | ll.ScopeSignal}
	rules := []landlock.Rule{
		landlock.PathAccess(writeFile, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts").IgnoreIfMissing(),
	}
	for _, path := range l.Writable {
		switch info, err := os.Stat(path); {
		case err != nil: // it stays closed
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(writeDir, path))
		default:
			rules = append(rules, landlock.PathAccess(writeFile, path))
		}
	}
	if l.ReadOnly && len(l.Hidden)+len(l.Secret) > 0 {
		readable := allBut(outermost(slices.Concat(l.Hidden, l.Secret)))
		for _, file := range inherited {
			readable = append(readable, fmt.Sprint("/proc/self/fd/", file.Fd()))
		}
		config.HandledAccessFS |= ll.AccessFSReadFile
		rules = append(rules, landlock.PathAccess(ll.AccessFSReadFile, readable...).IgnoreIfMissing())
	}
	// Best effort drops only what came after minABI, which Available has checked.
	ruleset, flags, err := config.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), uintptr(flags), 0); errno != 0 {
		return errno
	}
	return nil
}

// allBut lists what lies beside the hidden paths and beside each folder above them.
// Landlock can only grant, so that is how it hides. A file made later in one of those
// folders would be hidden too, which is why only a read-only command is confined this
// way. In return a hidden file keeps its size and times, and git sees it unchanged.
func allBut(hidden []string) (paths []string) {
	closed := map[string]bool{} // true for a folder on the way
	for _, path := range hidden {
		closed[path] = false
		for dir := filepath.Dir(path); !closed[dir]; dir = filepath.Dir(dir) {
			closed[dir] = true
		}
	}
	for dir, onTheWay := range closed {
		if !onTheWay {
			continue
		}
		entries, _ := os.ReadDir(dir) // what cannot be listed stays closed
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if _, isClosed := closed[path]; !isClosed && entry.Type()&os.ModeSymlink == 0 {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// dropCapabilities leaves nothing with which to undo a mount.
func dropCapabilities() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var kept uint32
	if os.Geteuid() == 0 {
		kept = sets[0].Permitted & ordinaryRoot
	}
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}
