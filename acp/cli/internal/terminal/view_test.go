package terminal

import (
	"io"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestCRLFEndsALineAndALoneCRIsMarked(t *testing.T) {
	var shown strings.Builder
	v := newView(io.Discard, &shown)
	v.showChanges([]event.Change{{Path: "a", Before: "1", After: "2", Old: "same\r\nold\r\n", New: "same\r\nne\rw\r\n"}})
	v.work(plain, "split\r")
	v.work(plain, "\n")
	if want := "   same\n  -old\n  +ne\uFFFDw\nsplit\n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}
