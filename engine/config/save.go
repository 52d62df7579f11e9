package config

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"sluice/engine/config/internal/tree"
)

const (
	// draftSuffix ends the name under which a file is written before it takes its place.
	draftSuffix = ".new"
	lockWait    = 10 * time.Second
)

// locked runs save while no other process, or goroutine, is saving settings.
func (s Source) locked(save func() error) error {
	dir := s.ConfigDir()
	if dir == "" {
		return errNoHome
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return save()
}

// edited reads the file and returns its text with a change made. A file that
// has a fault, before or after, is an error.
func (f *file) edited(env environ, change func(root tree.Editable)) (string, error) {
	f.content = f.read()
	if _, err := f.layer(env); err != nil {
		return "", err
	}
	text, err := tree.Edit(f.text, change)
	if err != nil {
		return "", err
	}
	_, err = f.decode(text, env)
	if fault, ok := errors.AsType[*tree.Error](err); ok {
		err = errors.New(fault.Cause) // its line is in a text that was never written
	}
	return text, err
}

// replace gives the file new text in one step. It keeps a link to the file, its
// line ends and its permissions, except that keys are always private.
func (f *file) replace(text string) error {
	path, mode := realPath(f.path), os.FileMode(0o600)
	if info, err := os.Stat(path); err == nil && f.format != keysFormat {
		mode = info.Mode().Perm()
	}
	if old, _ := os.ReadFile(path); strings.Contains(string(old), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	name := path + draftSuffix
	os.Remove(name) // left by a crash
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
