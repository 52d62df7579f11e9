//go:build unix

package shell

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"
)

func signalName(s syscall.Signal) string { return cmp.Or(unix.SignalName(s), s.String()) }
