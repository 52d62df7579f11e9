package workspace

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"sluice/engine/event"
)

const (
	// maxWatched is how many of the latest edited files are watched, each at the cost of a stat for every step.
	maxWatched = 256
	// maxAsked is how many of their buffers the editor is asked for at once, and askTimeout how long it has.
	maxAsked   = 8
	askTimeout = 2 * time.Second
)

// A Fate is what someone else has done with a file that the agent changed.
type Fate int

// The fates.
const (
	Changed  Fate = iota + 1
	Reverted      // it is as before one of the agent's changes
	Emptied       // the agent made it, and this is how Zed rejects that
	Deleted
)

// An Override is someone else's change to a file that the agent had changed.
type Override struct {
	Path
	Fate Fate
	Hash string
}

// A watcher notices overrides. It looks only when asked, and has no goroutine.
type watcher struct {
	mu       sync.Mutex
	files    []*watched // the latest edited is last
	commands int        // how many are running
}

type watched struct {
	Override             // its Fate is zero while there is none
	earlier  []string    // the file's hashes before each of the agent's changes
	left     string      // the hash after the last of them
	saved    string      // the hash on the disk, which differs if the editor has not saved it
	checked  os.FileInfo // of the disk, when it last had that hash
	asked    bool        // the editor has been asked for its buffer, or that is outdated
}

// Watch starts to watch the files of changes that were made before this process began.
func (w *Workspace) Watch(changes []event.Change) {
	for _, change := range changes {
		if path, err := w.Locate(change.Path); err == nil {
			w.watcher.add(change.Before, &watched{Override: Override{Path: path}, left: change.After, saved: change.After})
		}
	}
}

func (w *Workspace) watchEdits(edits []Edit) {
	for _, edit := range edits {
		if saved, err := readState(edit.From.Real); err == nil && !edit.From.equal(edit.To) {
			w.watcher.add(edit.From.Hash(), &watched{
				Override: Override{Path: edit.From.Path}, left: edit.To.Hash(), saved: saved.Hash(), asked: edit.From.Outdated,
			})
		}
	}
}

func (w *watcher) add(before string, f *watched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f.earlier = append(w.take(f.Path), before)
	w.files = append(w.files, f)
	w.files = w.files[max(len(w.files)-maxWatched, 0):]
}

func (w *watcher) remove(path Path) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.take(path)
}

// take drops a file from the list, and returns its earlier hashes.
func (w *watcher) take(path Path) (earlier []string) {
	if i := slices.IndexFunc(w.files, func(f *watched) bool { return f.Real == path.Real }); i >= 0 {
		earlier = w.files[i].earlier
		w.files = slices.Delete(w.files, i, i+1)
	}
	return earlier
}

// Command says that something of the agent's own may now change any file, until done is called.
func (w *Workspace) Command() (done func()) {
	w.watcher.countCommand(+1)
	start := time.Now()
	return func() {
		w.buffers.commandRan(start, time.Now())
		w.watcher.countCommand(-1)
	}
}

func (w *watcher) countCommand(change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checkDisk()
	w.commands += change
}

// Claim takes the hashes in which a command has left files, by path. They are its work, even if they look like a rejection.
func (w *Workspace) Claim(left map[string]string) {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	for _, f := range w.watcher.files {
		if hash, changed := left[f.Known]; changed {
			f.Fate, f.left, f.saved = 0, hash, hash
		}
	}
}

// Overrides returns the overrides on the disk, and those that [Workspace.CheckBuffers]
// has found. Their files are watched no more, until the agent changes them again.
func (w *Workspace) Overrides() (overrides []Override) {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	w.watcher.checkDisk()
	w.watcher.files = slices.DeleteFunc(w.watcher.files, func(f *watched) bool {
		if f.Fate != 0 {
			overrides = append(overrides, f.Override)
		}
		return f.Fate != 0
	})
	return overrides
}

func (w *watcher) checkDisk() {
	for _, f := range w.files {
		info, err := os.Lstat(f.Real)
		if err == nil && f.checked != nil && info.Size() == f.checked.Size() && info.ModTime().Equal(f.checked.ModTime()) {
			continue
		}
		// A fresh file can change again without its time changing.
		if f.checked = nil; err == nil && time.Since(info.ModTime()) > time.Second {
			f.checked = info
		}
		now, err := readState(f.Real)
		if err != nil || now.Hash() == f.saved {
			continue
		}
		f.saved, f.asked = now.Hash(), true // some editors would stop to ask the user about a buffer that is now outdated
		// A change during a command is taken for the command's, unless it looks like a rejection.
		if fate := f.fate(now); w.commands > 0 && f.Fate == 0 && (fate == Changed || !now.Exists) {
			f.left = f.saved
		} else {
			f.Fate, f.Hash = fate, f.saved
		}
	}
}

func (f *watched) fate(now State) Fate {
	switch hash := now.Hash(); {
	case hash == f.left:
		return 0
	case !now.Exists:
		return Deleted
	case slices.Contains(f.earlier, hash):
		return Reverted
	case now.Content == "" && slices.Contains(f.earlier, ""):
		return Emptied
	}
	return Changed
}

// CheckBuffers begins a turn by looking for overrides that are not saved. That takes a request,
// and may move the user's view to the file, so each change is asked about only once.
func (w *Workspace) CheckBuffers(ctx context.Context) {
	if w.editor.Read == nil {
		return
	}
	w.buffers.nextTurn()
	ctx, stop := context.WithTimeout(ctx, askTimeout)
	defer stop()
	for _, f := range w.watcher.toAsk() {
		file, err := w.Load(ctx, f.Path)
		if ctx.Err() != nil {
			return
		}
		if err == nil && file.Unsaved {
			w.watcher.mu.Lock()
			f.Fate, f.Hash = f.fate(file.State), file.Hash()
			w.watcher.mu.Unlock()
		}
	}
}

func (w *watcher) toAsk() (files []*watched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checkDisk()
	for _, f := range slices.Backward(w.files) {
		if !f.asked && f.left != "" && len(files) < maxAsked {
			files = append(files, f)
		}
		f.asked = true
	}
	return files
}
