package sessions

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/engine/event"
	"sluice/engine/journal"
	"sluice/engine/storage"
)

func TestPrune(t *testing.T) {
	for arguments, want := range map[string]string{
		"": "new mid open old", "--dry-run": "new mid open old", "--older-than 3m": "new mid open old", "--max-size 5": "new mid open old",
		"--older-than 1d --dry-run": "new mid open old", "--older-than 30d": "new mid open", "--older-than 1day": "new open",
		"--max-size 1GB": "new mid open old", "--max-size 35KB": "new mid open", "--max-size 1GB --older-than 1w": "new open", "--max-size 0": "open",
	} {
		store := journal.Store{Dir: t.TempDir()}
		for id, days := range map[string]int{"old": 60, "open": 40, "mid": 10, "new": 0} {
			when := time.Now().AddDate(0, 0, -days)
			check(t, os.Chtimes(save(t, store, id, 1, event.Meta{Cwd: "/p"}, prompt(strings.Repeat("x", 10_000))), when, when))
		}
		open, _, err := store.Open("open")
		check(t, err)
		stdout, _, _ := run(store, strings.Fields("prune "+arguments)...)
		check(t, open.Close())

		left, _, err := store.List("", "", 0)
		check(t, err)
		var ids []string
		for _, info := range left {
			ids = append(ids, info.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("prune %s leaves %q, want %q", arguments, got, want)
		}
		if arguments == "--older-than 1d --dry-run" && (!strings.Contains(stdout, "Kept open") || !strings.Contains(stdout, "Would delete 2 of 4")) {
			t.Errorf("the dry run printed %s", stdout)
		}
	}
}

func FuzzParseAge(f *testing.F) {
	f.Add("1.5 days")
	f.Fuzz(func(t *testing.T, text string) {
		if age, err := parseAge(text); err == nil && age < 0 { // which would prune everything
			t.Errorf("%q gives %v", text, age)
		}
	})
}

func TestPruneRemovesLanguageServersCaches(t *testing.T) {
	for arguments, stays := range map[string]bool{"--older-than 1w": false, "--older-than 1w --dry-run": true, "--older-than 1y": true, "--max-size 1KB": false, "--max-size 1GB": true} {
		store, used := journal.Store{Dir: t.TempDir()}, time.Now().AddDate(0, 0, -10)
		cache := filepath.Join(storage.CachesDir(store), "one")
		check(t, os.MkdirAll(cache, 0o700))
		check(t, os.WriteFile(filepath.Join(cache, "index"), make([]byte, 5000), 0o600))
		check(t, os.Chtimes(cache, used, used))
		stdout, _, _ := run(store, strings.Fields("prune "+arguments)...)
		if _, err := os.Stat(cache); (err == nil) != stays {
			t.Errorf("after prune %s, which printed %q, the cache gives %v", arguments, stdout, err)
		}
	}
}
