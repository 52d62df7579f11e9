package journal

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestSelectCrossesEveryPiece(t *testing.T) {
	for _, compress := range []bool{false, true} {
		store := Store{Dir: t.TempDir()}
		w := store.Create("a", compress)
		for seq := range 200 {
			var text strings.Builder
			for text.Len() < 5000+scanSize*(seq%100/99) { // two are larger than a piece
				text.WriteString(NewID())
			}
			w.Append(event.Event{SessionID: "a", Seq: int64(seq + 1), Payload: event.Remark{MessageID: []string{"-even", "-odd"}[seq%2], Text: text.String()}})
		}
		if err := errors.Join(w.Flush(), w.Close()); err != nil {
			t.Fatal(err)
		}
		events, err := store.Select("a", func(record []byte) bool { return bytes.Contains(record, []byte("-odd")) })
		if err != nil || len(events) != 100 || events[99].Seq != 200 {
			t.Errorf("compressed %v: got %d events, %v", compress, len(events), err)
		}
	}
}
