package builtin

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/tools"
)

func TestReadShowsText(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		for _, content := range []string{"é\nb\n", "é\nb", "é\r\nb\r\n", "\ufeffé\nb\n", inUTF16("é\r\nb")} {
			f.put("f", content)
			f.says("read", toRead("f"), "1\té\n2\tb\n")
		}
		f.put("f", "")
		f.says("read", toRead("f"), "[It is empty.]\n")
		f.refuses("read", toRead("missing"), "no such file")
	})
}

func TestReadPages(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("f", numberedLines(9))
	f.says("read", fileArgs{"file_path": "f", "offset": 3, "limit": 2}, "3\tline <3>\n4\tline <4>\n[Lines 3-4 of 9. Go on with offset=5.]\n")
	f.says("read", fileArgs{"file_path": "f", "offset": 9, "limit": 1e30}, "9\tline <9>\n")
	f.refuses("read", fileArgs{"file_path": "f", "offset": 10}, "past the end, which is line 9")

	f.put("f", strings.Repeat(strings.Repeat("é", 400)+"\n", 200))
	lines := 0
	for offset := 1; offset > 0; {
		page := f.must("read", fileArgs{"file_path": "f", "offset": offset}).Text
		if len(page) > tools.MaxResult {
			t.Fatalf("a page has %d bytes", len(page))
		}
		lines += strings.Count(page, "é\n")
		_, next, _ := strings.Cut(page, "offset=")
		if _, err := fmt.Sscanf(next, "%d", &offset); err != nil {
			break
		}
	}
	if lines != 200 {
		t.Errorf("the pages hold %d lines", lines)
	}
}

func TestReadClipsBetweenCharacters(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("min.js", "x"+strings.Repeat("😀", 500_000)+"\nnext\n")
	page := f.must("read", toRead("min.js")).Text
	if !utf8.ValidString(page) || !strings.Contains(page, "😀[... 1998004 more bytes]\n2\tnext\n[Lines over 2000 bytes are clipped") {
		t.Errorf("the page ends %q", page[len(page)-150:])
	}
}

func TestReadHugeFileInBoundedMemory(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("huge", strings.Repeat("x", 17<<20)+"\nlast\n")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f.says("read", fileArgs{"file_path": "huge", "offset": 2}, "2\tlast\n")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 2<<20 {
		t.Errorf("it took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	f.says("grep", fileArgs{"pattern": "last"}, "huge\n2:last\n")
	f.refuses("edit", toEdit("huge", "last", "x"), "over 16 MiB")
}

func TestReadJudgesByTheBytes(t *testing.T) {
	f := newFilesFixture(t, &fakeBuffers{})
	const png = "\x89PNG\r\n\x1a\n\x00"
	f.put("logo.png", "<html>404</html>")
	f.says("read", toRead("logo.png"), "1\t<html>404</html>\n")
	f.put("notes", "GIF89a is a format")
	f.says("read", toRead("notes"), "1\tGIF89a is a format\n")
	f.put("notes", png)
	if images := f.must("read", toRead("notes")).Images; len(images) != 1 || images[0].MIME != "image/png" || images[0].Data != "iVBORw0KGgoA" {
		t.Errorf("got %v", images)
	}
	f.put("notes", png+strings.Repeat("x", 4_000_000))
	f.refuses("read", toRead("notes"), "smaller copy")
	f.put("notes", "\x7fELF\x00")
	f.refuses("read", toRead("notes"), "binary")
	f.must("write", toWrite("notes", "the refusal did not leave it stale"))
}

func TestReadListsAFolder(t *testing.T) {
	f := newFilesFixture(t, nil)
	for _, name := range []string{"d/a", "d/sub/b", "d/secret"} {
		f.put(name, "")
	}
	f.mayRead = func(path string) bool { return path != f.path("d/secret") }
	f.says("read", toRead("d"), "d is a folder:\n1\ta\n2\tsub/\n")
}

func TestClippingLeavesNoPartOfAKey(t *testing.T) {
	const key = "sk-madeup-0123456789abcdefghijklmnopqrstuvwxyz"
	f := newFilesFixture(t, nil)
	f.redact = strings.NewReplacer(key, "[key]").Replace
	f.put("read", strings.Repeat("x ", 985)+key+strings.Repeat(" y", 500))
	f.put("grep", key+strings.Repeat("x", 70)+"needle"+strings.Repeat("x", 264)+key+strings.Repeat("y", 500))
	_, refusal := f.call("edit", toEdit("read", "x x z", "z"))
	for name, shown := range map[string]string{
		"read": f.must("read", toRead("read")).Text, "edit": refusal.Error(),
		"grep": f.must("grep", fileArgs{"pattern": "needle"}).Text, "grep for the key": f.must("grep", fileArgs{"pattern": "madeup"}).Text,
	} {
		if strings.Contains(shown, "0123") || strings.Contains(shown, "uvwxyz") || !strings.Contains(shown, "[...") {
			t.Errorf("%s shows %q", name, shown)
		}
	}
}
