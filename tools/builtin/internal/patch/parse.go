// Package patch reads and applies the patches that apply_patch takes.
//
//	*** Begin Patch
//	*** Add File: path
//	+a line
//	*** Delete File: path
//	*** Update File: path
//	*** Move to: path
//	@@ a line somewhere above the hunk
//	 context
//	-removed
//	+added
//	*** End of File
//	*** End Patch
//
// The move, the anchor after @@ and the end-of-file mark are optional, and
// anchors can stack. There are no line numbers: a hunk is found by its text.
package patch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"sluice/engine/event/patchline"
	"sluice/engine/event/snippet"
	"sluice/tools/builtin/internal/text"
)

// An Op is what a section does to its file.
type Op uint8

// The operations.
const (
	Add Op = iota + 1
	Delete
	Update
)

// A Section is the part of a patch that concerns one file.
type Section struct {
	Op   Op
	Path string
	// MoveTo is where an updated file goes, if it moves.
	MoveTo string
	// Content is an added file's.
	Content string
	Hunks   []Hunk
}

// A Hunk is one change to a file.
type Hunk struct {
	// Anchors are lines that precede it, in order.
	Anchors []string
	// Lines each begin with a space, - or +.
	Lines []string
	// AtEnd ties it to the end of the file.
	AtEnd bool
}

const (
	beginMark = "*** Begin Patch"
	endMark   = "*** End Patch"

	maxSections = 1000
)

// Parse reads a patch, which may still be wrapped in a code fence or a here-document.
func Parse(patch string) ([]Section, error) {
	lines := strings.Split(strings.TrimSpace(text.LF(patch)), "\n")
	skipped := 0
	if len(lines) > 2 && (strings.HasPrefix(lines[0], "```") || strings.Contains(lines[0], "<<")) {
		lines, skipped = lines[1:len(lines)-1], 1
	}
	if strings.TrimSpace(lines[0]) != beginMark {
		_, err := FromUnified(patch) // says why, if it is a diff that could not be converted
		return nil, cmp.Or(err, errNoBeginMark)
	}
	if strings.TrimSpace(lines[len(lines)-1]) != endMark {
		return nil, fmt.Errorf("the last line must be %q", endMark)
	}
	p := parser{lines: lines[:len(lines)-1], at: 1}
	var sections []Section
	for p.skipBlanks(); p.more(); p.skipBlanks() {
		section, err := p.section()
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch, %q: %w", skipped+p.at+1, snippet.Clip(lines[p.at], 200), err)
		}
		if sections = append(sections, section); len(sections) > maxSections {
			return nil, fmt.Errorf("a patch can name at most %d files", maxSections)
		}
	}
	if len(sections) == 0 {
		return nil, errors.New("the patch names no file")
	}
	return sections, nil
}

type parser struct {
	lines []string
	at    int
}

func (p *parser) more() bool { return p.at < len(p.lines) }

// take consumes the next line if it starts with prefix, and returns the rest of it.
func (p *parser) take(prefix string) (string, bool) {
	if !p.more() || !strings.HasPrefix(p.lines[p.at], prefix) {
		return "", false
	}
	p.at++
	return p.lines[p.at-1][len(prefix):], true
}

// header is take for a line that names a file.
func (p *parser) header(want patchline.Header) (string, bool) {
	if p.more() {
		if header, path := patchline.Parse(p.lines[p.at]); header == want {
			p.at++
			return path, true
		}
	}
	return "", false
}

func (p *parser) skipBlanks() {
	for p.more() && strings.TrimSpace(p.lines[p.at]) == "" {
		p.at++
	}
}

func (p *parser) section() (Section, error) {
	if path, ok := p.header(patchline.Delete); ok {
		return Section{Op: Delete, Path: path}, nil
	}
	if path, ok := p.header(patchline.Add); ok {
		var content strings.Builder
		for _, line := range p.body("+") {
			content.WriteString(line[1:] + "\n")
		}
		if p.skipBlanks(); p.more() && !strings.HasPrefix(p.lines[p.at], "***") {
			return Section{}, errors.New("each line of an added file starts with +")
		}
		return Section{Op: Add, Path: path, Content: content.String()}, nil
	}
	path, ok := p.header(patchline.Update)
	if !ok {
		return Section{}, errors.New(`expected "*** Add File: ", "*** Update File: " or "*** Delete File: " and a path`)
	}
	section := Section{Op: Update, Path: path}
	section.MoveTo, _ = p.header(patchline.MoveTo)
	for p.skipEmpty(); p.more() && !strings.HasPrefix(p.lines[p.at], "***"); p.skipEmpty() {
		hunk, err := p.hunk()
		if err != nil {
			return Section{}, err
		}
		section.Hunks = append(section.Hunks, hunk)
	}
	if len(section.Hunks) == 0 && section.MoveTo == "" {
		return Section{}, fmt.Errorf("expected a hunk for %s", path)
	}
	return section, nil
}

// skipEmpty leaves a line of one space, which is context.
func (p *parser) skipEmpty() {
	for p.more() && p.lines[p.at] == "" {
		p.at++
	}
}

func (p *parser) hunk() (Hunk, error) {
	var hunk Hunk
	for anchor, ok := p.take("@@"); ok; anchor, ok = p.take("@@") {
		anchor = strings.TrimPrefix(anchor, " ")
		// A unified diff's line numbers are passed over.
		if numbers, rest, found := strings.Cut(anchor, "@@"); found && strings.Trim(numbers, "-+, 0123456789") == "" {
			anchor = strings.TrimPrefix(rest, " ")
		}
		if strings.TrimSpace(anchor) != "" {
			hunk.Anchors = append(hunk.Anchors, anchor)
		}
	}
	if hunk.Lines = p.body(" -+"); len(hunk.Lines) == 0 {
		return Hunk{}, errors.New("each line of a hunk starts with a space, - or +")
	}
	_, hunk.AtEnd = p.take("*** End of File")
	return hunk, nil
}

// body consumes lines that start with one of marks. An empty line among them has
// lost its mark, and gets the first; empty lines after them are only spacing.
func (p *parser) body(marks string) (lines []string) {
	for {
		from := p.at
		if p.skipEmpty(); !p.more() || !strings.Contains(marks, p.lines[p.at][:1]) {
			return lines
		}
		for range p.at - from {
			lines = append(lines, marks[:1])
		}
		lines = append(lines, p.lines[p.at])
		p.at++
	}
}
