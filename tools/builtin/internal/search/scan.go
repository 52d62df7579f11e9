package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"sluice/engine/event/snippet"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

const (
	// maxBlock is the most of a file that is held at once. Context stops at a
	// block's edge, and a line longer than a block is searched in pieces.
	maxBlock = 4 << 20
	// maxLine is the most of one line, in bytes, that a search shows.
	maxLine = 400
)

// A Line is a line that matched, or one near it.
type Line struct {
	Number int
	Text   string
	Match  bool
}

// A scanner searches one file after another, reusing its memory.
type scanner struct {
	*matcher
	around int // lines of context
	limit  int // matches in a file
	redact func(string) string
	buffer []byte

	lines   []Line
	matches int
}

// scan returns a file's lines of interest: none if it is binary or cannot be read.
func (s *scanner) scan(ctx context.Context, path, declared string) (lines []Line, matches int) {
	file, info, err := workspace.OpenListed(path)
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	// Some room to spare lets the first read find the end of the file.
	size := int(min(info.Size()+text.SniffSize, maxBlock))
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	source, held := io.Reader(file), 0
	s.lines, s.matches = nil, 0
	for number, first := 1, true; ctx.Err() == nil && s.matches < s.limit; first = false {
		n, err := io.ReadFull(source, s.buffer[held:])
		block := s.buffer[:held+n]
		if first {
			if encoding := text.EncodingOf(string(block[:min(n, len(text.BOM))]), declared); !text.IsUTF8(encoding) {
				source = text.NewReader(io.MultiReader(bytes.NewReader(slices.Clone(block)), file), encoding)
				size = min(3*size, maxBlock) // a byte may decode to three
				s.buffer = slices.Grow(s.buffer[:0], size)[:size]
				n, err = io.ReadFull(source, s.buffer)
				block = s.buffer[:n]
			}
			if bytes.IndexByte(block[:min(n, text.SniffSize)], 0) >= 0 {
				break
			}
			block = bytes.TrimPrefix(block, []byte(text.BOM))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			s.scanBlock(block, number)
		}
		if err != nil {
			break
		}
		whole := block
		if end := bytes.LastIndexByte(block, '\n'); end >= 0 {
			whole = block[:end+1]
		}
		s.scanBlock(whole, number)
		number += bytes.Count(whole, []byte("\n"))
		held = copy(s.buffer, block[len(whole):])
	}
	return s.lines, s.matches
}

// scanBlock adds the lines of a block, whose first has the given number.
func (s *scanner) scanBlock(block []byte, number int) {
	at, pending := 0, 0 // the start of the line with that number; context still to show
	show := func(match bool) {
		line, next := lineAt(block, at)
		s.lines = append(s.lines, Line{number, s.clip(line), match})
		at, number = next, number+1
	}
	s.matcher.lines(block, func(start int) bool {
		for ; pending > 0 && at < start; pending-- {
			show(false)
		}
		from := start
		for i := 0; i < s.around && from > at; i++ {
			from = bytes.LastIndexByte(block[:from-1], '\n') + 1
		}
		at, number = from, number+bytes.Count(block[at:from], []byte("\n"))
		for at < start {
			show(false)
		}
		show(true)
		s.matches, pending = s.matches+1, s.around
		return s.matches < s.limit
	})
	for ; pending > 0 && at < len(block) && s.matches < s.limit; pending-- {
		show(false)
	}
}

// clip keeps of a long line the part around its first match.
func (s *scanner) clip(line []byte) string {
	if len(line) <= maxLine {
		return text.Show(string(line))
	}
	line = []byte(s.redact(string(line)))
	start := 0
	if found := s.regexp.FindIndex(line); found != nil {
		start = max(found[0]-maxLine/4, 0)
	}
	for i := 1; i < utf8.UTFMax && start > 0 && !utf8.RuneStart(line[start]); i++ {
		start--
	}
	part := snippet.Clip(string(line[start:min(start+maxLine+1, len(line))]), maxLine)
	shown := text.Show(part)
	if start > 0 {
		shown = "[...]" + shown
	}
	if start+len(part) < len(line) {
		shown += "[...]"
	}
	return shown
}
