package journal

import (
	"fmt"
	"strings"
	"testing"

	"sluice/engine/event"
)

// testLog is about 3 KiB of what a command prints.
func testLog() string {
	var text strings.Builder
	for i := range 50 {
		fmt.Fprintf(&text, "--- PASS: TestParse/case_%d (0.%02ds)\tparse_test.go:%d: \"ok\"\n", i*7919%1000, i, i*13)
	}
	return text.String()
}

func BenchmarkOpen(b *testing.B) {
	for _, compress := range []bool{false, true} {
		for _, events := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("zstd=%t/events=%d", compress, events), func(b *testing.B) {
				s := newStore(b)
				save(b, s, compress, session(testID, events/10, testLog()))
				for b.Loop() {
					w, contents, err := s.Open(testID)
					check(b, err)
					if len(contents.Events) < events || len(Repair(contents.Events)) > 0 {
						b.Fatal("the session is not whole")
					}
					check(b, w.Close())
				}
			})
		}
	}
}

// BenchmarkFlush stores ten events at a time.
func BenchmarkFlush(b *testing.B) {
	for _, compress := range []bool{false, true} {
		b.Run(fmt.Sprintf("zstd=%t", compress), func(b *testing.B) {
			w, turn := newStore(b).Create(testID, compress), stream(testID, commandTurn(0, testLog())...)
			defer w.Close()
			for b.Loop() {
				flush(b, w, turn...)
			}
		})
	}
}

// BenchmarkFirstFlush is what a new session's first request waits for.
func BenchmarkFirstFlush(b *testing.B) {
	s, start := newStore(b), session(testID, 1, "")[:6]
	for b.Loop() {
		w := s.Create(NewID(), false)
		flush(b, w, start...)
		check(b, w.Close())
	}
}

func BenchmarkAmong10000(b *testing.B) {
	s := newStore(b)
	for i := range 10_000 {
		payloads := []event.Payload{event.Meta{Cwd: fmt.Sprint("/project/", i%1000)}, event.Title{Title: "Run things"}}
		for n := range 3 {
			turn := commandTurn(n, testLog())
			payloads = append(append(payloads, turn[:9]...), answer(fmt.Sprintf("All tests pass.\nThat was job-%d-%d.", i, n)), turn[9])
		}
		save(b, s, false, stream(NewID(), payloads...))
	}
	list := func(cwd string, want int) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				if page, _, err := s.List(cwd, "", 50); len(page) != want {
					b.Fatal(len(page), err)
				}
			}
		}
	}
	b.Run("list", list("", 50))
	// The page never fills, so this looks at every session.
	b.Run("list-rare-folder", list("/project/7", 10))
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			found := 0
			for range s.Search([]string{"JOB-4321-2", "pass"}) {
				found++
			}
			if found != 1 {
				b.Fatal(found)
			}
		}
	})
}
