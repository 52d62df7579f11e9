package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

// A content says where a file's bytes can be had. The zero content is that of an empty file.
type content struct {
	size int64
	sum  uint64
	// They are in git's blob if that is set, and otherwise in the copies.
	blob   string
	offset int64
	target string // of a link
}

var seed = maphash.MakeSeed()

func (c content) same(other content) bool {
	return c.size == other.size && c.sum == other.sum && c.target == other.target
}

// An unsettled is a node whose content has to be read.
type unsettled struct {
	*node
	path string // from the root, with slashes
}

const whyForbidden = "a rule forbids reading it"

// capture reads the files of a root that are not settled.
func (s *Snapshot) capture(ctx context.Context, r *root, mayRead func(string) bool, afterCommand bool) error {
	var files []unsettled
	r.tree.visit("", func(folder string, file *node) {
		if file.settled {
			return
		}
		switch path := folder + file.name; {
		case file.mode&fs.ModeSymlink != 0:
			file.readLink(filepath.Join(r.real, path))
		case !file.mode.IsRegular():
			file.unread, file.settled = "it is not a regular file", true
		case file.size > text.MaxSize:
			file.unread, file.settled = fmt.Sprintf("it is over %d MiB", text.MaxSize>>20), true
		case !mayRead(filepath.Join(r.known, path)):
			file.unread = whyForbidden
		default:
			file.unread, files = "more changed at once than can be kept", append(files, unsettled{file, path})
		}
	})
	var blobs map[string]string
	var err error
	if afterCommand {
		files = smallest(files, s.config.Copied)
	} else if blobs, err = s.plan(ctx, r, files); err != nil {
		return err
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers(), len(files)) {
		group.Go(func() (err error) {
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; i < int64(len(files)) && err == nil; i = next.Add(1) - 1 {
				err = cmp.Or(ctx.Err(), s.read(r, files[i], blobs[files[i].path], &buffer))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || afterCommand || copied(s.roots) <= s.config.Copied {
		return err
	}
	return s.tooLarge()
}

// plan returns the ids that git has for files, if it is worth asking. It fails if too much would have to be copied.
func (s *Snapshot) plan(ctx context.Context, r *root, files []unsettled) (blobs map[string]string, _ error) {
	toCopy := func() (size int64) {
		for _, file := range files {
			if blobs[file.path] == "" {
				size += file.size
			}
		}
		return size
	}
	if toCopy() > s.config.Small {
		blobs = committedBlobs(ctx, r.real)
	}
	if toCopy() > s.config.Copied {
		return nil, cmp.Or(ctx.Err(), s.tooLarge())
	}
	return blobs, nil
}

func (s *Snapshot) tooLarge() error {
	return limitError{fmt.Errorf("the workspace has more than %d MiB of files that git neither holds nor ignores", s.config.Copied>>20)}
}

// smallest returns as many of the files as fit in that many bytes.
func smallest(files []unsettled, room int64) []unsettled {
	slices.SortFunc(files, func(a, b unsettled) int { return cmp.Compare(a.size, b.size) })
	for i, file := range files {
		if room -= file.size; room < 0 {
			return files[:i]
		}
	}
	return files
}

// read sets a file's content. Git's blob stands for it only if the bytes are the
// same, so no filter, line-end conversion or stale index can make a difference.
func (s *Snapshot) read(r *root, file unsettled, blob string, buffer *bytes.Buffer) error {
	settled := file.isOld()
	if err := readFile(filepath.Join(r.real, file.path), file.size, buffer); err != nil {
		file.unread = "it cannot be read"
		return nil
	}
	data := buffer.Bytes()
	now := content{size: int64(len(data)), sum: maphash.Bytes(seed, data)}
	switch {
	case len(data) == 0:
		now = content{}
	case now.same(file.content):
		now = file.content
	case isBlob(data, blob):
		now.blob = blob
	default:
		var err error
		if now.offset, err = s.copies.add(data); err != nil {
			return fmt.Errorf("the files cannot be copied: %w", err)
		}
	}
	file.content, file.unread, file.settled = now, "", settled
	return nil
}

func readFile(path string, size int64, buffer *bytes.Buffer) error {
	file, _, err := workspace.OpenListed(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer.Reset()
	buffer.Grow(int(size) + bytes.MinRead)
	if _, err = buffer.ReadFrom(io.LimitReader(file, text.MaxSize+1)); buffer.Len() > text.MaxSize {
		return errors.Join(err, text.ErrTooLarge)
	}
	return err
}

func (n *node) readLink(path string) {
	settled := n.isOld()
	if target, err := os.Readlink(path); err != nil {
		n.unread = "it cannot be read"
	} else {
		n.content, n.settled = content{target: target}, settled
	}
}

// tick is more than a file system's clock lags, unless that counts in seconds.
const tick = 50 * time.Millisecond

// isOld reports whether the file system's clock has ticked since the stamp, so that any further change will show in it.
func (s stamp) isOld() bool {
	lag := tick
	if s.changed%int64(time.Second) == 0 { // it may count in seconds, or in twos
		lag += 2 * time.Second
	}
	return time.Since(time.Unix(0, s.changed)) > lag
}
