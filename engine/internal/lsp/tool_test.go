package lsp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestLocatingASymbol(t *testing.T) {
	text := linesOf("a\n🙂 max(x, p.x, #x) // maxi\n\n\n\nmax")
	for symbol, wanted := range map[string]string{
		"max": "3", "max(": "3", "x": "7", "x#2": "12", "p.x": "12", "#x": "16",
		"x#4": `line 2 has only 3 of "x"`, "Point.x": "7", "ax": `"ax" is nowhere in the file's code`,
	} {
		at, err := locate(text, 2, symbol)
		got := fmt.Sprint(at.Character)
		if err != nil {
			got = err.Error()
		}
		want(t, symbol, got, wanted)
	}
}

func TestASymbolIsTakenFromTheNearestLineOfCode(t *testing.T) {
	text := linesOf("// x is\nx := 1\n\n\n  # x again\n\nuse(x)")
	for line, wanted := range map[int]position{0: {1, 0}, 1: {0, 3}, 4: {1, 0}, 6: {6, 4}, 99: {6, 4}} {
		at, err := locate(text, line, "x")
		want(t, fmt.Sprint("from line ", line, ", with the error ", err), at, wanted)
	}
}

func TestAHunkGrowsUntilItFitsOnce(t *testing.T) {
	block := "1\n2\nx\n3\n4\n"
	got := hunks(block+"between\n"+block, block+"between\n"+strings.Replace(block, "x", "y", 1))
	want(t, "the hunk", got, "@@\n 1\n 2\n x\n 3\n 4\n between\n 1\n 2\n-x\n+y\n 3\n 4\n")
}

func TestBothFormsOfARename(t *testing.T) {
	uri, edits := uriOf(t.TempDir()), `[{"range":{"start":{"line":0,"character":0},"end":{"line":0,"character":1}},"newText":"y"}]`
	for _, answer := range []string{`{"changes":{%q:%s}}`, `{"documentChanges":[{"textDocument":{"uri":%q,"version":1},"edits":%s}]}`} {
		got, err := editsIn(fmt.Appendf(nil, answer, uri, edits))
		want(t, answer, fmt.Sprint(got[pathOf(uri)], err), fmt.Sprint([]textEdit{edit(0, 0, 1, "y")}, nil))
	}
	_, err := editsIn(json.RawMessage(`{"documentChanges":[{"kind":"rename","oldUri":"file:///a","newUri":"file:///b"}]}`))
	want(t, "one that moves a file", fmt.Sprint(err), "it would move files as well")
}

// FuzzAnswers holds that nothing a server or a model says can cause a panic.
func FuzzAnswers(f *testing.F) {
	f.Add("🙂 x\ny", "x#2", `{"changes":{"file:///a":[{"range":{"start":{"line":0,"character":3},"end":{"line":2,"character":0}},"newText":"z"}]}}`)
	f.Add("", "#", `{"uri":"file:","range":{"start":{"line":-1}}}`)
	f.Fuzz(func(t *testing.T, text, symbol, answer string) {
		if at, err := locate(linesOf(text), 1, symbol); err == nil && at.Character > len(linesOf(text)[at.Line]) {
			t.Errorf("%q is at %v", symbol, at)
		}
		_, _ = locationsIn(json.RawMessage(answer))
		byFile, _ := editsIn(json.RawMessage(answer))
		for _, edits := range byFile {
			if after, err := edited(text, edits); err == nil {
				hunks(text, after)
			}
		}
	})
}
