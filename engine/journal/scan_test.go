package journal

import (
	"crypto/rand"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestScanGivesWhatReadDoes(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		payloads := []event.Payload{event.Meta{Cwd: "/p"}}
		for _, size := range []int{1, scanSize / 3, scanSize / 2, 5 * scanSize, 1, scanSize - 200, 1} {
			var noise strings.Builder // which does not compress much
			for noise.Len() < size {
				noise.WriteString(rand.Text())
			}
			payloads = append(payloads, answer(noise.String()))
		}
		whole := encode(t, compress, stream("scanned", payloads...)...)
		damaged := append(append([]byte{}, whole[:scanSize-9]...), whole[scanSize+9:]...)
		for _, data := range [][]byte{whole, whole[:len(whole)-1], whole[:scanSize], whole[:3*scanSize], damaged} {
			plant(t, journalOf(s, "scanned", compress), data)
			contents, err := s.Read("scanned")
			check(t, err)
			var scanned []event.Event
			check(t, s.Scan("scanned", func(e event.Event) bool {
				scanned = append(scanned, e)
				return true
			}))
			sameEvents(t, scanned, contents.Events)
		}
	})
}
