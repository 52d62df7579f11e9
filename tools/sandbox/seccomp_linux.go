package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's network rules cover TCP, lately UDP, and no other protocol. So the
// network is turned off a step earlier, where a socket is made. A private network needs
// that too, as some families, such as vsock, ignore namespaces.

// auditArch is the kernel's name for this program's system call table, or 0.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	}
	return 0
}

func probeSeccomp() error {
	if auditArch() == 0 {
		return fmt.Errorf("the sandbox cannot turn the network off on %s", runtime.GOARCH)
	}
	// A kernel that takes filters gets as far as finding that there is none.
	if err := unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0); err != unix.EFAULT {
		return fmt.Errorf("this kernel does not offer seccomp filters (%w)", err)
	}
	return nil
}

// restrictSockets allows sockets of the given families, and pairs of Unix sockets.
func restrictSockets(families []uint32) error {
	filter := socketFilter(families)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

func socketFilter(families []uint32) []unix.SockFilter {
	const (
		number, arch, firstArgument = 0, 4, 16 // offsets in struct seccomp_data
		x32                         = 1 << 30  // marks the calls of a second table on amd64

		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equal   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K // skips Jt lines if true, Jf if false
		atLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		answer  = unix.BPF_RET | unix.BPF_K

		allow  = unix.SECCOMP_RET_ALLOW
		deny   = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	filter := []unix.SockFilter{
		// Another table has other numbers, so none of its calls can be let by.
		{Code: load, K: arch},
		{Code: equal, K: auditArch(), Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: load, K: number},
		{Code: atLeast, K: x32, Jf: 1},
		{Code: answer, K: absent},

		// io_uring makes sockets without a system call. Its users fall back.
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jf: 1},
		{Code: answer, K: absent},

		{Code: equal, K: unix.SYS_SOCKETPAIR, Jf: 4},
		{Code: load, K: firstArgument},
		{Code: equal, K: unix.AF_UNIX, Jf: 1},
		{Code: answer, K: allow},
		{Code: answer, K: deny},

		{Code: equal, K: unix.SYS_SOCKET, Jt: 1},
		{Code: answer, K: allow},
		{Code: load, K: firstArgument},
	}
	for _, family := range families {
		filter = append(filter, unix.SockFilter{Code: equal, K: family, Jf: 1}, unix.SockFilter{Code: answer, K: allow})
	}
	return append(filter, unix.SockFilter{Code: answer, K: deny})
}
