package event_test

import (
	"path/filepath"
	"testing"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// The journal's tests prove that its fixtures keep opening, so every durable type must be in them.
func TestEveryDurableTypeHasAFixture(t *testing.T) {
	store := journal.Store{Dir: "../journal/testdata"}
	for _, form := range []string{"*.jsonl", "*.jsonl.zst"} {
		used := map[event.Type]bool{}
		files, _ := filepath.Glob(filepath.Join(store.Dir, "*", form)) // the pattern is well formed
		for _, file := range files {
			contents, err := store.Read(filepath.Base(filepath.Dir(file)))
			if err != nil {
				t.Fatal(err)
			}
			for _, e := range contents.Events {
				used[e.Payload.Type()] = true
			}
		}
		for _, name := range event.Types() {
			var e event.Event
			if err := e.UnmarshalJSON([]byte(`{"type":"` + name + `"}`)); err != nil {
				t.Fatal(err)
			}
			if e.Durable() && !used[name] {
				t.Errorf("add a %s session with a %s event to %s", form, name, store.Dir)
			}
		}
	}
}
