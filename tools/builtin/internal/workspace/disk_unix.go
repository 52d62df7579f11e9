//go:build linux || darwin

package workspace

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// safeOpenFlags opens no link or pipe that has taken a file's place since it was looked at.
const safeOpenFlags = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func mayWrite(path string) error { return unix.Access(path, unix.W_OK) }

func hardLinked(_ string, info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// inherit gives a new file, called name, the owner, attributes and mode of the one at path.
func inherit(file handle, name, path string, info fs.FileInfo) error {
	fresh, err := os.Lstat(name)
	if err != nil {
		return err
	}
	if have, want := fresh.Sys().(*syscall.Stat_t), info.Sys().(*syscall.Stat_t); have.Uid != want.Uid || have.Gid != want.Gid {
		if file.Chown(int(want.Uid), int(want.Gid)) != nil {
			return fs.ErrPermission
		}
	}
	copyAttributes(path, name)
	return file.Chmod(info.Mode())
}

// copyAttributes copies what extended attributes it may; on Linux, access lists are among them.
func copyAttributes(from, to string) {
	buffer := make([]byte, 64<<10)
	size, err := unix.Listxattr(from, buffer)
	if err != nil || size == 0 {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size-1]), "\x00") {
		if size, err := unix.Getxattr(from, name, buffer); err == nil {
			_ = unix.Setxattr(to, name, buffer[:size], 0) // some are the system's to set
		}
	}
}
