package storage

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/engine/journal"
)

func TestTrimDropsTheOldestAndNoJournal(t *testing.T) {
	store, now, whole := journal.Store{Dir: t.TempDir()}, time.Now(), strings.Repeat("x", 1000)
	files := []struct{ name, after string }{ // oldest first
		{"old/session.v1.jsonl", whole}, {"old/outputs/refused-1/config", whole},
		{"old/outputs/output-1.txt", dropped}, {".contents/ab/abcd", ""}, {"old/outputs/123/c1.txt", dropped},
		{".contents/cd/cdef", whole}, {"new/outputs/output-2.txt", whole},
	}
	for i, f := range files {
		path, saved := filepath.Join(store.Dir, f.name), now.Add(time.Duration(i+1-len(files))*time.Hour)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(whole), 0o600), os.Chtimes(path, saved, saved)); err != nil {
			t.Fatal(err)
		}
	}
	trim := func(began time.Time, limit, left int64) {
		t.Helper()
		if err := Trim(store, "new", began, limit); err != nil {
			t.Fatal(err)
		}
		if usage := Measure(store); usage.Outputs+usage.Contents != left {
			t.Errorf("under a cap of %d, there are %+v; want %d", limit, usage, left)
		}
	}
	notes := int64(2 * len(dropped))
	trim(now.Add(time.Hour), 1, 5000) // a turn that saved nothing
	trim(now.Add(-time.Minute), 2500, 2000+notes)
	for _, f := range files {
		if got, _ := os.ReadFile(filepath.Join(store.Dir, f.name)); string(got) != f.after {
			t.Errorf("%s holds %.40q, want %.40q", f.name, got, f.after)
		}
	}
	trim(now.Add(-time.Minute), 1, 1000+notes) // what the turn saved stays
}
