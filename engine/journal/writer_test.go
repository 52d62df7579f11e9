package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sluice/engine/event"
)

// A disk stands between a writer and its file.
type disk struct {
	output
	// before is called ahead of each operation. With an error, keep bytes of a write still land.
	before func(size int) (keep int, err error)
	log    []string
}

func (d *disk) Write(data []byte) (int, error) {
	d.log = append(d.log, "write")
	if keep, err := d.before(len(data)); err != nil {
		n, _ := d.output.Write(data[:keep])
		return n, err
	}
	return d.output.Write(data)
}

func (d *disk) Sync() error {
	d.log = append(d.log, "sync")
	_, err := d.before(0)
	return err // a real one would only slow the tests
}

func interpose(t *testing.T, w *Writer, before func(size int) (int, error)) *disk {
	t.Helper()
	check(t, w.prepare())
	d := &disk{output: w.out, before: before}
	w.out, w.foldersSynced = d, true
	return d
}

func TestWriteThenGoOn(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events := session(testID, 2, "out")
		w := s.Create(testID, compress)
		w.Append(event.Event{Payload: event.Streaming{Kind: event.TextDelta, Delta: "live"}})
		w.Append(event.Event{Origin: []string{"child"}, Payload: answer("a subagent's")})
		flush(t, w, events[:5]...)
		holds(t, s, testID, events[:5], 0)
		for _, e := range events[5:12] {
			w.Append(e)
		}
		check(t, w.Sync())
		w.Append(events[12])
		check(t, w.Close())
		check(t, w.Close())
		w.Append(events[13])
		errorSays(t, w.Flush(), "closed")

		w, contents, err := s.Open(testID)
		check(t, err)
		sameEvents(t, contents.Events, events[:13])
		flush(t, w, events[13:]...)
		check(t, w.Close())
		holds(t, s, testID, events, 0)
		if w.Path() != journalOf(s, testID, compress).path() {
			t.Error("the journal changed its form")
		}
	})
}

func TestNothingOnDiskUntilFlushed(t *testing.T) {
	s := newStore(t)
	w := s.Create(testID, false)
	check(t, w.Sync())
	w.Append(session(testID, 0, "")[0])
	check(t, w.Close())
	if _, err := os.Stat(s.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the store exists: %v", err)
	}
}

func TestNothingLeftIfNothingFitted(t *testing.T) {
	s := newStore(t)
	w := s.Create(testID, false)
	interpose(t, w, func(int) (int, error) { return 0, syscall.ENOSPC })
	w.Append(session(testID, 0, "")[0])
	if err := w.Close(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Close gave %v", err)
	}
	if _, err := os.Stat(s.Folder(testID)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder exists: %v", err)
	}
}

func TestOpeningChangesNothing(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		f, then := journalOf(s, testID, compress), time.Unix(1e9, 0)
		torn := encode(t, compress, session(testID, 1, "")...)
		torn = torn[:len(torn)-9]
		plant(t, f, torn)
		check(t, os.Chtimes(f.path(), then, then))
		w, _, err := s.Open(testID)
		check(t, errors.Join(err, w.Sync(), w.Close()))
		if !f.modified().Equal(then) || !bytes.Equal(bytesOf(t, f), torn) {
			t.Error("the journal was written to")
		}
	})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	s, events := newStore(t), session(testID, 1, "")
	save(t, s, false, events)
	save(t, s, true, session(ChildID(testID), 1, ""))
	check(t, s.Copy(testID, NewID(), events, false))
	check(t, filepath.Walk(s.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestOnlySyncWaitsForTheDisk(t *testing.T) {
	w, events := newStore(t).Create(testID, false), session(testID, 1, "")
	defer w.Close()
	d := interpose(t, w, func(int) (int, error) { return 0, nil })
	flush(t, w, events[:6]...)
	flush(t, w)
	flush(t, w, events[6:9]...)
	w.Append(events[9])
	check(t, w.Sync())
	check(t, w.Sync())
	if got := strings.Join(d.log, " "); got != "write write write sync" {
		t.Errorf("the disk saw: %s", got)
	}
}

// Operation n fails, for every n. A failing write lands none, some or nearly
// all of its bytes, and the disk stays full for one operation or for three.
func TestFailEachOperation(t *testing.T) {
	events := session(testID, 3, "out")
	shares := []func(int) int{
		func(int) int { return 0 },
		func(size int) int { return min(size, 3) },
		func(size int) int { return size / 2 },
		func(size int) int { return max(0, size-1) },
	}
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		for _, share := range shares {
			for _, outage := range []int{1, 3} {
				for n := 0; failAt(t, s, compress, events, n, outage, share); n++ {
					check(t, s.Delete(testID))
				}
				check(t, s.Delete(testID))
			}
		}
	})
}

