//go:build !linux

package fileindex

import "errors"

// A watcher watches nothing on this system.
type watcher struct{}

func (*watcher) add(string) error          { return errors.ErrUnsupported }
func (*watcher) remove(string)             {}
func (*watcher) changes() ([]string, bool) { return nil, false }
func (*watcher) close()                    {}
