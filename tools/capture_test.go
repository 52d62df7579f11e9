package tools

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACaptureIsTheSameHoweverItIsFed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, kept, 2 * kept, 2*kept + 1, 3 * kept, 20 * kept} {
		whole := make([]byte, size)
		for i := range whole {
			whole[i] = byte('a' + random.IntN(26))
		}
		for _, most := range []int{7, kept, 30 * kept} {
			capture := Capture{Dir: t.TempDir()}
			for rest := whole; len(rest) > 0; {
				n, _ := capture.Write(rest[:min(1+random.IntN(most), len(rest))])
				rest = rest[n:]
			}
			text := capture.Finish()
			files, _ := filepath.Glob(filepath.Join(capture.Dir, "*"))
			if size <= 2*kept {
				if text != string(whole) || files != nil {
					t.Errorf("%d bytes: got %d, and files %v", size, len(text), files)
				}
				continue
			}
			saved, _ := os.ReadFile(files[0])
			if !strings.HasPrefix(text, string(whole[:kept])+"\n[") || !strings.HasSuffix(text, "]\n"+string(whole[size-kept:])) || string(saved) != string(whole) {
				t.Errorf("%d bytes in pieces of up to %d: wrong head, tail or file", size, most)
			}
		}
	}
}

func TestACaptureSaysWhenTheWholeCouldNotBeSaved(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	capture := Capture{Dir: filepath.Join(blocked, "outputs")}
	_, _ = capture.Write([]byte(strings.Repeat("x", 2*MaxResult) + "end"))
	if text := capture.Finish(); !strings.Contains(text, "could not be saved") || !strings.HasSuffix(text, "end") {
		t.Errorf("got %q", text[kept:kept+200])
	}
}
