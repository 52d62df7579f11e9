package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"sluice/tools/process"
)

// A launcher is a copy of this program that starts a session's commands. Go cannot
// join a user namespace once it runs, so one process has to be born in the
// session's and stay there. It also spares each command a start of this program.
//
// This file is the session's end of it, and serve_linux.go the other.
type launcher struct {
	kind   Kind
	link   *link
	exited chan struct{}
}

// launcherName is the name by which the copy knows what it is for.
const launcherName = "sluice-launcher"

// A request asks for a listener on the private network, or else for a command.
// A command's files travel beside it, and so does a listener's on the way back.
type request struct {
	Listen string

	Path, Dir string
	Args, Env []string
	Tag       uint64
	Layout    layout
}

type response struct {
	PID   int
	Error string
}

// newLauncher returns once the launcher has shown that it can do all that its kind requires.
func newLauncher(kind Kind) (*launcher, error) {
	if !entered {
		return nil, errNotEntered
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "launcher")
	defer theirs.Close()
	link, err := newLink(os.NewFile(uintptr(pair[0]), "launcher"))
	if err != nil {
		return nil, err
	}
	// In a group of its own, it is out of the way of Ctrl-C.
	cmd := &exec.Cmd{Path: self, Args: []string{launcherName}, Dir: "/", Env: []string{}, Stdin: theirs, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	if kind == Namespaces {
		cmd.Args = append(cmd.Args, inNamespaces)
		askForNamespaces(cmd.SysProcAttr)
	}
	if err := cmd.Start(); err != nil {
		link.Close()
		return nil, err
	}
	theirs.Close()
	l := &launcher{kind: kind, link: link, exited: make(chan struct{})}
	go func() {
		defer close(l.exited)
		_ = cmd.Wait() // its end shows as a broken link
		link.Close()
	}()
	if _, _, err := l.await(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// askForNamespaces keeps the user's own ids. Root keeps all that it has, or it could not use other users' files.
func askForNamespaces(attr *syscall.SysProcAttr) {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if os.Geteuid() == 0 {
		attr.UidMappings, attr.GidMappings = allIDs("/proc/self/uid_map"), allIDs("/proc/self/gid_map")
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = string(setgroups) == "allow\n"
	}
}

// allIDs maps each id that exists here to itself.
func allIDs(file string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(file) // with no ranges the launcher fails, and says so
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

func (l *launcher) listen(address string) (net.Listener, error) {
	_, files, err := l.call(request{Listen: address})
	if err != nil {
		return nil, err
	}
	defer closeAll(files)
	return net.FileListener(files[0])
}

// start has the launcher start a command as a child of this process. Ports need no rule, as the network is private.
func (l *launcher) start(cmd *exec.Cmd, rules layout, _ []int) (*process.Tree, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	var files []*os.File
	for _, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		file, ok := stream.(*os.File)
		if stream == nil {
			file = null
		} else if !ok {
			return nil, errors.New("a sandboxed command's input and output must be files")
		}
		files = append(files, file)
	}
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return nil, err
	}
	return process.StartBy(cmd, func(tag uint64) (int, error) {
		r := request{Path: cmd.Path, Dir: dir, Args: cmd.Args, Env: cmd.Environ(), Tag: tag, Layout: rules}
		pid, _, err := l.call(r, append(files, cmd.ExtraFiles...)...)
		return pid, err
	})
}

func (l *launcher) call(r request, files ...*os.File) (pid int, received []*os.File, err error) {
	if err := l.link.send(r, files...); err != nil {
		return 0, nil, fmt.Errorf("the sandbox's launcher has ended: %w", err)
	}
	return l.await()
}

func (l *launcher) await() (pid int, files []*os.File, err error) {
	var r response
	if files, err = l.link.receive(&r); err != nil {
		return 0, nil, fmt.Errorf("the sandbox's launcher has ended: %w", err)
	}
	if r.Error != "" {
		return 0, nil, errors.New(r.Error)
	}
	return r.PID, files, nil
}

func (l *launcher) ended() bool {
	select {
	case <-l.exited:
		return true
	default:
		return false
	}
}

func (l *launcher) close() {
	l.link.Close()
	<-l.exited
}
