//go:build linux || darwin

package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

var buffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// list stamps a folder's entries. It goes by descriptor, since each command waits for
// two passes over every file, and by path they take twice as long.
func list(path string) ([]entry, error) {
	folder, err := retry(func() (int, error) {
		return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, err
	}
	defer unix.Close(folder)
	buffer := buffers.Get().(*[16 << 10]byte)
	defer buffers.Put(buffer)
	names := make([]string, 0, 32)
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(folder, buffer[:]) })
		if err != nil {
			return nil, err
		} else if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	entries := make([]entry, 0, len(names))
	for _, name := range names {
		var stat unix.Stat_t
		switch _, err := retry(func() (int, error) { return 0, unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) }); {
		case err == nil:
			entries = append(entries, entry{name, stampOf(&stat)})
		case !errors.Is(err, os.ErrNotExist):
			return nil, err
		}
	}
	return entries, nil
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func stampOf(stat *unix.Stat_t) stamp {
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{mode, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}
}
