package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"sluice/engine/event/snippet"
)

// MaxLine is the most of one line, in bytes, that a [Page] shows.
const MaxLine = 2000

// Show makes a piece of a file valid UTF-8.
func Show(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

// Stream is [Decode] for a file too large to hold.
func Stream(file io.Reader, declared string) (r io.Reader, ok bool) {
	raw := bufio.NewReader(file)
	start, _ := raw.Peek(len(BOM)) // a later read meets the error again
	decoded := bufio.NewReaderSize(NewReader(raw, EncodingOf(string(start), declared)), SniffSize)
	start, _ = decoded.Peek(SniffSize)
	if strings.HasPrefix(string(start), BOM) {
		_, _ = decoded.Discard(len(BOM))
	}
	return decoded, !Binary(string(start))
}

// A Page is a run of numbered lines.
type Page struct {
	Text string
	// Last is the number of the last line shown or, with none, of the last there is.
	Last int
	// More says that lines follow, and Clipped that some were longer than [MaxLine].
	More, Clipped bool
	// Stray says that some bytes were not UTF-8.
	Stray bool
}

// ReadPage shows up to count lines from the one numbered first, in about size
// bytes at most. Its memory is bounded however long the lines are. A long line
// goes through redact before it is clipped.
func ReadPage(ctx context.Context, r io.Reader, first, count, size int, redact func(string) string) (Page, error) {
	const window = 64 << 10 // of a line; far enough past MaxLine to hold any key that starts there
	var page Page
	var out strings.Builder
	lines := bufio.NewReaderSize(r, window)
	for number := 1; ; number++ {
		keep := window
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
			unread := length - len(line)
			if length > MaxLine {
				line = redact(line)
			}
			shown := snippet.Clip(line, MaxLine)
			omitted := unread + len(line) - len(shown)
			row := fmt.Sprintf("%d\t%s", number, Show(shown))
			if omitted > 0 {
				row += fmt.Sprintf("[... %d more bytes]", omitted)
			}
			if page.More = number-first >= count || number > first && out.Len()+len(row) >= size; page.More {
				break
			}
			out.WriteString(row + "\n")
			page.Clipped, page.Stray = page.Clipped || omitted > 0, page.Stray || !utf8.ValidString(shown)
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
	page, _ := ReadPage(context.Background(), strings.NewReader(s), first, count, 8<<10, maskCutWord) // a string cannot fail
	return page.Text
}

// maskCutWord hides the word that clipping would cut in two. It may be a key, and
// an error is redacted only later, when half of one would not be recognised.
func maskCutWord(line string) string {
	start := strings.LastIndexAny(line[:MaxLine], " \t\"'`,;(){}<>") + 1
	return line[:start] + strings.Repeat(".", MaxLine-start) + line[MaxLine:]
}

// LineAt is the number of the line that holds a byte.
func LineAt(s string, offset int) int { return 1 + strings.Count(s[:offset], "\n") }
