package shell

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var drawings = map[string]string{
	"10%\r20%\r100%\ndone\n":                     "100%\ndone\n",
	"a long one\rshort":                          "shortg one",
	"a long one\r\x1b[Kshort":                    "short",
	"a\r\nb\r\r\n\r\nc\r":                        "a\nb\n\nc",
	"é😀z\rab":                                    "abz",
	"a\n\b|\b/\b_\bx":                            "a\nx",
	"\x1b[1;31mred\x1b(B\x1b[m":                  "red",
	"old\x1b[2K\x1b[1Gnew":                       "new",
	"a\x1b[2Cb\x1b[3Dc":                          "ac b",
	"kept\n\x1b[H\x1b[2Jtoo":                     "kept\ntoo",
	"a\nb\nc\x1b[1F\x1b[Jd":                      "a\nd",
	"a 1\nb 1\n\x1b[2A\x1b[2Ka 22\n\x1b[1Bend":   "a 22\nb 1\nend",
	"\x1b]8;;file:///é\x1b\\link\x1b]8;;\a text": "link text",
	"\x1b]broken\nnext\x1b[3\nlast\x1bé":         "\nnext\nlasté",
	"a\x00b\tc":                                  "a\x00b\tc",
}

func TestTheModelGetsWhatATerminalShows(t *testing.T) {
	for written, want := range drawings {
		for _, most := range []int{1, 100} {
			o := newOutput(t.TempDir())
			shown := pour(t, o, written, rand.New(rand.NewPCG(1, 2)), most)
			if text, unshown := o.take(true); text != want || shown+unshown != written {
				t.Errorf("of %q the model got %q, want %q; the editor got %q", written, text, want, shown+unshown)
			}
		}
	}
}

func TestFramesAreDrawnBeforeTheCut(t *testing.T) {
	frames, o := strings.Repeat("\rfetching", 10_000), newOutput(t.TempDir())
	_, _ = o.Write([]byte(frames + "\nwarning\n" + frames))
	if text, _ := o.take(true); text != "fetching\nwarning\nfetching" {
		t.Errorf("got %.100q", text)
	}
}

func FuzzScreen(f *testing.F) {
	for written := range drawings {
		f.Add(written, uint8(1))
	}
	f.Add(strings.Repeat("é😀 line\n", 20), uint8(255))
	drawn := func(t *testing.T, written string) string {
		var s screen
		var out strings.Builder
		if s.draw(&out, []byte(written)); len(s.text) > 2*screenSize {
			t.Errorf("the screen holds %d bytes", len(s.text))
		}
		s.flush(&out)
		return out.String()
	}
	f.Fuzz(func(t *testing.T, piece string, times uint8) {
		written := strings.Repeat(piece, int(times))
		text := drawn(t, written)
		if strings.ContainsAny(text, "\x1b\r\b") || utf8.ValidString(written) && !utf8.ValidString(text) {
			t.Errorf("got %q", text)
		}
		if got := drawn(t, strings.ReplaceAll(text, "\n", "\r\n")); got != text {
			t.Errorf("with CRLF, %q became %q", text, got)
		}
	})
}
