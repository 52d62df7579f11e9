package reply

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/valyala/fastjson"
)

// FuzzCutText holds that text arrives whole however a server cuts it: at any byte, or at any UTF-16 escape.
func FuzzCutText(f *testing.F) {
	f.Add(`aé€🌊🌊\ud83c`, uint8(0))
	f.Add(`a🌊한🌊`, uint8(1))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if !utf8.ValidString(text) {
			return
		}
		step := int(size)%4 + 1
		var byBytes, byEscapes []byte
		var m runeJoiner
		for piece := range slices.Chunk([]byte(text), step) {
			byBytes = append(byBytes, m.join(piece)...)
		}
		for units := range slices.Chunk(utf16.Encode([]rune(text)), step) {
			var quoted []byte
			for _, unit := range units {
				quoted = fmt.Appendf(quoted, `\u%04x`, unit)
			}
			v := fastjson.MustParseBytes(KeepHalves(fmt.Appendf(nil, `"%s"`, quoted)))
			byEscapes = append(byEscapes, m.join(v.GetStringBytes())...)
		}
		if string(byBytes) != text || string(byEscapes) != text || m.rest() != nil {
			t.Errorf("%q came out as %q and %q", text, byBytes, byEscapes)
		}
	})
}

// FuzzNesting holds that a JSON object closes at its last byte and no sooner.
func FuzzNesting(f *testing.F) {
	f.Add(`{"a":[1,{"b":"}\"\\"}],"c":"]"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
			return
		}
		var n nesting
		for i := range len(text) {
			if n.scan([]byte{text[i]}); n.closed() != (i == len(text)-1) {
				t.Fatalf("after %q, closed is %v", text[:i+1], n.closed())
			}
		}
	})
}
