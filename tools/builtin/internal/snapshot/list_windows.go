package snapshot

import (
	"errors"
	"io/fs"
	"os"
)

// list stamps a folder's entries. Windows lists no time of change, and no inode.
func list(path string) ([]entry, error) {
	listed, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(listed))
	for _, e := range listed {
		switch info, err := e.Info(); {
		case err == nil:
			modified := info.ModTime().UnixNano()
			entries = append(entries, entry{e.Name(), stamp{mode: info.Mode(), size: info.Size(), modified: modified, changed: modified}})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return entries, nil
}
