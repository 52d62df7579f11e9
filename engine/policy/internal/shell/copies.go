package shell

import (
	"os"
	"path/filepath"
	"strings"
)

// A layout says where in a folder a copy lands.
type layout uint8

const (
	byName  layout = iota // under its own name
	byPath                // under the whole path that it was named by
	inPlace               // the folder itself is the copy
	bySlash               // in place if its name ends in a slash, as with rsync
)

// copies returns the files of cp and its like.
func (c Command) copies() (files []File) {
	a, how := copyUsage.parse(c.Args()), byName
	switch {
	case c.Program() == "rsync":
		a, how = usage{valued: "-e -f -T --exclude --include --filter"}.parse(c.Args()), bySlash
	case c.Program() == "install":
		a = usage{valued: copyUsage.valued + " -g -m -o"}.parse(c.Args())
	case a.has("--parents"):
		how = byPath
	case a.has("-T --no-target-directory"):
		how = inPlace
	}
	add := func(sources []Word, target Word, doubtful bool) {
		start := len(files)
		files = append(files, File{Name: target, Dirs: c.Dirs, Use: Writes, Sources: c.files(sources, Searches), layout: how})
		if files = append(files, files[start].Sources...); c.Program() == "mv" {
			files = append(files, c.files(sources, Writes)...)
		}
		for i := start; i < len(files); i++ {
			files[i].Doubtful = doubtful
		}
	}
	last := len(a.operands) - 1
	switch targets := a.valuesOf("-t --target-directory"); {
	case len(targets) > 0:
		add(a.operands, targets[0], false)
	case last == 0:
		add(a.operands, literal("."), false)
	case last > 0:
		add(a.operands[:last], a.operands[last], false)
		if a.has("--target-directory") { // cut short, so any word may be the target
			for _, target := range a.paths[:min(len(a.paths), maxBraces)] {
				add(a.operands, target, true)
			}
		} else if last > 1 && a.doubts > 0 && isOption(a.all[len(a.all)-2]) { // the last may be that option's value
			add(a.operands[:last-1], a.operands[last-1], true)
		}
	}
	return files
}

// A Copy is a file or folder, and where it is copied to.
type Copy struct{ From, To string }

// Copies says where each of f's sources lands, if target is one of f's [File.Paths].
func (f File) Copies(target string, budget *int) (copies []Copy) {
	info, err := os.Stat(target)
	isFolder := err == nil && info.IsDir()
	for _, source := range f.Sources {
		for _, from := range source.Paths(budget) {
			to := filepath.Join(target, filepath.Base(from))
			switch {
			case f.layout == byPath:
				to = filepath.Join(target, source.Name.Text)
			case f.layout == inPlace, f.layout == bySlash && strings.HasSuffix(source.Name.Text, "/"):
				to = target
			case !isFolder: // as yet: the script may make one
				copies = append(copies, Copy{from, target})
			}
			copies = append(copies, Copy{from, to})
		}
	}
	return copies
}
