package lsp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A stamp tells one state of a file on the disk from another. The zero stamp is no file.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// maxScanned bounds a scan, should the workspace be a home folder.
const maxScanned = 200_000

// holdsPackages reports whether a folder has one entry for each package that is installed.
func holdsPackages(name string) bool { return name == "node_modules" || name == "site-packages" }

// holdsNoSource reports whether a folder is a tool's.
func holdsNoSource(name string) bool {
	return strings.HasPrefix(name, ".") || name == "target" || name == "__pycache__"
}

// scan stamps the files that a server cares about: its sources, the files that describe
// a project, and installed packages. Servers leave the watching to their client, and this
// finds what commands, an undo and the user have done alike.
func scan(ctx context.Context, root string, isSource func(path string) bool) map[string]stamp {
	stamps, scanned := map[string]stamp{}, 0
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // what cannot be read has no news
		if scanned++; scanned > maxScanned || ctx.Err() != nil {
			return fs.SkipAll
		}
		switch {
		case err != nil || path == root:
		case entry.IsDir() && holdsPackages(filepath.Base(filepath.Dir(path))):
			stamps[path] = stampOf(path)
			return fs.SkipDir
		case entry.IsDir() && holdsNoSource(entry.Name()) && entry.Name() != ".venv":
			return fs.SkipDir
		case holdsPackages(entry.Name()), isSource(path), slices.Contains([]string{".mod", ".sum", ".work", ".json", ".toml", ".lock"}, extensionOf(path)):
			stamps[path] = stampOf(path)
		}
		return nil
	})
	return stamps
}

// differences lists what has happened between two scans, by path.
func differences(before, after map[string]stamp) map[string]int {
	events := map[string]int{}
	for path, now := range after {
		if then, was := before[path]; !was {
			events[path] = fileCreated
		} else if then != now {
			events[path] = fileChanged
		}
	}
	for path := range before {
		if _, is := after[path]; !is {
			events[path] = fileDeleted
		}
	}
	return events
}

// glimpse reports whether a source lies near the top of a folder. It comes
// before a session's first request, so it gives up after very little.
func glimpse(root string, isSource func(path string) bool) bool {
	const maxFolders, maxEntries = 40, 200
	for folders, i := []string{root}, 0; i < min(len(folders), maxFolders); i++ {
		folder, err := os.Open(folders[i])
		if err != nil {
			continue
		}
		entries, _ := folder.ReadDir(maxEntries) // as many as there were
		folder.Close()
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir() && isSource(name):
				return true
			case entry.IsDir() && !holdsNoSource(name) && !holdsPackages(name):
				folders = append(folders, filepath.Join(folders[i], name))
			}
		}
	}
	return false
}
