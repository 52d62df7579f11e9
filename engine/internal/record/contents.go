package record

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// errMissing reports stored contents that have been dropped or damaged.
var errMissing = errors.New("its content is no longer stored")

var errDropped = fmt.Errorf("%w (the oldest are dropped to keep within `max_storage`)", errMissing)

// Contents holds the text of changes that is kept out of journals: what is large,
// and what has a provider's key in it. All sessions share it, from any process.
//
// Each text is one zstd file, Dir/AB/ABCD..., named by the start of its SHA-256.
// A file's time is when it was last stored, and any may be removed at any time.
type Contents struct{ Dir string }

// ContentsOf returns the contents that a store's sessions refer to.
func ContentsOf(store journal.Store) Contents { return Contents{store.ContentsDir()} }

// Neither has a goroutine, and neither can fail to be made with these options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(1<<30))
		return d
	})
)

const nameLength = 32

func nameOf(text event.Bytes) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:nameLength/2])
}

// withoutText returns the change with names in the place of its text.
func withoutText(change event.Change) event.Change {
	change.Stored = event.StoredText{Offset: change.Offset, Old: nameOf(change.Old), New: nameOf(change.New)}
	change.Offset, change.Old, change.New = event.NoOffset, "", ""
	return change
}

// store moves a change's text here. Even with an error, what it returns has none.
func (c Contents) store(change event.Change) (event.Change, error) {
	stored := withoutText(change)
	return stored, errors.Join(c.put(stored.Stored.Old, change.Old), c.put(stored.Stored.New, change.New))
}

// Load returns the change with its text, wherever that is kept.
func (c Contents) Load(change event.Change) (event.Change, error) {
	if change.Stored == (event.StoredText{}) {
		return change, nil
	}
	old, err := c.get(change.Stored.Old)
	if err != nil {
		return change, err
	}
	fresh, err := c.get(change.Stored.New)
	if err != nil {
		return change, err
	}
	change.Offset, change.Old, change.New, change.Stored = change.Stored.Offset, old, fresh, event.StoredText{}
	return change, nil
}

func (c Contents) path(name string) string { return filepath.Join(c.Dir, name[:2], name) }

// put does not sync, which for the thousands of files that one command can
// delete would take minutes. What a power cut damages, get finds out.
func (c Contents) put(name string, text event.Bytes) error {
	if name == "" {
		return nil
	}
	path := c.path(name)
	if _, err := c.get(name); err == nil && os.Chtimes(path, time.Time{}, time.Now()) == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(encoder().EncodeAll([]byte(text), nil))
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // the first error is the one to tell
	}
	return err
}

func (c Contents) get(name string) (event.Bytes, error) {
	if name == "" {
		return "", nil
	}
	if _, err := hex.DecodeString(name); err != nil || len(name) != nameLength {
		return "", errMissing
	}
	data, err := os.ReadFile(c.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errDropped
	} else if err != nil {
		return "", fmt.Errorf("%w: %w", errMissing, err)
	}
	data, _ = decoder().DecodeAll(data, nil) // damage shows in the hash
	if text := event.Bytes(data); nameOf(text) == name {
		return text, nil
	}
	return "", fmt.Errorf("%w: the copy is damaged", errMissing)
}
