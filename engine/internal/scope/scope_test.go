package scope

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
)

type nobody struct{}

func (nobody) Push(event.Event)     {}
func (nobody) Wait(context.Context) {}

func TestOlderSettingsNeverReplaceNewer(t *testing.T) {
	home := t.TempDir()
	s, err := Open(Config{Models: models.Source{Listings: models.NewListings()}, Source: config.Source{Environ: []string{"SLUICE_HOME=" + home}}, Cwd: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s.Attach(ledger.New(ledger.Config{Subscriber: nobody{}, Redact: s.Redact}, nil))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 4 {
		readers.Go(func() {
			for ctx.Err() == nil {
				s.Snapshot()
			}
		})
	}
	for steps := 1; steps <= 100; steps++ {
		draft := filepath.Join(home, "draft")
		saved := time.Now().Add(-time.Minute) // a file saved just now would be given time to settle
		if os.WriteFile(draft, fmt.Append(nil, "max_steps: ", steps), 0o600) != nil || os.Chtimes(draft, saved, saved) != nil || os.Rename(draft, filepath.Join(home, "config.yaml")) != nil {
			t.Fatal("the settings could not be written")
		}
		if s.Snapshot(); s.Settings().MaxSteps != steps {
			t.Fatalf("after %d was read, the settings have %d", steps, s.Settings().MaxSteps)
		}
	}
}
