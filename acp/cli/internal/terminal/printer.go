package terminal

import (
	"io"
	"strings"
	"unicode"
)

// A style is the parameter of a terminal's "select graphic rendition".
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// A printer is a stream that knows whether it is in the middle of a line.
type printer struct {
	to              io.Writer
	colour, midLine bool
	err             error
}

func (p *printer) print(style style, text string) {
	if text == "" {
		return
	}
	p.midLine = !strings.HasSuffix(text, "\n")
	if p.colour && style != plain {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	_, p.err = io.WriteString(p.to, text)
}

func (p *printer) endLine() {
	if p.midLine {
		p.print(plain, "\n")
	}
}

// harmless keeps text from a model or a command from steering the terminal, and so from hiding what an ask shows.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return '\uFFFD'
		}
		return r
	}, strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\r")) // a line or a piece of output may stop just before the LF
}
