package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	roleVariable  = "JOURNAL_TEST_ROLE"
	storeVariable = "JOURNAL_TEST_STORE"
)

// TestMain lets the test binary play other processes. Each lasts until its stdin ends.
func TestMain(m *testing.M) {
	var w *Writer
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "writer":
		var err error
		if w, _, err = (Store{Dir: os.Getenv(storeVariable)}).Open(testID); err != nil {
			panic(err)
		}
		child := play("bystander")
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		if err := child.Start(); err != nil {
			panic(err)
		}
	case "bystander":
		fmt.Println("ready")
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(w)
}

func play(role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func TestTheLockDiesWithItsProcess(t *testing.T) {
	s, events := newStore(t), session(testID, 1, "")
	save(t, s, false, events)
	t.Setenv(storeVariable, s.Dir)
	// Our own pipe, since Wait would close one of the command's and so end the bystander.
	stdin, keepAlive, err := os.Pipe()
	check(t, err)
	defer stdin.Close()
	defer keepAlive.Close()
	writer := play("writer")
	writer.Stdin, writer.Stderr = stdin, os.Stderr
	stdout, err := writer.StdoutPipe()
	check(t, errors.Join(err, writer.Start()))
	_, err = bufio.NewReader(stdout).ReadString('\n')
	check(t, err)

	_, _, err = s.Open(testID)
	errorSays(t, err, testID, "another process has this session open")
	if !errors.Is(err, ErrLocked) || !errors.Is(s.Delete(testID), ErrLocked) || !s.Locked(testID) {
		t.Error("the session is not locked")
	}
	holds(t, s, testID, events, 0)

	check(t, writer.Process.Kill())
	_ = writer.Wait()
	if s.Locked(testID) {
		t.Error("the lock outlived its process, or its child has it")
	}
	w, _, err := s.Open(testID)
	check(t, err)
	check(t, w.Close())
}

func TestANewSessionIsLockedFromItsFirstFlush(t *testing.T) {
	s := newStore(t)
	w := s.Create(testID, false)
	if s.Locked(testID) {
		t.Error("it is locked before it exists")
	}
	flush(t, w, session(testID, 0, "")...)
	if _, _, err := s.Open(testID); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	check(t, w.Close())
	if s.Locked(testID) {
		t.Error("it is locked after Close")
	}
}

func TestProbingNeverShutsOutAWriter(t *testing.T) {
	s := newStore(t)
	save(t, s, false, session(testID, 0, ""))
	var done atomic.Bool
	var probes sync.WaitGroup
	defer probes.Wait()
	defer done.Store(true)
	probes.Go(func() {
		for !done.Load() {
			s.Locked(testID)
		}
	})
	for range 300 {
		w, _, err := s.Open(testID)
		check(t, err)
		check(t, w.Close())
	}
}

func TestASessionThatCannotBeWrittenStillOpens(t *testing.T) {
	events := session(testID, 1, "")
	try := func(t *testing.T, s Store) {
		w, contents, err := s.Open(testID)
		check(t, err)
		defer w.Close()
		sameEvents(t, contents.Events, events[:5])
		w.Append(events[5])
		errorSays(t, w.Flush(), s.Folder(testID))
		holds(t, s, testID, events[:5], 0)
	}
	t.Run("read-only", func(t *testing.T) {
		if os.Getuid() <= 0 {
			t.Skip("permissions bind neither root nor Windows")
		}
		s := newStore(t)
		save(t, s, false, events[:5])
		check(t, errors.Join(os.Chmod(journalOf(s, testID, false).path(), 0o400), os.Chmod(s.Folder(testID), 0o500)))
		t.Cleanup(func() { check(t, os.Chmod(s.Folder(testID), folderMode)) })
		try(t, s)
	})
	t.Run("no lock can be made", func(t *testing.T) {
		s := newStore(t)
		plant(t, journalOf(s, testID, false), encode(t, false, events[:5]...))
		if err := os.Symlink("missing/lock", filepath.Join(s.Folder(testID), lockName)); err != nil {
			t.Skip(err)
		}
		try(t, s)
		check(t, s.Delete(testID))
	})
}
