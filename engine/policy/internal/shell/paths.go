package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// maxPath is longer than any path that a system opens.
const maxPath = 4096

// Paths returns the absolute paths that f may stand for, with wildcards
// expanded. They are not cleaned, as ".." after a link does not undo it. Each
// path and each folder entry looked at is taken from budget; once that is
// negative, the list is not whole.
func (f File) Paths(budget *int) []string {
	name := f.Name
	if i := strings.LastIndex(name.Text, Unknown); i >= 0 {
		// "$dir/name" is most often a way to say "./name".
		name = literal(strings.TrimLeft(name.Text[i+1:], "/"))
	}
	if name.Text == "" || len(name.Text) > maxPath {
		return nil
	}
	dirs := f.Dirs
	if filepath.IsAbs(name.Text) {
		dirs = []string{filepath.VolumeName(name.Text)}
	}
	var paths []string
	for _, dir := range dirs {
		if *budget--; *budget < 0 {
			break
		}
		paths = append(paths, join(dir, name.Text))
		if name.glob != "" {
			paths = append(paths, expand(dir, strings.TrimPrefix(name.glob, filepath.VolumeName(name.Text)), budget)...)
		}
	}
	return paths
}

// expand finds what a pattern matches from dir on.
func expand(dir, glob string, budget *int) []string {
	paths := []string{dir}
	for segment := range strings.SplitSeq(strings.TrimPrefix(glob, "/"), "/") {
		match := matcher(segment)
		var next []string
		for _, parent := range paths {
			if *budget--; *budget < 0 {
				return nil
			}
			if match == nil {
				next = append(next, parent+"/"+unescape(segment, ""))
				continue
			}
			entries, _ := os.ReadDir(parent + "/") // what cannot be listed, the shell cannot list either
			*budget -= len(entries)
			for _, entry := range entries {
				hidden := entry.Name()[0] == '.' && !strings.HasPrefix(unescape(segment, ""), ".")
				if !hidden && match.MatchString(entry.Name()) {
					next = append(next, parent+"/"+entry.Name())
				}
			}
		}
		paths = next
	}
	return paths
}

// matcher returns nil for a name that the shell takes literally.
func matcher(segment string) *regexp.Regexp {
	if !pattern.HasMeta(segment, 0) {
		return nil
	}
	expr, err := pattern.Regexp(segment, pattern.EntireString)
	if err != nil {
		return nil
	}
	match, _ := regexp.Compile(expr)
	return match
}

func join(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}
