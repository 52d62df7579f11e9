package shell

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/tools"
)

func FuzzMarkIsRemovedWhereverReadsFall(f *testing.F) {
	const mark = markStart + "MARK"
	for cut := range uint(16) {
		f.Add("a\xffMA\xff", "\xffMAR", cut)
	}
	f.Fuzz(func(t *testing.T, before, after string, cut uint) {
		if strings.Contains(before, mark) || strings.Contains(after, mark) {
			t.Skip()
		}
		all := before + mark + after
		cut %= uint(len(all))
		var out bytes.Buffer
		var atMark []string
		copyAround(&out, io.MultiReader(strings.NewReader(all[:cut]), strings.NewReader(all[cut:])), []byte(mark),
			func() { atMark = append(atMark, out.String()) })
		if out.String() != before+after || !slices.Equal(atMark, []string{before}) {
			t.Errorf("copied %q, and at the mark %q", out.String(), atMark)
		}
	})
}

// pour writes text in pieces of random size, and returns what the editor is shown meanwhile.
func pour(t *testing.T, o *output, text string, random *rand.Rand, most int) string {
	var shown strings.Builder
	for rest := []byte(text); len(rest) > 0; {
		n := min(1+random.IntN(most), len(rest))
		_, _ = o.Write(rest[:n])
		rest = rest[n:]
		if random.IntN(3) == 0 {
			piece := o.next(false)
			if !utf8.ValidString(piece) {
				t.Fatalf("shown %q", piece)
			}
			shown.WriteString(piece)
		}
	}
	return shown.String()
}

func TestOutputIsCutBetweenCharacters(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), strings.Repeat("aé€😀", 500)
	o := newOutput(t.TempDir())
	shown := pour(t, o, text[:len(text)-2], random, 5)
	first, unshown := o.take(false)
	shown += unshown + pour(t, o, text[len(text)-2:]+"\xf0\x9f", random, 5)
	second, unshown := o.take(true)
	if want := text + "?"; shown+unshown != want || first+second != want {
		t.Errorf("the editor got %q and the model %q", shown+unshown, first+second)
	}
}

func TestFloodIsShownWithinBudget(t *testing.T) {
	for pad := range 4 {
		text := strings.Repeat(".", pad) + strings.Repeat("😀", liveBudget) + strings.Repeat(".", pad) + "the end"
		o := newOutput(t.TempDir())
		shown := pour(t, o, text, rand.New(rand.NewPCG(3, uint64(pad))), 30_000)
		result, unshown := o.take(true)
		shown += unshown
		head, rest, _ := strings.Cut(shown, "\n[... ")
		_, tail, _ := strings.Cut(rest, " bytes not shown ...]\n")
		if len(shown) > liveBudget+trickleSize+100 || len(head) < liveBudget-3 || len(tail) < trickleSize-3 {
			t.Errorf("shown %d bytes: a head of %d and a tail of %d", len(shown), len(head), len(tail))
		}
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || strings.Contains(result, "?") {
			t.Error("a cut spoiled a character")
		}
	}
}

func TestFloodCostsBoundedMemory(t *testing.T) {
	// Nothing can be saved beneath a file, which spares the disk.
	o, chunk := newOutput(filepath.Join(os.Args[0], "none")), bytes.Repeat([]byte("0123456789abcde\n"), 4<<10)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range (1 << 30) / len(chunk) {
		_, _ = o.Write(chunk)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("a gigabyte of output allocated %d bytes", allocated)
	}
}

func TestGrants(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no sandbox")
	}
	home, _ := tools.Resolve(t.TempDir())
	work, env := filepath.Join(home, "work"), []string{"HOME=/stale", "HOME=" + home, "GOCACHE=off"}
	var grants Grants
	got := grants.Writable([]string{work}, env)
	for path, want := range map[string]bool{
		work: true, home + "/.cache": true, home + "/go/pkg/mod": true,
		home: false, home + "/go": false, home + "/.cargo": false, "off": false, "": false,
	} {
		if slices.Contains(got, path) != want {
			t.Errorf("%q granted: %v", path, !want)
		}
	}

	_, err := os.Stat(home + "/.cache")
	if err := errors.Join(err, os.Symlink(home, work)); err != nil {
		t.Fatal(err)
	}
	if got := grants.Writable([]string{work}, env); slices.Contains(got, home) || slices.Contains(got, work) {
		t.Errorf("a folder that became a link is granted: %q", got)
	}
}
