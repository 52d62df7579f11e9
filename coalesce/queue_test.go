package coalesce_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"golang.org/x/tools/txtar"

	"sluice/coalesce"
	"sluice/engine/event"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func Example() {
	q := coalesce.New()
	// Three events arrive while the consumer is busy. The last is a repeat.
	q.Push(text(1, "ha"))
	q.Push(text(2, "ha"))
	q.Push(text(2, "ha"))
	for _, e := range q.Take() {
		fmt.Println(e.Seq, e.Payload.(event.Streaming).Delta)
	}
	// Output: 2 haha
}

func text(seq int64, delta string) event.Event {
	return event.Event{SessionID: "s", Seq: seq, Payload: event.Streaming{Kind: event.TextDelta, MessageID: "m", Delta: delta}}
}

// Each case has the events pushed and the events taken. A line "take" is where the consumer gets its turn.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got, want := play(t, string(archive.Files[0].Data)), &archive.Files[1]
			if *update {
				want.Data = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got != string(want.Data) {
				t.Errorf("got:\n%swant:\n%s", got, want.Data)
			}
		})
	}
}

func play(t *testing.T, script string) string {
	var out strings.Builder
	q := coalesce.New()
	for line := range strings.Lines(script) {
		if line != "take\n" {
			var e event.Event
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(line, err)
			}
			q.Push(e)
			continue
		}
		for _, e := range q.Take() {
			data, err := e.MarshalJSON()
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&out, "%s\n", data)
		}
	}
	return out.String()
}

func TestRawQueueOnlyDropsRepeats(t *testing.T) {
	q := coalesce.NewRaw()
	for _, seq := range []int64{1, 1, 2} {
		q.Push(text(seq, "ha"))
	}
	if got := q.Take(); len(got) != 2 || got[0].Seq != 1 || got[1].Seq != 2 {
		t.Errorf("took %v", got)
	}
}

func TestEachSeqPassesOnceInAnyOrder(t *testing.T) {
	for seed := range uint64(200) {
		r, q := rand.New(rand.NewPCG(seed, 0)), coalesce.NewRaw()
		var got, want []int64
		for range 80 {
			seq := 1 + r.Int64N(60)
			if q.Push(text(seq, "x")); !slices.Contains(want, seq) {
				want = append(want, seq)
			}
		}
		for _, e := range q.Take() {
			got = append(got, e.Seq)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %v\nwant %v", seed, got, want)
		}
	}
}

func TestLoneTokenGoesOutAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, taken := coalesce.New(), 0
		go func() {
			for events := q.Take(); events != nil; events = q.Take() {
				taken += len(events)
			}
		}()
		defer q.Close()
		for i := range 3 {
			q.Push(text(int64(i+1), "x"))
			if synctest.Wait(); taken != i+1 { // no time has passed in the bubble
				t.Fatalf("%d events taken of %d", taken, i+1)
			}
		}
	})
}

func TestCloseDrainsAndThenEnds(t *testing.T) {
	q := coalesce.New()
	q.Push(text(1, "kept"))
	q.Close()
	q.Push(text(2, " late"))
	if got := q.Take(); len(got) != 1 || got[0].Payload.(event.Streaming).Delta != "kept" {
		t.Errorf("took %v", got)
	}
	if got := q.Take(); got != nil {
		t.Errorf("a drained queue gave %v", got)
	}
}

func TestStalledConsumerHoldsProducersBack(t *testing.T) {
	kilobyte := strings.Repeat("x", 1<<10)
	floods := map[string]struct {
		payload event.Payload
		most    int
	}{
		"deltas":       {event.Streaming{Kind: event.TextDelta, Delta: kilobyte}, 1 << 10},
		"output":       {event.ToolUpdated{Kind: event.ToolProgress, Output: kilobyte}, 1 << 10},
		"results":      {event.ToolResult{Changes: []event.Change{{New: event.Bytes(kilobyte)}}}, 1 << 10},
		"small events": {event.StepStart{}, 8 << 10},
	}
	for name, flood := range floods {
		for _, release := range []string{"take", "close", "cancel"} {
			t.Run(name+"/"+release, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					q, pushed, released := coalesce.New(), 0, false
					go func() {
						for q.Wait(ctx); !released && pushed <= flood.most; q.Wait(ctx) {
							q.Push(event.Event{Payload: flood.payload})
							pushed++
						}
						pushed = -1
					}()
					if synctest.Wait(); pushed < flood.most/2 {
						t.Fatalf("the producer is at %d; it should wait at about %d", pushed, flood.most)
					}
					q.Push(event.Event{Payload: event.TurnEnd{}}) // the end of a turn never waits
					released = true
					map[string]func(){"take": func() { q.Take() }, "close": q.Close, "cancel": cancel}[release]()
					if synctest.Wait(); pushed != -1 {
						t.Error("the producer still waits")
					}
				})
			})
		}
	}
}

func TestManyProducersLoseNothing(t *testing.T) {
	const sessions, deltas = 8, 2000
	q, piece := coalesce.New(), func(i int) string { return fmt.Sprintf("%300d", i) }
	go func() {
		defer q.Close()
		var producers sync.WaitGroup
		for session := range sessions {
			producers.Go(func() {
				for i := range deltas {
					e := text(int64(i+1), piece(i))
					e.SessionID = fmt.Sprint(session)
					q.Wait(t.Context())
					q.Push(e)
					q.Push(e)
				}
			})
		}
		producers.Wait()
	}()
	got := map[string][]byte{}
	for events := q.Take(); events != nil; events = q.Take() {
		for _, e := range events {
			got[e.SessionID] = append(got[e.SessionID], e.Payload.(event.Streaming).Delta...)
		}
	}
	var want strings.Builder
	for i := range deltas {
		want.WriteString(piece(i))
	}
	for session := range sessions {
		if text := got[fmt.Sprint(session)]; string(text) != want.String() {
			t.Errorf("session %d got other text: %d bytes for %d", session, len(text), want.Len())
		}
	}
}

// BenchmarkDelta gives the cost of one delta, when the consumer takes after every so many.
func BenchmarkDelta(b *testing.B) {
	for _, backlog := range []int64{1, 100, 50_000} {
		b.Run(fmt.Sprint("backlog=", backlog), func(b *testing.B) {
			q, e := coalesce.New(), text(0, "a token ")
			b.ReportAllocs()
			for b.Loop() {
				e.Seq++
				q.Wait(b.Context())
				if q.Push(e); e.Seq%backlog == 0 {
					q.Take()
				}
			}
		})
	}
}
