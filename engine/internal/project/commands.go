package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
)

const (
	maxTemplate = 256 << 10
	// maxEntries is the most that is looked at in one skills or commands folder.
	maxEntries = 500
	// maxSummary is the most of a description that a menu of commands gets.
	maxSummary = 250
)

// An agentDir is a folder that may hold skills/ and commands/.
type agentDir struct {
	boundary
	dir string
}

// A template is the body of a command or skill.
type template struct {
	body string
	dir  string // a skill's folder; empty for a command
}

func (b boundary) readTemplate(path string) (frontMatter, string, error) {
	text, err := b.read(path, maxTemplate)
	if err != nil {
		return nil, "", err
	}
	if line := strayValue(text); line > 0 {
		return nil, "", fmt.Errorf("line %d has a byte that is not UTF-8; save the file as UTF-8", line)
	}
	return splitFrontMatter(strings.ToValidUTF8(text, "\ufffd"))
}

// valuePattern matches what sluice acts on in a template: a !`command`, or a setting in its front matter.
var valuePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(commandPattern().String() + `|(?im)^(disable-model-invocation|user-invocable)\s*:[^#\n]*`)
})

// strayValue returns the line of the first value with a byte that is not UTF-8, or 0. In prose one does no harm.
func strayValue(text string) (line int) {
	if utf8.ValidString(text) {
		return 0
	}
	for _, match := range valuePattern().FindAllStringIndex(text, -1) {
		if !utf8.ValidString(text[match[0]:match[1]]) {
			return 1 + strings.Count(text[:match[1]], "\n")
		}
	}
	return 0
}

// entries lists a folder without its hidden files, and notes any trouble.
func (p *Project) entries(b boundary, dir string) []fs.DirEntry {
	entries, err := b.list(dir)
	if err != nil && !textfile.Absent(err) {
		p.Problems = append(p.Problems, leftOut(dir, err))
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' })
	if len(entries) > maxEntries {
		p.Problems = append(p.Problems, leftOut("Part of "+dir, fmt.Errorf("at most %d entries are read", maxEntries)))
		return entries[:maxEntries]
	}
	return entries
}

// offer makes a slash command, unless its name is taken.
func (p *Project) offer(name, description string, meta frontMatter, t template) {
	if _, taken := p.templates[name]; taken {
		return
	}
	p.templates[name] = t
	p.Commands = append(p.Commands, event.Command{
		Name:        name,
		Description: snippet.Shorten(description, maxSummary),
		Hint:        snippet.Shorten(meta.text("argument-hint"), maxSummary),
	})
}

func (p *Project) loadCommands(agentDirs []agentDir) {
	visited := map[string]bool{}
	for _, s := range agentDirs {
		p.walkCommands(s.boundary, filepath.Join(s.dir, "commands"), "", visited)
	}
	slices.SortFunc(p.Commands, func(a, b event.Command) int { return cmp.Compare(a.Name, b.Name) })
}

// walkCommands makes /git:sync of git/sync.md.
func (p *Project) walkCommands(b boundary, dir, prefix string, visited map[string]bool) {
	resolved := realPath(dir)
	if visited[resolved] { // links may form a loop
		return
	}
	entries := p.entries(b, dir)
	visited[resolved] = len(entries) > 0
	for _, entry := range entries {
		path, ext := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		if strings.EqualFold(ext, ".md") {
			if err := p.addCommand(b, path, prefix+commandName(strings.TrimSuffix(entry.Name(), ext))); err != nil {
				p.Problems = append(p.Problems, leftOut(path, err))
			}
		} else if !entry.Type().IsRegular() {
			p.walkCommands(b, path, prefix+commandName(entry.Name())+":", visited)
		}
	}
}

func (p *Project) addCommand(b boundary, path, name string) error {
	meta, body, err := b.readTemplate(path)
	if err != nil {
		return err
	}
	if body == "" {
		return errors.New("it holds no prompt")
	}
	firstLine, _, _ := strings.Cut(body, "\n")
	description := cmp.Or(meta.text("description"), oneLine(strings.TrimLeft(firstLine, "#")))
	p.offer(name, description, meta, template{body: body})
	return nil
}

// commandName makes a file's name typeable after a slash.
func commandName(file string) string {
	return cmp.Or(strings.Join(strings.Fields(file), "-"), "-")
}
