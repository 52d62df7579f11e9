package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// MaxLine is the most of one line, in bytes, that a [Page] shows.
const MaxLine = 2000

// Cut shortens s to at most size bytes, between characters.
func Cut(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for end := size; end >= 0 && end > size-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end]
		}
	}
	return s[:size]
}

// Show makes a piece of a file valid UTF-8.
func Show(s string) string {
	if isLegacy(s) {
		return fromLegacy(s)
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

// FromUTF16 decodes a stream that begins with a UTF-16 byte-order mark.
func FromUTF16(r io.Reader) io.Reader {
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(r)
}

// Stream is [Decode] for a file too large to hold.
func Stream(file io.Reader) (r io.Reader, ok bool) {
	buffered := bufio.NewReaderSize(file, SniffSize)
	start, _ := buffered.Peek(SniffSize) // a later read meets the error again
	if Sniff(string(start)) != UTF8 {
		return FromUTF16(buffered), true
	}
	if strings.HasPrefix(string(start), BOM) {
		_, _ = buffered.Discard(len(BOM))
	}
	return buffered, !Binary(string(start))
}

// A Page is a run of numbered lines.
type Page struct {
	Text string
	// Last is the number of the last line shown or, with none, of the last there is.
	Last int
	// More says that lines follow, and Clipped that some were longer than [MaxLine].
	More, Clipped bool
}

// ReadPage shows up to count lines from the one numbered first, in about size
// bytes at most. Its memory is bounded however long the lines are.
func ReadPage(ctx context.Context, r io.Reader, first, count, size int) (Page, error) {
	var page Page
	var out strings.Builder
	lines := bufio.NewReaderSize(r, 64<<10)
	for number := 1; ; number++ {
		keep := MaxLine + utf8.UTFMax
		if number < first {
			keep = 0
		}
		line, length, err := readLine(ctx, lines, keep)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Page{}, err
		}
		if number >= first {
			shown := Cut(line, MaxLine)
			row := fmt.Sprintf("%d\t%s", number, Show(shown))
			if length > MaxLine {
				row += fmt.Sprintf("[... %d more bytes]", length-len(shown))
			}
			if page.More = number-first >= count || number > first && out.Len()+len(row) >= size; page.More {
				break
			}
			out.WriteString(row + "\n")
			page.Clipped = page.Clipped || length > MaxLine
		}
		page.Last = number
	}
	page.Text = out.String()
	return page, nil
}

// readLine returns the first keep bytes of the next line, and its length without its end.
func readLine(ctx context.Context, r *bufio.Reader, keep int) (line string, length int, err error) {
	for {
		piece, err := r.ReadSlice('\n')
		length += len(piece)
		line += string(piece[:min(len(piece), keep-len(line))])
		switch {
		case ctx.Err() != nil:
			return "", 0, ctx.Err()
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err == nil:
			length--
			if len(piece) > 1 && piece[len(piece)-2] == '\r' {
				length--
			}
		case length == 0 || !errors.Is(err, io.EOF):
			return "", 0, err
		}
		return line[:min(len(line), length)], length, nil
	}
}

// Excerpt shows count numbered lines of s, for an error message.
func Excerpt(s string, first, count int) string {
	page, _ := ReadPage(context.Background(), strings.NewReader(s), first, count, 8<<10) // a string cannot fail
	return page.Text
}

// LineAt is the number of the line that holds a byte.
func LineAt(s string, offset int) int { return 1 + strings.Count(s[:offset], "\n") }
