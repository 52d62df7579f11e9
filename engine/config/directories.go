package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
	"sluice/tools"
)

// directories decodes additionalDirectories. A relative one of the user's starts from whichever project is open.
func (d *decoder) directories(n *tree.Node) {
	var base string
	if d.file.inProject {
		base = d.file.base
	}
	for _, item := range listed(n) {
		path := expandHome(strings.TrimSpace(d.raw(item)), Source{Environ: d.env}.Home())
		if path == "" {
			continue
		}
		d.add(entry{name: n.Key, adds: true, value: item, apply: func(s *Settings) {
			dir := filepath.Clean(path)
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(cmp.Or(base, s.Project), dir)
			}
			if !slices.Contains(s.Directories, dir) {
				s.Directories = append(s.Directories, dir)
			}
		}})
	}
}

// dropNestedDirectories leaves out a folder whose name lies in the workspace already. It adds
// nothing, unless it is a link; and a command, or a pull, could point that at any folder at all.
func (s *Settings) dropNestedDirectories(cwd string) {
	roots := []string{cwd}
	inWorkspace := func(path string) bool {
		path = realPath(path)
		return slices.ContainsFunc(roots, func(root string) bool { return tools.Within(root, path) })
	}
	outerFirst := slices.SortedStableFunc(slices.Values(s.Directories), func(a, b string) int { return len(a) - len(b) })
	s.Directories = nil
	for _, dir := range outerFirst {
		parents := tools.Folders(filepath.VolumeName(dir)+string(filepath.Separator), filepath.Dir(dir))
		switch target := realPath(dir); {
		case !slices.ContainsFunc(parents, inWorkspace):
			s.Directories, roots = slices.Clip(append(s.Directories, dir)), append(roots, target)
		case target != dir && !inWorkspace(target):
			const format = "additionalDirectories: %s is left out, as it is a link that a command could change; name the folder itself, %s"
			s.Warnings = slices.Clip(append(s.Warnings, fmt.Sprintf(format, dir, target)))
		}
	}
}
