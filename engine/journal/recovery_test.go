package journal

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"sluice/engine/event"
)

// asOthersRead gives a journal's text as a reader sees it that stops at damage.
func asOthersRead(t *testing.T, f file) []byte {
	t.Helper()
	data := bytesOf(t, f)
	if !f.compressed {
		return data
	}
	strict, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))
	check(t, err)
	defer strict.Close()
	text, err := io.ReadAll(strict)
	check(t, err)
	return text
}

// A cut is a place where a journal can end with all before it whole.
type cut struct{ offset, events int }

// batches encodes events, size at a time.
func batches(t *testing.T, compress bool, events []event.Event, size int) (data []byte, cuts []cut) {
	cuts = []cut{{0, 0}}
	for batch := range slices.Chunk(events, size) {
		data = append(data, encode(t, compress, batch...)...)
		count := cuts[len(cuts)-1].events + len(batch)
		if !compress {
			cuts = append(cuts, cut{len(data) - 1, count}) // only the newline is missing
		}
		cuts = append(cuts, cut{len(data), count})
	}
	return data, cuts
}

func lastCut(cuts []cut, offset int) cut {
	i, found := slices.BinarySearchFunc(cuts, offset, func(c cut, offset int) int { return c.offset - offset })
	if !found {
		i--
	}
	return cuts[i]
}

func batchSize(compress bool) int { return map[bool]int{false: 1, true: 3}[compress] }

func TestCutAtEveryByte(t *testing.T) {
	events := session(testID, 1, "out")
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		f := journalOf(s, testID, compress)
		data, cuts := batches(t, compress, events, batchSize(compress))
		for length := range len(data) + 1 {
			_ = os.Remove(f.path()) // truncating instead makes some file systems sync
			plant(t, f, data[:length])
			whole := lastCut(cuts, length)
			torn := min(1, length-whole.offset)
			holds(t, s, testID, events[:whole.events], torn)

			w, contents, err := s.Open(testID)
			check(t, err)
			sameEvents(t, contents.Events, events[:whole.events])
			if len(contents.Notices) != torn {
				t.Fatalf("a cut at %d gave the notices %q", length, contents.Notices)
			}
			added := append(Repair(contents.Events), event.Event{SessionID: testID, Seq: 1000, Payload: event.Title{Title: "Again"}})
			flush(t, w, added...)
			check(t, w.Close())

			want := slices.Concat(contents.Events, added)
			checkClosed(t, want)
			if compress {
				holds(t, s, testID, want, 0)
				if !bytes.Equal(asOthersRead(t, f), encode(t, false, want...)) {
					t.Fatalf("after a cut at %d, other zstd readers see something else", length)
				}
				continue
			}
			holds(t, s, testID, want, torn)
			if got := bytesOf(t, f); !bytes.HasPrefix(got, data[:length]) ||
				!bytes.HasSuffix(append([]byte("\n"), got...), append([]byte("\n"), encode(t, false, added...)...)) {
				t.Fatalf("after a cut at %d, the new records are not appended on lines of their own:\n%s", length, got)
			}
		}
	})
}

// Whole records follow one that is cut at every byte, with nothing between.
func TestTornInTheMiddle(t *testing.T) {
	events := session(testID, 1, "out")
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		f := journalOf(s, testID, compress)
		before, torn, after := encode(t, compress, events[:3]...), encode(t, compress, events[3]), encode(t, compress, events[4:]...)
		for length := 1; length < len(torn); length++ {
			_ = os.Remove(f.path())
			plant(t, f, slices.Concat(before, torn[:length], after))
			if !compress && length == len(torn)-1 {
				holds(t, s, testID, events, 0)
			} else {
				holds(t, s, testID, slices.Concat(events[:3], events[4:]), 1)
			}
		}
		if page := list(t, s, "/project"); len(page) != 1 || page[0].Title != "Run things" || page[0].Damage != "" {
			t.Errorf("it is listed as %+v", page)
		}
	})
}

func TestAFlippedBitCostsAtMostItsFrame(t *testing.T) {
	events := session(testID, 1, "out")
	before, frame, after := encode(t, true, events[:3]...), encode(t, true, events[3:6]...), encode(t, true, events[6:]...)
	for bit := range 8 * len(frame) {
		data := slices.Concat(before, frame, after)
		data[len(before)+bit/8] ^= 1 << (bit % 8)
		r := reading{id: testID}
		check(t, r.read(data, file{generation: 1, compressed: true}, nil))
		if r.damaged == 0 || len(r.events) == len(events) {
			sameEvents(t, r.events, events) // the bit did not bear on the text
		} else {
			sameEvents(t, r.events, slices.Concat(events[:3], events[6:]))
		}
	}
}

