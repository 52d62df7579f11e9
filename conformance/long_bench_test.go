package conformance

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

// BenchmarkLongSession runs 2,000 steps in one session of the real program, against a window of 32,000 tokens.
// It reports how long the last hundred take beside the first hundred, and on Linux the peak of resident memory.
func BenchmarkLongSession(b *testing.B) {
	const steps, window, files = 2000, 32000, 50
	var slowdown, peak float64
	for b.Loop() {
		m, place := model.New(b, model.Chat), editor.NewPlace(b)
		for i := range files {
			place.Write(fmt.Sprint(i), bulk(fmt.Sprint("File ", i), 500))
		}
		var mu sync.Mutex
		var began []time.Time // each step's request, and the one that ends the turn
		m.Unchecked()
		smallModel(m, window, func(model.Request) model.Step {
			mu.Lock()
			defer mu.Unlock()
			if began = append(began, time.Now()); len(began) > steps {
				return model.Text("Done.")
			}
			return model.Read(fmt.Sprint(len(began) % files))
		})
		e := editor.Start(b, editor.Config{Model: m, Place: place, Binary: true, Unchecked: true, Env: windowOf(window)})
		s := e.NewSession()
		turn := s.Prompt("Read on.")
		for shown := 100; shown < steps; shown += 100 { // the whole may outlast the patience of one wait
			s.Wait("more steps", func(v editor.View) bool { return len(v.Cards) >= shown })
		}
		turn.Ends("end_turn")

		mu.Lock()
		slowdown = max(slowdown, float64(began[steps].Sub(began[steps-100]))/float64(began[100].Sub(began[0])))
		mu.Unlock()
		peak = max(peak, highWaterMiB(e.PID()))
		e.Close()
	}
	b.ReportMetric(slowdown, "last100/first100")
	if peak > 0 {
		b.ReportMetric(peak, "peak-RSS-MiB")
	}
}

// highWaterMiB is a process's peak of resident memory, or 0 where there is no /proc.
func highWaterMiB(pid int) (mib float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &mib)
	return mib / 1024
}

// BenchmarkTokensOfALongSession counts what a provider would bill for 300 steps: 30 prompts, each with
// nine reads of 100 to 4,000 tokens and an answer. A summary is as long as it is allowed to be.
// A token is four bytes, and the cache holds what a request shares with the start of the one before.
func BenchmarkTokensOfALongSession(b *testing.B) {
	const prompts, reads, files = 30, 9, 40
	for _, window := range []int{32_000, 128_000} {
		b.Run(fmt.Sprint(window), func(b *testing.B) {
			var sent, missed, summaries int
			for b.Loop() {
				m, place := model.New(b, model.Chat), editor.NewPlace(b)
				for i := range files {
					place.Write(fmt.Sprint(i), bulk(fmt.Sprint("File ", i), 100+i*i*17%40*100))
				}
				var mu sync.Mutex
				var last []byte
				steps := 0
				m.Unchecked()
				m.Fallback(func(r model.Request) []model.Step {
					mu.Lock()
					defer mu.Unlock()
					shared := 0
					for shared < min(len(last), len(r.Body)) && last[shared] == r.Body[shared] {
						shared++
					}
					sent, missed, last = sent+len(r.Body)/4, missed+(len(r.Body)-shared)/4, r.Body
					if asksForSummary(r) {
						summaries++
						return []model.Step{model.Text(bulk("The summary.", min(window/12, 4000)*2/3))}
					}
					if steps++; steps%(reads+1) == 0 {
						return []model.Step{model.Text(bulk("The answer.", 200))}
					}
					return []model.Step{model.Text(bulk("Next.", 50)), model.Read(fmt.Sprint(steps % files))}
				})
				e := editor.Start(b, editor.Config{Model: m, Place: place, Binary: true, Unchecked: true, Env: windowOf(window)})
				s := e.NewSession()
				for i := range prompts {
					s.Prompt(fmt.Sprint("Task ", i)).Ends("end_turn")
				}
				e.Close()
			}
			b.ReportMetric(float64(sent/b.N), "tokens-sent")
			b.ReportMetric(float64(missed/b.N), "tokens-uncached")
			b.ReportMetric(float64(summaries/b.N), "summaries")
		})
	}
}
