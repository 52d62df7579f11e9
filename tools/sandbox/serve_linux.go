package sandbox

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// inNamespaces is the launcher's argument if it has a user and a network namespace of its own.
const inNamespaces = "namespaces"

// serve is the life of the launcher. It ends when the session closes the link on its standard input, or dies.
func serve(namespaces bool) {
	runtime.LockOSThread() // so that the main thread, which cannot end, is never the one confined
	link, err := newLink(os.Stdin)
	if err != nil {
		return
	}
	// No command may trace this process, which keeps its capabilities, or get a file that the editor left open.
	err = errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC))
	if err == nil && namespaces {
		if err = raiseLoopback(); err == nil {
			defer killNeighbours()
			err = onSpareThread(tryMounts)
		}
	}
	for pid, out := 0, []*os.File(nil); ; {
		answer := response{PID: pid}
		if err != nil {
			answer.Error = err.Error()
		}
		_ = link.send(answer, out...) // a broken link shows in receiving
		closeAll(out)

		var r request
		in, ended := link.receive(&r)
		if ended != nil {
			return
		}
		if pid, out = 0, nil; r.Listen != "" {
			out, err = listenerFile(r.Listen)
		} else {
			err = onSpareThread(func() (err error) { pid, err = spawn(r, in, namespaces); return err })
		}
		closeAll(in)
	}
}

// onSpareThread runs f on a thread that ends with it. Mounts, capabilities, Landlock
// and seccomp all bind a single thread, and pass to the children that it starts.
func onSpareThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

// spawn confines the calling thread and starts a command from it.
func spawn(r request, files []*os.File, namespaces bool) (pid int, err error) {
	if namespaces {
		if err := mount(r.Layout); err != nil {
			return 0, err
		}
	}
	if err := confine(r.Layout, namespaces && !r.Layout.ReadOnly, files[3:]); err != nil {
		return 0, err
	}
	// A start that failed would leave the session a child that it does not know to wait for.
	for _, path := range []string{r.Dir + "/.", r.Path} {
		if err := unix.Faccessat(unix.AT_FDCWD, path, unix.X_OK, unix.AT_EACCESS); err != nil && filepath.IsAbs(path) {
			return 0, fmt.Errorf("%s: %w", filepath.Clean(path), err)
		}
	}
	attr := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Sys: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT}}
	for _, file := range files {
		attr.Files = append(attr.Files, file.Fd())
	}
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &own) == nil && unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: r.Tag, Max: own.Max}) == nil {
		defer unix.Setrlimit(unix.RLIMIT_LOCKS, &own) //nolint:errcheck // a soft limit can always be put back
	}
	return syscall.ForkExec(r.Path, r.Args, attr)
}

func listenerFile(address string) ([]*os.File, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return nil, err
	}
	return []*os.File{file}, nil
}

// raiseLoopback also makes sure that the network is a new one, since all on it will be killed.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	lo, _ := unix.NewIfreq("lo") // the name is short enough
	if unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, lo) != nil || lo.Uint16()&unix.IFF_UP != 0 {
		return errors.New("the network namespace is not a new one")
	}
	lo.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raising the loopback interface", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo))
}

// killNeighbours ends every other process on the private network, which then ends too.
func killNeighbours() {
	ours, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return
	}
	// A process may fork before the signal reaches it, so look until none is new.
	killed := map[int]bool{os.Getpid(): true}
	for before := 0; before < len(killed); {
		before = len(killed)
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && !killed[pid] {
				if its, _ := os.Readlink("/proc/" + entry.Name() + "/ns/net"); its == ours {
					killed[pid] = true
					_ = unix.Kill(pid, unix.SIGKILL) // it may have gone
				}
			}
		}
	}
}
