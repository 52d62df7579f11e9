package journal

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockName = "lock"

// probeTimeout bounds the wait for a process that froze inside [Store.Locked].
const probeTimeout = 2 * time.Second

// lockFolder makes the caller a session's one writer, or returns ErrLocked.
// The system drops the lock when the process ends, and no child inherits it.
func lockFolder(folder string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(folder, lockName), flock.SetPermissions(fileMode))
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		switch got, err := lock.TryLock(); {
		case err != nil:
			return nil, err
		case got:
			return lock, nil
		case hasWriter(folder) || time.Since(start) > probeTimeout:
			return nil, ErrLocked
		}
		// Only a probe was in the way.
	}
}

// hasWriter probes with a shared lock, which a writer refuses and another probe does not.
func hasWriter(folder string) bool {
	probe := flock.New(filepath.Join(folder, lockName), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	got, err := probe.TryRLock()
	return err == nil && !got
}

// Locked reports whether some process, this one included, has the session open.
// It never makes an [Store.Open] fail.
func (s Store) Locked(id string) bool { return hasWriter(s.Folder(id)) }
