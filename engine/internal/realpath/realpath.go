// Package realpath gives a file one name, by whatever links it is reached.
package realpath

import (
	"path/filepath"

	"sluice/tools"
)

// Of follows the links in an absolute path, which need not exist. Any other path, or one with a loop, stays as it is.
func Of(path string) string {
	if resolved, err := tools.Resolve(path); err == nil && filepath.IsAbs(path) {
		return resolved
	}
	return path
}
