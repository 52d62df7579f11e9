package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/engine/event"
)

func list(t *testing.T, s Store, cwd string) []Info {
	t.Helper()
	page, next, err := s.List(cwd, "", 0)
	if err != nil || next != "" {
		t.Fatalf("List gave the cursor %q and %v", next, err)
	}
	return page
}

func ids(page []Info) string {
	var ids []string
	for _, info := range page {
		ids = append(ids, info.ID)
	}
	return strings.Join(ids, " ")
}

// saveAt stores a session as last written at the given second.
func saveAt(t *testing.T, s Store, id string, second int64, payloads ...event.Payload) {
	compress := second%2 == 1
	save(t, s, compress, stream(id, payloads...))
	check(t, os.Chtimes(journalOf(s, id, compress).path(), time.Unix(second, 0), time.Unix(second, 0)))
}

func TestListPages(t *testing.T) {
	s := newStore(t)
	if page := list(t, s, ""); len(page) != 0 {
		t.Errorf("a store that does not exist has %+v", page)
	}
	for i, second := range []int64{1, 2, 5, 5, 5, 6, 7} {
		saveAt(t, s, fmt.Sprint("s", i), second, event.Meta{Cwd: fmt.Sprint("/p", i%2)})
	}
	pages := func(cwd string, between func()) (all []string) {
		for cursor := ""; ; between() {
			page, next, err := s.List(cwd, cursor, 2)
			check(t, err)
			if all, cursor = append(all, ids(page)), next; next == "" {
				return all
			}
		}
	}
	if got := pages("/p0/", func() {}); !slices.Equal(got, []string{"s6 s2", "s4 s0"}) {
		t.Errorf("one folder's pages are %q", got)
	}
	got := pages("", func() {
		check(t, s.Delete("s5"))
		saveAt(t, s, NewID(), 100, event.Meta{Cwd: "/p0"})
	})
	if !slices.Equal(got, []string{"s6 s5", "s2 s3", "s4 s1", "s0"}) {
		t.Errorf("while sessions come and go, the pages are %q", got)
	}
	for _, cursor := range []string{"x", "12", "12:", "x:s1", "1:../a"} {
		if _, _, err := s.List("", cursor, 2); !errors.Is(err, ErrCursor) {
			t.Errorf("the cursor %q gave %v", cursor, err)
		}
	}
}

func TestListHasTheLatestFolder(t *testing.T) {
	s := newStore(t)
	saveAt(t, s, testID, 2, event.Meta{Cwd: "/old"}, event.Title{Title: "Moving"}, prompt(strings.Repeat("x", 2*frameText)))
	goOn := func(payload event.Payload) {
		w, _, err := s.Open(testID)
		check(t, err)
		flush(t, w, stream(testID, payload)...)
		check(t, w.Close())
		want := []Info{{ID: testID, Cwd: "/new", Title: "Moving", Directories: []string{"/lib"}, Updated: journalOf(s, testID, false).modified()}}
		if got := list(t, s, "/new"); !reflect.DeepEqual(got, want) || len(list(t, s, "/old")) > 0 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	goOn(event.Meta{Cwd: "/new", Directories: []string{"/lib"}})

	// With the cache torn, only the journal's start is read, until the next write.
	check(t, os.WriteFile(filepath.Join(s.Folder(testID), summaryName), []byte(`{"cwd":"/ne`), fileMode))
	if got := list(t, s, "/old"); len(got) != 1 || got[0].Title != "Moving" {
		t.Errorf("without its cache it is listed as %+v", got)
	}
	goOn(event.TurnStart{})
}

func TestDamagedSessionsHideNoOther(t *testing.T) {
	s := newStore(t)
	saveAt(t, s, "sound", 1, event.Meta{Cwd: "/project"}, prompt("otter"))
	plant(t, journalOf(s, "empty", false), nil)
	plant(t, journalOf(s, "noise", true), []byte("\x00\xff rubbish"))
	plant(t, file{s.Folder("newer"), 2, false}, nil)
	check(t, os.MkdirAll(journalOf(s, "folder", false).path(), folderMode))
	check(t, os.WriteFile(filepath.Join(s.Dir, ".DS_Store"), nil, fileMode))
	page := list(t, s, "")
	for _, info := range page {
		if (info.Damage == "") != (info.ID == "sound") {
			t.Errorf("got %+v", info)
		}
	}
	if len(page) != 5 || ids(list(t, s, "/project")) != "sound" {
		t.Errorf("the listing is %s", ids(page))
	}
	if got := search(s, "otter"); !slices.Contains(got, "newer failed") || !slices.Contains(got, "sound 20 true otter") {
		t.Errorf("the search gave %q", got)
	}
	for _, info := range page {
		check(t, s.Delete(info.ID))
	}
	if left := ids(list(t, s, "")); left != "" {
		t.Errorf("%s could not be deleted", left)
	}
}

func search(s Store, words ...string) (found []string) {
	for match := range s.Search(words) {
		if match.Err != nil {
			found = append(found, match.Session.ID+" failed")
		} else {
			found = append(found, fmt.Sprintf("%s %d %t %s", match.Session.ID, match.Seq, match.Prompt, match.Line))
		}
	}
	return found
}

func TestSearch(t *testing.T) {
	s, meta := newStore(t), event.Meta{Cwd: "/project"}
	hidden, command := prompt("otter"), prompt("the expansion")
	hidden.Source, command.Typed = event.FromContext, "/review gannet"
	saveAt(t, s, "old", 1, meta, prompt("An otter.\r\n  The OTTER's \"holt\"  \r\nA holt."), answer("ΟΔΌΣ École"))
	saveAt(t, s, "new", 2, meta, answer("Sea otter"), hidden, command,
		event.AssistantMessage{Reasoning: true, Text: "otter"}, event.ToolResult{Text: "otter user.message"},
		answer(strings.Repeat("Ⱥ", 300)+" needle "+strings.Repeat("🦦", 300)))
	saveAt(t, s, ChildID("new"), 3, meta, prompt("otter"))
	for words, want := range map[string][]string{
		"otter":      {"new 20 false Sea otter", "old 20 true An otter."},
		"Holt,otter": {`old 20 true The OTTER's "holt"`},
		`s "holt"`:   {`old 20 true The OTTER's "holt"`},
		"οδός,ÉCOLE": {"old 30 false ΟΔΌΣ École"},
		"gannet":     {"new 40 true /review gannet"},
		"needle":     {"new 70 false …" + strings.Repeat("Ⱥ", 39) + " needle " + strings.Repeat("🦦", 113) + "…"},
		"sea,holt":   nil,
		"expansion":  nil,
		"messageId":  nil,
		" ,":         nil,
	} {
		if got := search(s, strings.Split(words, ",")...); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", words, got, want)
		}
	}
	for match := range s.Search([]string{"otter"}) {
		if match.Session.Cwd != "/project" {
			t.Errorf("the match is in %+v", match.Session)
		}
		break
	}
}

func TestAFolderIsListedUnderAnyName(t *testing.T) {
	s, folder, link := newStore(t), t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(folder, link); err != nil {
		t.Skip(err)
	}
	for id, cwd := range map[string]string{"real": folder, "linked": link, "other": t.TempDir()} {
		save(t, s, false, stream(id, event.Meta{Cwd: cwd}))
	}
	for _, gone := range []bool{false, true} {
		if gone {
			check(t, os.Remove(folder))
		}
		if a, b := list(t, s, folder), list(t, s, link); len(a) != 2 || len(b) != 2 {
			t.Errorf("gone: %v; listed %v and %v", gone, a, b)
		}
	}
}
