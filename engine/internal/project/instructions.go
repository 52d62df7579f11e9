package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
	"sluice/tools"
)

const (
	maxInstructions = 32 << 10
	// maxFiles leaves each file a share of maxInstructions that is worth reading.
	maxFiles       = 64
	maxImportDepth = 4
	cutNote        = "\n[Cut short. Read the file for the rest.]\n\n"
)

// Nested is the instructions of one folder below the working folder.
type Nested struct {
	// Path is the folder's instruction file.
	Path string
	// Text is ready for the model, and never empty.
	Text string
	// Problems are as in [Project].
	Problems []string
}

// Nested reads the instructions of the folders between the working folder and
// a file or folder that the model touched, outermost first.
func (p *Project) Nested(path string) []Nested {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.cwd, path)
	}
	dir := realPath(path)
	if !isDir(dir) {
		dir = filepath.Dir(dir)
	}
	var found []Nested
	seen := maps.Clone(p.given)
	for _, folder := range tools.Folders(p.cwd, dir) {
		if folder == p.cwd {
			continue
		}
		c := collector{seen: seen}
		c.folder(p.boundary, folder)
		if text := c.render(); text != "" {
			found = append(found, Nested{c.paths[0], text, c.problems})
		} else if len(c.problems) > 0 {
			found = append(found, Nested{c.refused, strings.Join(c.problems, "\n"), c.problems})
		}
	}
	return found
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// A collector gathers instruction files and their imports, each file once.
type collector struct {
	seen            map[string]bool // by real path
	paths, sections []string
	problems        []string
	refused         string // the last file that could not be read
}

// folder takes a folder's shared instructions, then the user's private ones.
func (c *collector) folder(b boundary, dir string) {
	c.first(b, under(dir, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"))
	c.first(b, under(dir, "CLAUDE.local.md"))
}

// first takes the first of the files that has something to say.
func (c *collector) first(b boundary, paths []string) {
	for _, path := range paths {
		taken, err := c.take(b, path, 0)
		if taken {
			return
		}
		if err != nil && !textfile.Absent(err) {
			c.problems, c.refused = append(c.problems, leftOut(path, err)), path
		}
	}
}

// take adds a file and then its imports, and reports whether its text is in.
func (c *collector) take(b boundary, path string, depth int) (bool, error) {
	if _, err := os.Lstat(path); err != nil {
		return false, err
	}
	resolved := realPath(path)
	switch {
	case c.seen[resolved]:
		return true, nil
	case depth > maxImportDepth:
		return false, fmt.Errorf("imports nest at most %d deep", maxImportDepth)
	case len(c.paths) == maxFiles:
		return false, fmt.Errorf("at most %d instruction files are read", maxFiles)
	}
	text, err := b.read(path, textfile.MaxSize)
	if text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd")); err != nil || text == "" {
		return false, err
	}
	// More than this is never shown, and render still sees that it is too long.
	text = snippet.Clip(text, maxInstructions)
	c.seen[resolved] = true
	c.paths = append(c.paths, path)
	c.sections = append(c.sections, "# Instructions from "+oneLine(path)+"\n\n"+text+"\n\n")
	for _, name := range imports(text) {
		target := b.target(filepath.Dir(resolved), name)
		if isDir(target) {
			continue
		}
		if _, err := c.take(b, target, depth+1); err != nil && (!textfile.Absent(err) || looksLikeFile(name)) {
			c.problems = append(c.problems, leftOut("The import @"+name+" in "+path, err))
		}
	}
	return true, nil
}

// render joins the files. Past the limit the longest are cut, so that one long
// file cannot push out the nearest, which matters most.
func (c *collector) render() string {
	var out strings.Builder
	share := fairShare(c.sections, maxInstructions)
	for i, section := range c.sections {
		if len(section) > share {
			section = snippet.Clip(section, share-len(cutNote)) + cutNote
			c.problems = append(c.problems, oneLine(fmt.Sprintf(
				"%s was cut short: instructions are limited to %d KiB in all.", c.paths[i], maxInstructions>>10)))
		}
		out.WriteString(section)
	}
	return strings.TrimSpace(out.String())
}
