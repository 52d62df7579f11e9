package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"sluice/tools/builtin/internal/text"
)

// A State is what is at a path: a file's content, or nothing.
type State struct {
	Exists  bool
	Content string
	// Perm holds the permission bits. In a state that is wanted, it counts only
	// if the file is to be created, and zero means the usual ones.
	Perm fs.FileMode
}

// Hash identifies the content. It is empty where there is no file.
func (s State) Hash() string {
	if !s.Exists {
		return ""
	}
	return hashOf(s.Content)
}

// hashOf is the hash of the parts, joined.
func hashOf(parts ...string) string {
	hash := sha256.New()
	var chunk [4 << 10]byte // spares a copy of the whole
	for _, part := range parts {
		for part != "" {
			n := copy(chunk[:], part)
			hash.Write(chunk[:n])
			part = part[n:]
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (s State) equal(other State) bool { return s.Exists == other.Exists && s.Content == other.Content }

// A File is a path and its state at the time that it was loaded.
type File struct {
	Path
	State
	// Unsaved says that the content is the editor's, and the disk has another.
	Unsaved bool
	// Outdated says that the content is the disk's, which has changed beneath the editor's
	// buffer. That may hold typing as well, so it is left alone.
	Outdated bool

	saved  string  // the content on the disk
	buffer *string // what the editor gave, if it did
}

// Errors of [Open] and [Workspace.Load].
var (
	ErrFolder  = errors.New("is a folder")
	errSpecial = errors.New("is not a regular file")
)

// Open opens a regular file for reading. It never waits on a pipe or a device.
func Open(path string) (*os.File, fs.FileInfo, error) {
	// Merely opening a device can set it going, so look first.
	info, err := os.Lstat(path)
	if err == nil {
		err = regular(info)
	}
	if err != nil {
		return nil, nil, err
	}
	return OpenListed(path)
}

// OpenListed is [Open] for a path that has just been seen to be a regular file.
func OpenListed(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|safeOpenFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil {
		err = regular(info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return ErrFolder
	case !info.Mode().IsRegular():
		return errSpecial
	}
	return nil
}

// Load returns a file as the user sees it. That it is missing is no error; that
// it is over [text.MaxSize] is [text.ErrTooLarge].
func (w *Workspace) Load(ctx context.Context, path Path) (File, error) {
	if err := path.Check(); err != nil {
		return File{}, err
	}
	state, err := readState(path.Real)
	if err != nil {
		return File{}, path.Fault(err)
	}
	file := File{Path: path, State: state, saved: state.Content}
	w.overlayBuffer(ctx, &file)
	return file, ctx.Err()
}

func readState(path string) (State, error) {
	file, info, err := Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	defer file.Close()
	if info.Size() > text.MaxSize {
		return State{}, text.ErrTooLarge
	}
	var content strings.Builder
	content.Grow(int(info.Size()))
	if size, err := io.Copy(&content, io.LimitReader(file, text.MaxSize+1)); err != nil {
		return State{}, err
	} else if size > text.MaxSize {
		return State{}, text.ErrTooLarge
	}
	return State{true, content.String(), info.Mode().Perm()}, nil
}
