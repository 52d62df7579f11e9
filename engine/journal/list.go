package journal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/engine/internal/realpath"
)

// ErrCursor reports a cursor that [Store.List] did not give out.
var ErrCursor = errors.New("the cursor is not one that a listing of sessions gave")

// Info describes a stored session.
type Info struct {
	// Title is empty if the session has none.
	ID, Cwd, Title string
	Directories    []string
	// Updated is when the journal was last written.
	Updated time.Time
	// Damage says why the session could not be read; Cwd may then be empty.
	// A listing reads little, so it does not find all damage.
	Damage string
	// Spent is as of the last turn's end. It is zero if no cost is known.
	Spent event.Spending
}

// List returns up to limit sessions, the newest first; a limit of 0 means all.
// A cwd keeps only the sessions last opened in that folder, under any name. If there are more,
// next is the cursor that continues the listing.
func (s Store) List(cwd, cursor string, limit int) (page []Info, next string, err error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	places, err := s.places()
	if err != nil {
		return nil, "", err
	}
	var last place
	isCwd := sameFolderAs(cwd)
	for _, p := range places {
		if cursor != "" && p.compare(after) <= 0 {
			continue
		}
		info := s.describe(p)
		if cwd != "" && !isCwd(info.Cwd) {
			continue
		}
		if limit > 0 && len(page) == limit {
			return page, last.cursor(), nil
		}
		// Reading one byte finds what would keep the journal from being read at all.
		if _, err := s.skim(p.id, `"session.`, 1); err != nil {
			info.Damage = err.Error()
		}
		page, last = append(page, info), p
	}
	return page, "", nil
}

// sameFolderAs returns a test for dir under any name: through a link, a mount or another
// case. Folders that are gone can only be compared by name, as far as their links still lead.
func sameFolderAs(dir string) func(string) bool {
	info, _ := os.Stat(dir) // SameFile is false of one that is missing
	known := map[string]bool{"": false, filepath.Clean(dir): true}
	return func(other string) bool {
		same, asked := known[other]
		if !asked {
			otherInfo, _ := os.Stat(other)
			same = os.SameFile(info, otherInfo) || info == nil && realpath.Of(other) == realpath.Of(dir)
			known[other] = same
		}
		return same
	}
}

func (s Store) describe(p place) Info {
	found, err := s.loadSummary(p.id)
	info := Info{ID: p.id, Cwd: found.Cwd, Title: found.Title, Directories: found.Directories, Spent: found.Spent, Updated: time.Unix(0, p.updated)}
	if err != nil {
		info.Damage = err.Error()
	}
	return info
}

// A place is where a session stands in a listing. A cursor is a place and not
// a count, so that sessions that come and go do not shift the pages.
type place struct {
	updated int64 // in nanoseconds
	id      string
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(other.updated, p.updated), strings.Compare(p.id, other.id))
}

func (p place) cursor() string { return strconv.FormatInt(p.updated, 10) + ":" + p.id }

func parseCursor(cursor string) (place, error) {
	digits, id, _ := strings.Cut(cursor, ":")
	updated, err := strconv.ParseInt(digits, 10, 64)
	if cursor != "" && (err != nil || !validID(id)) {
		return place{}, ErrCursor
	}
	return place{updated, id}, nil
}

// places puts the sessions in order without opening any.
func (s Store) places() ([]place, error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the sessions cannot be listed: %w", err)
	}
	places := make([]place, 0, len(entries))
	for _, entry := range entries {
		id := entry.Name()
		if !validID(id) || strings.Contains(id, childMark) {
			continue
		}
		if updated, ok := lastWritten(s.Folder(id)); ok {
			places = append(places, place{updated.UnixNano(), id})
		}
	}
	slices.SortFunc(places, place.compare)
	return places, nil
}

// lastWritten reports false for a folder that is not a session.
func lastWritten(folder string) (time.Time, bool) {
	// Trying the two likely names costs a fraction of reading the folder.
	for _, compressed := range []bool{false, true} {
		if modified := (file{folder, released().generation(), compressed}).modified(); !modified.IsZero() {
			return modified, true
		}
	}
	f, err := findFile(folder)
	if err == nil {
		return f.modified(), true
	}
	// A folder that cannot be read is listed, as damaged.
	info, statErr := os.Stat(folder)
	if errors.Is(err, ErrNotFound) || statErr != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}
