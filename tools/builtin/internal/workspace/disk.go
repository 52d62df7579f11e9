package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// files is every operation that changes the disk, so that a test can fail each in turn.
type files interface {
	OpenFile(name string, flag int, perm fs.FileMode) (handle, error)
	Rename(from, to string) error
	Remove(name string) error
	Mkdir(name string) error
}

type handle interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Chmod(mode fs.FileMode) error
	Chown(uid, gid int) error
	Sync() error
}

type osFiles struct{}

func (osFiles) Rename(from, to string) error { return os.Rename(from, to) }
func (osFiles) Remove(name string) error     { return os.Remove(name) }
func (osFiles) Mkdir(name string) error      { return os.MkdirAll(name, 0o777) }
func (osFiles) OpenFile(name string, flag int, perm fs.FileMode) (handle, error) {
	return os.OpenFile(name, flag|safeOpenFlags, perm)
}

// disk writes files so that a failure leaves them as they were.
type disk struct{ files }

// writable fails for a file that is not meant to be written. Renaming another
// over it would succeed regardless, and so would anything done as root.
func writable(path string, perm fs.FileMode) error {
	if perm&0o222 == 0 {
		return errors.New("is read-only")
	}
	return mayWrite(path)
}

// create makes a file. With no permissions given, it gets the usual ones.
func (d disk) create(path, content string, perm fs.FileMode) error {
	if perm == 0 {
		return d.install(path, content, 0o666, func(handle, string) error { return nil })
	}
	return d.install(path, content, 0o600, func(file handle, _ string) error { return file.Chmod(perm) })
}

// replace changes a file's content and nothing else about it. It does so by
// renaming, which even a crash cannot tear, unless a new file could not stand in
// for the old: one with hard links, another's owner, a closed folder or a mount of its own.
func (d disk) replace(path, old, content string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !hardLinked(path, info) {
		err := d.install(path, content, 0o600, func(file handle, name string) error {
			return inherit(file, name, path, info)
		})
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return d.overwrite(path, old, content)
}

// install writes a file beside path, has it dressed, and renames it into place.
func (d disk) install(path, content string, perm fs.FileMode, dress func(file handle, name string) error) error {
	name := filepath.Join(filepath.Dir(path), ".sluice-"+rand.Text()[:10]+".tmp")
	file, err := d.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt([]byte(content), 0); err == nil {
		err = dress(file, name)
	}
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = d.Rename(name, path)
	}
	if err != nil {
		_ = d.Remove(name) // the first error is the one to tell
	}
	return err
}

// overwrite changes a file in place, and puts the old content back if that fails.
func (d disk) overwrite(path, old, content string) error {
	file, err := d.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close() // after Sync, it has nothing to report
	// The file grows first, so that a full disk shows before any old byte is lost.
	if len(content) > len(old) {
		if _, err := file.WriteAt([]byte(content[len(old):]), int64(len(old))); err != nil {
			return damaged(err, file.Truncate(int64(len(old))))
		}
	}
	if err := fill(file, content); err != nil {
		return damaged(err, fill(file, old))
	}
	return nil
}

func fill(file handle, content string) error {
	if _, err := file.WriteAt([]byte(content), 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(content))); err != nil {
		return err
	}
	return file.Sync()
}

func damaged(err, repairErr error) error {
	if repairErr != nil {
		return fmt.Errorf("%w; the file may be damaged, as it could not be put back: %w", err, repairErr)
	}
	return err
}

// missingFolders lists the folders above path that do not exist, outermost first.
func missingFolders(path string) (folders []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folders = slices.Insert(folders, 0, dir)
	}
	return folders
}

func (d disk) makeFolders(path string) error { return d.Mkdir(filepath.Dir(path)) }

// removeFolders removes those of the folders that are empty, last first.
func (d disk) removeFolders(folders []string) {
	for _, dir := range slices.Backward(folders) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = d.Remove(dir) // it fails if something has been put there, as it should
		}
	}
}