// failAt reports whether the workload reached operation n.
func failAt(t *testing.T, s Store, compress bool, events []event.Event, n, outage int, share func(int) int) bool {
	w, operations, injected := s.Create(testID, compress), 0, false
	interpose(t, w, func(size int) (int, error) {
		if operations++; operations > n && operations <= n+outage {
			injected = true
			return share(size), syscall.ENOSPC
		}
		return 0, nil
	})
	barrier := func(do func() error, appended []event.Event) error {
		injected = false
		err := do()
		if injected != errors.Is(err, syscall.ENOSPC) || injected != (err != nil) {
			t.Fatalf("failing at %d: injected is %t and the error is %v", n, injected, err)
		}
		if err == nil {
			holds(t, s, testID, appended, 0)
		}
		return err
	}
	for i, e := range events {
		w.Append(e)
		switch e.Payload.(type) {
		case event.RequestBegin, event.Approval:
			_ = barrier(w.Flush, events[:i+1])
		case event.TurnEnd:
			_ = barrier(w.Sync, events[:i+1])
		}
	}
	for barrier(w.Sync, events) != nil {
		continue
	}
	check(t, w.Close())
	if got := asOthersRead(t, journalOf(s, testID, compress)); !bytes.Equal(got, encode(t, false, events...)) {
		t.Fatalf("failing at %d left a trace in the file:\n%s", n, got)
	}
	return operations > n
}

func TestFlushSucceedsOnceTheStoreCanBeMade(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	check(t, os.WriteFile(s.Dir, nil, fileMode))
	w := s.Create(testID, false)
	defer w.Close()
	w.Append(events[0])
	errorSays(t, w.Flush(), s.Dir)
	check(t, os.Remove(s.Dir))
	flush(t, w, events[1:]...)
	holds(t, s, testID, events, 0)
}

func TestCreateNeverTouchesAnotherSession(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	save(t, s, false, events)
	w := s.Create(testID, true)
	w.Append(events[0])
	errorSays(t, w.Flush(), "taken")
	check(t, w.Close())
	errorSays(t, s.Copy("other", testID, events[:1], false), "taken")
	holds(t, s, testID, events, 0)
}

func TestSyncNoticesARemovedJournal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not remove an open file")
	}
	s, events := newStore(t), session(testID, 1, "")
	w := s.Create(testID, false)
	defer w.Close()
	flush(t, w, events[:3]...)
	check(t, os.RemoveAll(s.Dir))
	w.Append(events[3])
	errorSays(t, w.Sync(), "session.v1.jsonl")
}

func TestAnEventWithoutJSONHoldsUpNoOther(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	w := s.Create(testID, false)
	defer w.Close()
	w.Append(events[0])
	w.Append(event.Event{Payload: event.Briefing{Tools: []event.ToolSpec{{Schema: json.RawMessage("{")}}}})
	errorSays(t, w.Flush(), "session.briefing")
	flush(t, w, events[1:]...)
	holds(t, s, testID, events, 0)
}

func TestAppendDoesNotWaitForTheDisk(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	w := s.Create(testID, false)
	stalled, release, flushed := make(chan struct{}), make(chan struct{}), make(chan error)
	stall := sync.OnceFunc(func() { close(stalled); <-release })
	interpose(t, w, func(int) (int, error) { stall(); return 0, nil })
	w.Append(events[0])
	go func() { flushed <- w.Flush() }()
	<-stalled
	w.Append(events[1])
	close(release)
	check(t, errors.Join(<-flushed, w.Close()))
	holds(t, s, testID, events[:2], 0)
}

func TestFlushFromManyGoroutines(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		w, events := s.Create(testID, compress), session(testID, 10, "out")
		defer w.Close()
		var flushes sync.WaitGroup
		for i, e := range events {
			w.Append(e)
			flushes.Go(func() {
				err := w.Flush()
				if contents, _ := s.Read(testID); err != nil || len(contents.Events) <= i {
					t.Errorf("Flush gave %v with event %d not in the file", err, i)
				}
			})
		}
		flushes.Wait()
		holds(t, s, testID, events, 0)
	})
}

func TestLargeRecord(t *testing.T) {
	noise, random := make([]byte, 4<<20), rand.New(rand.NewPCG(1, 2))
	for i := range noise {
		noise[i] = 'a' + byte(random.IntN(26))
	}
	events := stream(testID, event.Meta{Cwd: "/project"}, event.TurnStart{}, event.Title{Title: "Big"},
		prompt(string(noise)+strings.Repeat("x", 1<<20)), answer("So it is."))
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		save(t, s, compress, events)
		holds(t, s, testID, events, 0)
		check(t, os.Remove(filepath.Join(s.Folder(testID), summaryName)))
		if page := list(t, s, "/project"); len(page) != 1 || page[0].Title != "Big" {
			t.Errorf("without its summary it is listed as %+v", page)
		}
	})
}