func TestOddText(t *testing.T) {
	events := session(testID, 1, `{"sessionId":"`+testID+`","seq":1,"type":"turn.start"}`)
	clean := string(encode(t, false, events...))
	lines := slices.Collect(strings.Lines(clean))
	between := func(text string) string { return lines[0] + text + strings.Join(lines[1:], "") }
	for name, test := range map[string]struct {
		text    string
		notices int
	}{
		"saved by an editor":      {byteOrderMark + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), 0},
		"no newlines":             {strings.ReplaceAll(clean, "\n", ""), 0},
		"zeros after a power cut": {between(strings.Repeat("\x00", 4096)), 1},
		"zeros at the end":        {clean + strings.Repeat("\x00", 100), 1},
		"glued at the end":        {strings.TrimSuffix(clean, "\n") + lines[1][:50], 1},
		"other JSON":              {between("[1]\nnull\n{}\n"), 1},
		"too deep":                {between(strings.Repeat("[", 100_000) + "\n"), 1},
		"a live event":            {between(`{"type":"model.streaming"}` + "\n"), 1},
		"a quoted record":         {between(lines[9][:len(lines[9])-20] + "\n"), 1},
		"middle and end":          {between("x\n") + "y", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			plant(t, journalOf(s, testID, false), []byte(test.text))
			holds(t, s, testID, events, test.notices)
		})
	}
}

func TestALiveWritersHalfRecordIsNotDamage(t *testing.T) {
	bothForms(t, func(t *testing.T, s Store, compress bool) {
		events := session(testID, 1, "")
		w := s.Create(testID, compress)
		flush(t, w, events[:3]...)
		_, err := w.out.Write(encode(t, compress, events[3])[:30])
		check(t, err)
		holds(t, s, testID, events[:3], 0)
		check(t, w.Close())
		holds(t, s, testID, events[:3], 1)
	})
}

func TestWithTheZstdProgram(t *testing.T) {
	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip("install zstd to check that it and the journal read each other's files")
	}
	run := func(args ...string) []byte {
		t.Helper()
		out, err := exec.Command("zstd", append([]string{"-q"}, args...)...).Output()
		check(t, err)
		return out
	}
	goOn := func(s Store, events ...event.Event) {
		w, _, err := s.Open(testID)
		check(t, err)
		flush(t, w, events...)
		check(t, w.Close())
	}
	events := session(testID, 3, strings.Repeat("output ", 20_000))
	for _, torn := range []int{1, 7, 8, 9, 40} {
		s := newStore(t)
		f := journalOf(s, testID, true)
		plant(t, f, append(encode(t, true, events[:5]...), encode(t, true, events[5])[:torn]...))
		goOn(s, events[5:]...)
		if !bytes.Equal(run("-dc", f.path()), encode(t, false, events...)) {
			t.Errorf("zstd misreads a journal that had a frame torn at %d", torn)
		}
	}

	// A user compresses a journal, and later unpacks it to look.
	s := newStore(t)
	plant(t, journalOf(s, testID, false), bytes.TrimSpace(encode(t, false, events[:25]...)))
	run("--rm", "-12", journalOf(s, testID, false).path())
	goOn(s, events[25:30]...)
	run("-d", journalOf(s, testID, true).path())
	goOn(s, events[30:]...)
	holds(t, s, testID, events, 0)
}

// FuzzRead checks that whatever a file holds, what is appended to it is read back.
func FuzzRead(f *testing.F) {
	events := session(testID, 1, "out")
	for _, compress := range []bool{false, true} {
		data := encode(f, compress, events[:7]...)
		f.Add(data, compress)
		f.Add(slices.Concat(data[:len(data)/2], data, data[:9]), compress)
	}
	f.Add([]byte(skippableMagic+"\x20\x00\x00\x00"), true)
	f.Fuzz(func(t *testing.T, data []byte, compress bool) {
		s := newStore(t)
		plant(t, journalOf(s, testID, compress), data)
		list(t, s, "")
		w, contents, err := s.Open(testID)
		if err != nil {
			errorSays(t, err, "upgrade sluice")
			return
		}
		added := append(Repair(contents.Events), events[0])
		flush(t, w, added...)
		check(t, w.Close())
		again, err := s.Read(testID)
		check(t, err)
		sameEvents(t, again.Events, append(contents.Events, added...))
	})
}
