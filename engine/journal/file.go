package journal

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"sluice/engine/internal/textfile"
)

// Sessions hold source code and command output, so only their owner may read them.
const (
	fileMode   = 0o600
	folderMode = 0o700
)

// A file is the name of a journal, taken apart.
type file struct {
	folder     string
	generation int
	compressed bool
}

func (f file) name() string {
	name := "session.v" + strconv.Itoa(f.generation) + ".jsonl"
	if f.compressed {
		name += ".zst"
	}
	return name
}

func (f file) path() string { return filepath.Join(f.folder, f.name()) }

func parseName(folder, name string) (f file, ok bool) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(name, "session.v"), ".")
	generation, _ := strconv.Atoi(digits)
	f = file{folder, generation, strings.HasSuffix(name, ".zst")}
	return f, generation > 0 && f.name() == name
}

// findFile returns the journal that counts, or ErrNotFound.
func findFile(folder string) (file, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !textfile.Absent(err) {
		return file{}, err
	}
	var best file
	for _, entry := range entries {
		if f, ok := parseName(folder, entry.Name()); ok && f.supersedes(best) {
			best = f
		}
	}
	if best.generation == 0 {
		return file{}, ErrNotFound
	}
	return best, nil
}

// supersedes also settles between the two forms, for "zstd -d" leaves both.
func (f file) supersedes(other file) bool {
	if f.generation != other.generation {
		return f.generation > other.generation
	}
	return f.modified().After(other.modified())
}

// modified is zero if the file cannot be examined.
func (f file) modified() time.Time {
	info, err := os.Stat(f.path())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// toEnd is the limit for reading all that a file has.
const toEnd = math.MaxInt

// read returns up to limit bytes, starting at offset.
func (f file) read(offset int64, limit int) ([]byte, error) {
	in, err := os.Open(f.path())
	if err != nil {
		return nil, err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(0, min(info.Size()-offset, int64(limit))))
	n, err := in.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:n], nil
}

// put makes the file appear, synced, with all of text or not at all.
func (f file) put(text []byte, modified time.Time) error {
	draft := f.path() + ".tmp"
	out, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if f.compressed {
		text = appendFrames(nil, text)
	}
	_, err = out.Write(text)
	if err = errors.Join(err, out.Sync(), out.Close(), os.Chtimes(draft, modified, modified)); err != nil {
		return err
	}
	if err := os.Rename(draft, f.path()); err != nil {
		return err
	}
	return syncFolder(f.folder)
}

// syncFolder makes the names in a folder durable, where the system has a way to.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
