package journal

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"sluice/engine/event"
)

// A Writer appends to one session's journal, and holds its lock from the time
// that it is on disk. Its methods may be called from any goroutine.
type Writer struct {
	store Store
	id    string
	file  file

	// queueMu is never held during I/O, so Append never waits for the disk.
	queueMu sync.Mutex
	queue   []event.Event

	// mu guards the rest, and keeps batches in order.
	mu   sync.Mutex
	lock *flock.Flock
	out  output // nil until there is something to write
	// unusable is a failure that trying again cannot mend.
	unusable error
	// fresh is set until a new session's first byte is written.
	fresh bool
	// midLine and tornFrame are what the last writer left unfinished.
	midLine   bool
	tornFrame span
	// unwritten is encoded and not yet in the file. It may start in mid-record.
	unwritten               []byte
	unsynced, foldersSynced bool
	summary                 summary
	summaryStale            bool
}

// output is the open journal; tests put one that fails in its place.
type output interface {
	io.WriteCloser
	Sync() error
}

// resume prepares to go on from the end of a journal that was read.
func (w *Writer) resume(r reading) {
	w.midLine = r.midLine
	if w.file.compressed {
		w.tornFrame = r.tail
	}
	for _, e := range r.events {
		w.summary.observe(e)
	}
	w.summaryStale = true // a crash may have come between the journal and its summary
}

// Path returns where the journal is, or will be once it is flushed.
func (w *Writer) Path() string { return w.file.path() }

// Append queues an event, if it is durable. It does no I/O and waits for none.
func (w *Writer) Append(e event.Event) {
	if !e.Durable() {
		return
	}
	w.queueMu.Lock()
	defer w.queueMu.Unlock()
	w.queue = append(w.queue, e)
}

// Flush puts all that was appended into the file, where it outlives the process.
// If it fails, what it could not write waits for the next call.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

// Sync flushes, and waits until the journal would outlive a power cut.
func (w *Writer) Sync() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// What was written before a failure is still worth keeping.
	return errors.Join(w.flush(), w.sync())
}

// Close flushes and releases the lock. A new session that was never flushed
// leaves nothing on disk. Closing again does nothing.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(w.unusable, os.ErrClosed) {
		return nil
	}
	var err error
	if !w.fresh || w.out != nil {
		err = w.flush()
	}
	if w.out != nil {
		err = errors.Join(err, w.out.Close())
	}
	if w.lock != nil {
		err = errors.Join(err, w.lock.Close())
		if w.fresh {
			os.RemoveAll(w.file.folder) // not one byte could be written
		}
	}
	w.out, w.unusable, w.unwritten, w.unsynced = nil, os.ErrClosed, nil, false
	return err
}

func (w *Writer) flush() error {
	dropped := w.encodeQueue()
	if len(w.unwritten) == 0 {
		return dropped
	}
	if err := w.prepare(); err != nil {
		return err
	}
	n, err := w.out.Write(w.unwritten)
	if n > 0 {
		w.unwritten, w.fresh, w.unsynced = w.unwritten[n:], false, true
	}
	if err != nil {
		return err
	}
	w.unwritten = nil
	if w.summaryStale {
		w.summaryStale = !w.summary.save(w.file.folder)
	}
	return dropped
}

// encodeQueue moves the queue to unwritten. An event that has no JSON is
// reported and dropped, or it would hold up every later one.
func (w *Writer) encodeQueue() (dropped error) {
	w.queueMu.Lock()
	events := w.queue
	w.queue = nil
	w.queueMu.Unlock()

	var text []byte
	if w.midLine && len(events) > 0 {
		text, w.midLine = []byte("\n"), false
	}
	for _, e := range events {
		var err error
		text, err = appendRecord(text, e)
		dropped = errors.Join(dropped, err)
		w.summaryStale = w.summary.observe(e) || w.summaryStale
	}
	switch {
	case w.file.compressed:
		w.unwritten = appendFrames(w.unwritten, text)
	case len(w.unwritten) == 0:
		w.unwritten = text
	default:
		w.unwritten = append(w.unwritten, text...)
	}
	return dropped
}

// prepare opens the file for appending. After a failure it can be called again.
func (w *Writer) prepare() error {
	if w.unusable != nil || w.out != nil {
		return w.unusable
	}
	flags := os.O_WRONLY | os.O_APPEND
	if w.fresh {
		flags |= os.O_CREATE
		if err := w.claim(); err != nil {
			return err
		}
	}
	if w.tornFrame.length > 0 {
		if err := markSkippable(w.file.path(), w.tornFrame); err != nil {
			return err
		}
	}
	out, err := os.OpenFile(w.file.path(), flags, fileMode)
	if err == nil {
		w.out = out
	}
	return err
}

// claim makes and locks the folder of a new session.
func (w *Writer) claim() (err error) {
	if w.lock != nil {
		return nil
	}
	if err := w.store.checkUnused(w.id); err != nil {
		return inSession(w.id, err)
	}
	if err := os.MkdirAll(w.file.folder, folderMode); err != nil {
		return err
	}
	w.lock, err = lockFolder(w.file.folder)
	return err
}

func (w *Writer) sync() error {
	if !w.unsynced {
		return nil
	}
	if err := w.out.Sync(); err != nil {
		return err
	}
	// Writing to a file that was removed succeeds, and saves nothing.
	if _, err := os.Stat(w.file.path()); err != nil {
		return err
	}
	if !w.foldersSynced {
		if err := w.store.syncFolders(w.id); err != nil {
			return err
		}
	}
	w.unsynced, w.foldersSynced = false, true
	return nil
}

// syncFolders makes the path to a session's journal durable, from the store's own name down.
func (s Store) syncFolders(id string) error {
	top := filepath.Dir(filepath.Clean(s.Dir))
	for folder := s.Folder(id); ; folder = filepath.Dir(folder) {
		if err := syncFolder(folder); err != nil || folder == top || folder == filepath.Dir(folder) {
			return err
		}
	}
}
