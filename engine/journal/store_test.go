package journal

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestNewID(t *testing.T) {
	shape, seen := regexp.MustCompile(`^[a-z0-9]{12}$`), map[string]bool{}
	for range 1000 {
		id := NewID()
		if !shape.MatchString(id) || seen[id] || !validID(ChildID(ChildID(id))) {
			t.Fatalf("got the id %q", id)
		}
		seen[id] = true
	}
}

func TestIDsThatAreNoSession(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	save(t, s, false, events)
	outside := Store{Dir: filepath.Dir(s.Dir)}
	save(t, outside, false, session("outside", 1, ""))
	check(t, os.WriteFile(filepath.Join(s.Dir, "stray"), nil, fileMode))
	check(t, os.Mkdir(filepath.Join(s.Dir, "notes"), folderMode))
	for _, id := range []string{
		"", ".", "..", "../outside", `..\outside`, outside.Folder("outside"), testID + "/", testID + ".", "." + testID,
		strings.ToUpper(testID), "a\x00b", "\x1b[2J", strings.Repeat("a", 5000), "unknown", "stray", "notes", testID + ".unknown",
	} {
		_, _, openErr := s.Open(id)
		_, readErr := s.Read(id)
		_, followErr := s.Follow(id).Next()
		for _, err := range []error{openErr, readErr, followErr} {
			if !errors.Is(err, ErrNotFound) || len(err.Error()) > 200 || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("%.20q gave %q", id, err)
			}
		}
		if !strings.HasPrefix(s.Folder(id), s.Dir+string(filepath.Separator)) || s.Locked(id) || s.Delete(id) != nil {
			t.Errorf("%.20q has the folder %q, is locked, or fails to delete", id, s.Folder(id))
		}
	}
	w := s.Create("../escape", false)
	w.Append(events[0])
	errorSays(t, w.Flush(), "not valid")
	errorSays(t, s.Copy(testID, "..", events, false), "not valid")
	if entries, _ := os.ReadDir(s.Dir); len(entries) != 3 || len(list(t, outside, "")) != 1 {
		t.Errorf("the store now has %v", entries)
	}
	holds(t, s, testID, events, 0)
}

func TestNoDirIsNotTheWorkingFolder(t *testing.T) {
	here, events := Store{Dir: t.TempDir()}, session(testID, 1, "")
	save(t, here, false, events)
	t.Chdir(here.Dir)
	var s Store
	if _, err := s.Read(testID); !errors.Is(err, ErrNotFound) || len(list(t, s, "")) > 0 {
		t.Errorf("it has sessions: %v", err)
	}
	check(t, s.Delete(testID))
	holds(t, here, testID, events, 0)
	w := s.Create(NewID(), false)
	w.Append(events[0])
	errorSays(t, w.Flush(), "SLUICE_HOME")
}

func TestChildrenAreHiddenAndGoWithTheirParent(t *testing.T) {
	s, child := newStore(t), ChildID(testID)
	grandchild := ChildID(child)
	for _, id := range []string{grandchild, child, testID, "other"} {
		save(t, s, false, session(id, 1, ""))
	}
	holds(t, s, grandchild, session(grandchild, 1, ""), 0)
	if page := list(t, s, ""); len(page) != 2 {
		t.Errorf("the listing is %+v", page)
	}
	check(t, os.MkdirAll(filepath.Join(s.Folder(testID), "outputs", "c1"), folderMode))
	check(t, s.Delete(testID))
	check(t, s.Delete(testID))
	if entries, _ := os.ReadDir(s.Dir); len(entries) != 1 || entries[0].Name() != "other" {
		t.Errorf("the store now has %v", entries)
	}
}

func TestAForkOutlivesItsSource(t *testing.T) {
	parent := func(id, forkOf string) []event.Event {
		return stream(id, event.Meta{Cwd: "/project", ForkOf: forkOf}, event.Title{Title: "Split"},
			event.Subagent{ChildID: id + ".kid"}, event.Subagent{ChildID: testID + ".lost"},
			event.Unknown{Name: "later.hint", Ignorable: true, Raw: "{}"})
	}
	child := func(id, forkOf string) []event.Event {
		return stream(id+".kid", event.Meta{Cwd: "/project", Parent: id, ForkOf: forkOf}, answer("Report."))
	}
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events := parent(testID, "")
		save(t, s, false, events)
		save(t, s, false, child(testID, ""))
		check(t, s.Copy(testID, "fork", append(events, event.Event{Payload: event.Notice{}}), compress))
		sameEvents(t, events, parent(testID, ""))
		check(t, s.Delete(testID))

		holds(t, s, "fork", parent("fork", testID), 0)
		holds(t, s, "fork.kid", child("fork", testID+".kid"), 0)
		if got := asOthersRead(t, journalOf(s, "fork", compress)); string(got) != string(encode(t, false, parent("fork", testID)...)) {
			t.Errorf("the fork's file has\n%s", got)
		}
		if page := list(t, s, "/project"); len(page) != 1 || page[0].Title != "Split" || s.Locked("fork") {
			t.Errorf("the fork is locked, or is listed as %+v", page)
		}
	})
}

func TestFollowByteByByte(t *testing.T) {
	events := session(testID, 1, "out")
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		f, follower := journalOf(s, testID, compress), s.Follow(testID)
		if _, err := follower.Next(); !errors.Is(err, ErrNotFound) {
			t.Errorf("before the session exists, Next gives %v", err)
		}
		plant(t, f, nil)
		out, err := os.OpenFile(f.path(), os.O_WRONLY, 0)
		check(t, err)
		defer out.Close()
		data, cuts := batches(t, compress, events, batchSize(compress))
		var got []event.Event
		for i := range data {
			_, err := out.Write(data[i : i+1])
			check(t, err)
			more, err := follower.Next()
			check(t, err)
			got = append(got, more...)
			whole := lastCut(cuts, i+1)
			sameEvents(t, got, events[:whole.events])
			if follower.offset != int64(whole.offset) {
				t.Fatalf("it would read again from %d, not %d", follower.offset, whole.offset)
			}
		}
	})
}

func TestFollowAcrossACrash(t *testing.T) {
	events := session(testID, 1, "out")
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		plant(t, journalOf(s, testID, compress), append(encode(t, compress, events[:4]...), encode(t, compress, events[4])[:40]...))
		follower := s.Follow(testID)
		got, err := follower.Next()
		check(t, err)
		w, _, err := s.Open(testID)
		check(t, err)
		defer w.Close()
		flush(t, w, events[4:]...)
		more, err := follower.Next()
		check(t, err)
		sameEvents(t, append(got, more...), events)
	})
}
