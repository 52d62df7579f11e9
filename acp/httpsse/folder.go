package httpsse

import (
	"os"
	"path/filepath"
	"strings"
)

// folderMeant takes a path as people type and paste it: with ~, or with spaces or quotes around it.
// A folder that has just that name comes first.
func folderMeant(typed, home string) string {
	var path string
	for _, path = range []string{typed, strings.Trim(strings.TrimSpace(typed), `"'`)} {
		if rest, ok := strings.CutPrefix(path, "~"); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
			path = filepath.Join(home, rest)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
	}
	if path == "" { // which the engine would take for its own folder
		return typed
	}
	return path
}
