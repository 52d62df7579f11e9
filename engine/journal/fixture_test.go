package journal

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"testing"

	"sluice/engine/event"
)

// The sessions in testdata were written by released code, so they never change.
// A new event type, field or generation adds a session beside them, in both forms.
func fixtures(t *testing.T) (Store, []Info) {
	s := Store{Dir: t.TempDir()}
	check(t, os.CopyFS(s.Dir, os.DirFS("testdata")))
	return s, list(t, s, "")
}

// everyType is the first fixture's session, which uses every event type of the first release.
func everyType(t *testing.T) []event.Event {
	contents, err := Store{Dir: "testdata"}.Read("v1plain00000")
	check(t, err)
	return contents.Events
}

func TestFixturesOpen(t *testing.T) {
	s, infos := fixtures(t)
	for _, info := range infos {
		stored, err := findFile(s.Folder(info.ID))
		check(t, err)
		w, contents, err := s.Open(info.ID)
		check(t, err)
		check(t, w.Close())
		if info.Damage != "" || info.Title == "" || len(contents.Notices) > 0 {
			t.Errorf("%+v opens with the notices %q", info, contents.Notices)
		}
		checkClosed(t, contents.Events)
		if stored.generation < released().generation() {
			continue
		}
		// A field that is renamed or dropped would not be written back.
		records := slices.Collect(bytes.Lines(asOthersRead(t, stored)))
		if len(records) != len(contents.Events) {
			t.Fatalf("%s has %d records and %d events", info.ID, len(records), len(contents.Events))
		}
		for i, record := range records {
			var was, is any
			check(t, json.Unmarshal(record, &was))
			check(t, json.Unmarshal(encode(t, false, contents.Events[i]), &is))
			if !within(was, is) {
				t.Errorf("%s is read as %v", record, is)
			}
		}
	}
}

// within reports whether the JSON value whole is part with, at most, fields added.
func within(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, ok := whole.(map[string]any)
		for name, value := range part {
			ok = ok && within(value, fields[name])
		}
		return ok
	case []any:
		items, ok := whole.([]any)
		return ok && slices.EqualFunc(part, items, within)
	}
	return reflect.DeepEqual(part, whole)
}
