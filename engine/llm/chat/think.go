package chat

import "bytes"

const (
	openTag  = "<think>"
	closeTag = "</think>"
	blanks   = " \t\r\n"
)

// A splitter parts the reasoning in leading <think> tags from the text that
// follows. Tags can be cut anywhere, so it holds back what may become one.
type splitter struct {
	place place
	held  []byte
}

type place uint8

const (
	beforeTags place = iota
	insideTags
	behindTags // in the white space between the closing tag and the text
	inText
)

// split takes a piece of content and returns what is now known to be reasoning and text.
func (s *splitter) split(piece []byte) (thought, text []byte) {
	if len(s.held) > 0 {
		piece, s.held = append(s.held, piece...), nil
	}
	if s.place == beforeTags {
		const maxBlanks = 64 // bytes of white space before a tag
		switch start := bytes.TrimLeft(piece, blanks); {
		case bytes.HasPrefix(start, []byte(openTag)):
			s.place, piece = insideTags, start[len(openTag):]
		case bytes.HasPrefix([]byte(openTag), start) && len(piece) < maxBlanks:
			s.held = bytes.Clone(piece)
			return nil, nil
		default:
			s.place = inText
		}
	}
	if s.place == insideTags {
		var closed bool
		if thought, piece, closed = bytes.Cut(piece, []byte(closeTag)); !closed {
			if i := bytes.LastIndexByte(thought, '<'); i >= 0 && bytes.HasPrefix([]byte(closeTag), thought[i:]) {
				thought, s.held = thought[:i], bytes.Clone(thought[i:])
			}
			return thought, nil
		}
		s.place = behindTags
	}
	if s.place == behindTags {
		if piece = bytes.TrimLeft(piece, blanks); len(piece) > 0 {
			s.place = inText
		}
	}
	return thought, piece
}

// flush gives up what was held back, now that no tag can follow.
func (s *splitter) flush() (thought, text []byte) {
	held := s.held
	s.held = nil
	if s.place == insideTags {
		return held, nil
	}
	return nil, held
}
