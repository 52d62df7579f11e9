package journal

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"sluice/engine/event"
)

// madeUp has today's records as generation 3. In 2 the title's type was
// "named"; in 1 the folder was also "dir", and there were "ping" records.
func madeUp() migrations {
	return migrations{
		func(record []byte) ([][]byte, error) {
			if bytes.Contains(record, []byte(`"ping"`)) {
				return nil, nil
			}
			return [][]byte{replace(record, `"dir":`, `"cwd":`)}, nil
		},
		func(record []byte) ([][]byte, error) {
			return [][]byte{replace(record, `"named"`, `"session.title"`)}, nil
		},
	}
}

func replace(text []byte, from, to string) []byte {
	return bytes.ReplaceAll(text, []byte(from), []byte(to))
}

// oldest gives events as the first made-up generation had them, with a torn record at the end.
func oldest(t *testing.T, compress bool, events []event.Event) []byte {
	text := replace(replace(encode(t, false, events...), `"session.title"`, `"named"`), `"cwd":`, `"dir":`)
	text = append(text, `{"type":"ping"}`+"\n"+`{"torn`...)
	if compress {
		return appendFrames(nil, text)
	}
	return text
}

func TestMigrationChain(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events, then := session(testID, 1, ""), time.Unix(1e9, 0)
		source, old := journalOf(s, testID, compress), oldest(t, compress, events[:6])
		plant(t, source, old)
		check(t, os.Chtimes(source.path(), then, then))

		contents, err := s.read(testID, madeUp())
		check(t, err)
		sameEvents(t, contents.Events, events[:6])
		follower := s.Follow(testID)
		followed, err := follower.next(madeUp())
		check(t, err)
		if entries, _ := os.ReadDir(source.folder); len(entries) != 1 {
			t.Errorf("reading made files: %v", entries)
		}

		w, contents, err := s.open(testID, madeUp())
		check(t, err)
		sameEvents(t, contents.Events, events[:6])
		if len(contents.Notices) != 1 {
			t.Errorf("the torn record gave the notices %q", contents.Notices)
		}
		second, third := file{source.folder, 2, compress}, file{source.folder, 3, compress}
		if text := asOthersRead(t, second); !bytes.Contains(text, []byte(`"named"`)) || !bytes.Contains(text, []byte(`"cwd"`)) {
			t.Errorf("generation 2 is not one step on:\n%s", text)
		}
		if !third.modified().Equal(then) {
			t.Error("migrating moved the session in the listing")
		}
		flush(t, w, events[6:]...)
		check(t, w.Close())

		contents, err = s.read(testID, madeUp())
		check(t, err)
		sameEvents(t, contents.Events, events)
		more, err := follower.next(madeUp())
		check(t, err)
		sameEvents(t, append(followed, more...), events)
		if !bytes.Equal(bytesOf(t, source), old) {
			t.Error("the source was changed")
		}
	})
}

func TestAFailedMigrationIsTakenUpAgain(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	plant(t, journalOf(s, testID, false), oldest(t, false, events))
	broken := madeUp()
	broken[1] = func([]byte) ([][]byte, error) { return nil, errors.New("no can do") }
	_, _, err := s.open(testID, broken)
	errorSays(t, err, "generation 2", "no can do")

	// With the next file impossible to write, the session opens for reading.
	obstacle := file{s.Folder(testID), 3, false}.path() + ".tmp"
	check(t, os.Mkdir(obstacle, folderMode))
	w, contents, err := s.open(testID, madeUp())
	check(t, err)
	sameEvents(t, contents.Events, events)
	w.Append(events[0])
	errorSays(t, w.Close(), obstacle)

	// What a crash leaves of a new generation does not count.
	check(t, errors.Join(os.Remove(obstacle), os.WriteFile(obstacle, []byte("half"), fileMode)))
	w, contents, err = s.open(testID, madeUp())
	check(t, err)
	sameEvents(t, contents.Events, events)
	flush(t, w, events[0])
	check(t, w.Close())
}

// refused checks that each way to read the session fails, and leaves it unlocked.
func refused(t *testing.T, s Store, words ...string) {
	t.Helper()
	_, _, openErr := s.Open(testID)
	_, readErr := s.Read(testID)
	_, followErr := s.Follow(testID).Next()
	for _, err := range []error{openErr, readErr, followErr} {
		errorSays(t, err, words...)
	}
	if s.Locked(testID) {
		t.Error("the refusal kept the lock")
	}
}

func TestANewerGenerationSaysToUpgrade(t *testing.T) {
	s := newStore(t)
	save(t, s, false, session(testID, 1, ""))
	plant(t, file{s.Folder(testID), 12, true}, []byte("who knows"))
	refused(t, s, "generation 12", "upgrade")
	if page := list(t, s, ""); len(page) != 1 || page[0].Damage == "" {
		t.Errorf("it is listed as %+v", page)
	}
}

func TestUnknownEvents(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events := stream(testID, event.Meta{Cwd: "/project"},
			event.Unknown{Name: "later.hint", Ignorable: true, Raw: `{"a":1}`}, event.Unknown{Name: "later.rule", Raw: `{}`})
		plant(t, journalOf(s, testID, compress), encode(t, compress, events[:2]...))
		holds(t, s, testID, events[:2], 0)
		plant(t, journalOf(s, testID, compress), encode(t, compress, events...))
		refused(t, s, "later.rule", "upgrade")
	})
}

func TestOfTwoFormsTheLaterCounts(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events, stale := session(testID, 1, ""), journalOf(s, testID, !compress)
		plant(t, stale, encode(t, !compress, events[:3]...))
		check(t, os.Chtimes(stale.path(), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		plant(t, journalOf(s, testID, compress), encode(t, compress, events...))
		holds(t, s, testID, events, 0)
	})
}
