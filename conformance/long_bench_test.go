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
