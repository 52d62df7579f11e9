package fileindex

import (
	"encoding/binary"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxWatches leaves some of the user's for the editor.
const maxWatches = 50_000

// A watcher lets the kernel queue the changes to folders' entries until it is asked.
type watcher struct {
	fd      int
	dirs    map[int]string // nil until fd is open
	watches map[string]int
}

func (w *watcher) add(dir string) (err error) {
	if w.dirs == nil {
		if w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
			return err
		}
		w.dirs, w.watches = map[int]string{}, map[string]int{}
	}
	if len(w.dirs) >= maxWatches {
		return unix.ENOSPC
	}
	switch watch, err := unix.InotifyAddWatch(w.fd, dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_DONT_FOLLOW); {
	case errors.Is(err, unix.EACCES), errors.Is(err, unix.ENOENT): // it cannot be listed either
	case err != nil:
		return err
	default:
		w.dirs[watch], w.watches[dir] = dir, watch
	}
	return nil
}

func (w *watcher) remove(dir string) {
	if watch, ok := w.watches[dir]; ok && w.dirs[watch] == dir {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // it has gone already if the folder has
		delete(w.dirs, watch)
	}
	delete(w.watches, dir)
}

// changes returns the entries that were made, removed or moved, and whether the queue held them all.
func (w *watcher) changes() (paths []string, complete bool) {
	var buffer [4096]byte
	for {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil {
			return paths, errors.Is(err, unix.EAGAIN)
		}
		// Each is a struct inotify_event: watch, mask, cookie, the name's length, and the name.
		for rest := buffer[:n]; len(rest) > 0; {
			field := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
			if field(1)&unix.IN_Q_OVERFLOW != 0 {
				return nil, false
			}
			end := unix.SizeofInotifyEvent + field(3)
			if dir, ok := w.dirs[int(field(0))]; ok && field(3) > 0 {
				paths = append(paths, filepath.Join(dir, unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])))
			}
			rest = rest[end:]
		}
	}
}

func (w *watcher) close() {
	if w.dirs != nil {
		unix.Close(w.fd)
	}
}
