package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/realpath"
	"sluice/engine/internal/textfile"
)

const (
	maxInstructions = 32 << 10
	// maxFiles leaves each file a share of maxInstructions that is worth reading.
	maxFiles       = 64
	maxImportDepth = 4
	cutNote        = "\n[Cut short. Read the file for the rest.]\n\n"
)

var errTooMany = fmt.Errorf("at most %d instruction files are read", maxFiles)

// A collector gathers instruction files and their imports, each text once.
type collector struct {
	seen            map[string]bool // real paths, and hashes of texts
	paths, sections []string
	problems        []string
	passed          []config.Report // those that another stands in for
	refused         string          // the last file that could not be read
}

// folder takes a folder's shared instructions, then the user's private ones.
// The files of other editors mostly repeat these, so count only where there is nothing else.
func (c *collector) folder(b boundary, dir string) {
	taken := c.first(b, under(dir, "AGENTS.override.md", "AGENTS.md"))
	for _, path := range under(dir, "CLAUDE.md", ".claude/CLAUDE.md") {
		taken = cmp.Or(c.first(b, []string{path}), taken)
	}
	if others := under(dir, ".github/copilot-instructions.md", ".cursorrules"); taken == "" {
		c.first(b, others)
	} else {
		c.pass(others, taken)
	}
	c.first(b, under(dir, "CLAUDE.local.md"))
}

// first takes the first of the files that has something to say, and returns its path.
func (c *collector) first(b boundary, paths []string) string {
	for i, path := range paths {
		taken, err := c.take(b, path, 0)
		if taken {
			c.pass(paths[i+1:], path)
			return path
		}
		if err != nil && !textfile.Absent(err) {
			c.problems, c.refused = append(c.problems, leftOut(path, err)), path
		}
	}
	return ""
}

func (c *collector) pass(paths []string, taken string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil && !c.seen[realpath.Of(path)] {
			c.passed = append(c.passed, passedOver(path, taken+" is read in its place"))
		}
	}
}

// rule takes a rule without its front matter. Only Claude's format has imports.
func (c *collector) rule(e *Entry) {
	_, body, err := e.from.readTemplate(e.Path)
	if err == nil && !c.seen[realpath.Of(e.Path)] {
		var added bool
		if added, err = c.add(e.Path, body); added && e.from.format == claudeRule {
			c.takeImports(e.from.boundary, e.Path, body, 1)
		}
	}
	if err != nil {
		c.problems, c.refused = append(c.problems, leftOut(e.Path, err)), e.Path
	}
}

// take adds a file and then its imports, and reports whether its text is in.
func (c *collector) take(b boundary, path string, depth int) (bool, error) {
	if _, err := os.Lstat(path); err != nil {
		return false, err
	}
	switch {
	case c.seen[realpath.Of(path)]:
		return true, nil
	case depth > maxImportDepth:
		return false, fmt.Errorf("imports nest at most %d deep", maxImportDepth)
	case len(c.paths) == maxFiles:
		return false, errTooMany
	}
	text, err := b.read(path, textfile.MaxSize)
	if text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd")); err != nil || text == "" {
		return false, err
	}
	// More than this is never shown, and render still sees that it is too long.
	text = snippet.Clip(text, maxInstructions)
	if _, err := c.add(path, text); err != nil {
		return false, err
	}
	c.takeImports(b, path, text, depth+1) // those of a copy may be other files
	return true, nil
}

// add makes a section of a file's text, unless that is empty or has been given, as people keep copies for each agent.
func (c *collector) add(path, text string) (added bool, err error) {
	if len(c.paths) == maxFiles {
		return false, errTooMany
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	if added = text != "" && !c.seen[hash]; added {
		c.paths = append(c.paths, path)
		c.sections = append(c.sections, "# Instructions from "+oneLine(path)+"\n\n"+text+"\n\n")
	}
	c.seen[realpath.Of(path)], c.seen[hash] = true, true
	return added, nil
}

func (c *collector) takeImports(b boundary, path, text string, depth int) {
	for _, name := range imports(text) {
		target := b.target(filepath.Dir(realpath.Of(path)), name)
		if isDir(target) {
			continue
		}
		if _, err := c.take(b, target, depth); err != nil && (!textfile.Absent(err) || looksLikeFile(name)) {
			c.problems = append(c.problems, leftOut("The import @"+name+" in "+path, err))
		}
	}
}

// nested returns what was gathered or, if that is nothing, any problems: as one note, or none.
func (c *collector) nested() []Nested {
	if text := c.render(); text != "" {
		return []Nested{{c.paths[0], text, c.problems}}
	}
	if len(c.problems) > 0 {
		return []Nested{{c.refused, strings.Join(c.problems, "\n"), c.problems}}
	}
	return nil
}

// render joins the files. Past the limit the longest are cut, so that one long
// file cannot push out the nearest, which matters most.
func (c *collector) render() string {
	var out strings.Builder
	var cut []string
	share := fairShare(c.sections, maxInstructions)
	for i, section := range c.sections {
		if len(section) > share {
			section, cut = snippet.Clip(section, share-len(cutNote))+cutNote, append(cut, c.paths[i])
		}
		out.WriteString(section)
	}
	if cut != nil {
		c.problems = append(c.problems, oneLine(fmt.Sprintf("Instructions are limited to %d KiB, so the model is told to read the rest of %s.",
			maxInstructions>>10, strings.Join(cut, ", "))))
	}
	return strings.TrimSpace(out.String())
}
