package record

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/journal"
)

func TestContents(t *testing.T) {
	source := config.Source{Environ: []string{"SLUICE_HOME=" + t.TempDir()}}
	contents := ContentsOf(journal.Store{Dir: source.SessionsDir()})
	if !slices.Contains(source.Secrets(), contents.Dir) {
		t.Errorf("%s is not among the secrets", contents.Dir)
	}
	change := event.Change{Path: "f", Offset: 7, Old: "caf\xe9\n", New: "\x00"}
	stored, err := contents.store(change)
	if err != nil || stored.Old != "" || stored.New != "" || stored.Offset != event.NoOffset {
		t.Fatalf("stored as %+v (%v)", stored, err)
	}
	if back, err := contents.Load(stored.Inverse()); err != nil || back != change.Inverse() {
		t.Errorf("loaded as %+v (%v)", back, err)
	}
	path := contents.path(stored.Stored.Old)
	for _, harm := range []func() error{func() error { return os.Truncate(path, 3) }, func() error { return os.Remove(path) }} {
		if err := harm(); err != nil {
			t.Fatal(err)
		}
		if _, err := contents.Load(stored); !errors.Is(err, errMissing) {
			t.Errorf("after harm, got %v", err)
		}
		_, _ = contents.store(change.Inverse())
		if _, err := contents.Load(stored); err != nil {
			t.Errorf("storing it again did not mend it: %v", err)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(contents.Dir, "*", "*")); len(files) != 2 {
		t.Errorf("two texts are stored as %q", files)
	}
	stored.Stored.Old = "../../" + strings.Repeat("a", nameLength-6)
	if _, err := contents.Load(stored); !errors.Is(err, errMissing) {
		t.Errorf("a name that is a path gave %v", err)
	}
}

func TestEventsStaySmall(t *testing.T) {
	for _, c := range []struct {
		count int
		text  string
	}{{1, strings.Repeat("\x01", maxChange)}, {40, strings.Repeat("\x01\xff", 20_000)}, {30_000, "x"}} {
		changes := slices.Repeat([]event.Change{{Path: "/some/path", Before: strings.Repeat("b", 24), New: event.Bytes(c.text)}}, c.count)
		total := 0
		for _, part := range split(Preview(changes)) {
			total += len(part)
			if line, _ := json.Marshal(part); len(line) > maxEvent {
				t.Errorf("%d changes gave a line of %d bytes", c.count, len(line))
			}
		}
		if total != c.count {
			t.Errorf("%d of %d changes are left", total, c.count)
		}
	}
}
