package zed

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/conformance/internal/await"
)

const (
	patience = await.Patience
	// pressAgain is how long keys have to take effect.
	pressAgain = 10 * time.Second
)

// Sends returns a condition: that from now on Zed sends sluice the text.
func (z *Zed) Sends(text string) func() bool { return z.more("*.in", text) }

// Gets returns a condition: that from now on sluice sends Zed the text.
func (z *Zed) Gets(text string) func() bool { return z.more("*.out", text) }

func (z *Zed) more(files, text string) func() bool {
	count := func() int { return strings.Count(readAll(filepath.Join(z.logs, files)), text) }
	before := count()
	return func() bool { return count() > before }
}

// Wait fails the test unless the condition comes true.
func (z *Zed) Wait(what string, holds func() bool) {
	z.t.Helper()
	z.PressUntil(what, holds)
}

// PressUntil presses keys until the condition is true. Zed gives no sign of when
// it is ready for them, and drops those that come early, so they must do no harm twice.
func (z *Zed) PressUntil(what string, holds func() bool, keys ...string) {
	z.t.Helper()
	start, pressed := time.Now(), time.Time{}
	for ; !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			z.t.Fatalf("zed: gave up waiting for %s", what)
		}
		if len(keys) > 0 && time.Since(pressed) > pressAgain {
			z.Press(keys...)
			pressed = time.Now()
		}
	}
	z.t.Logf("%s, after %.1f s", what, time.Since(start).Seconds())
}

func readAll(pattern string) string {
	var text strings.Builder
	names, _ := filepath.Glob(pattern) // the patterns are sound
	for _, name := range names {
		content, _ := os.ReadFile(name)
		text.Write(content)
	}
	return text.String()
}
