package conformance

import (
	"bufio"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// Each run is a live turn, read by one client that stays connected and by one
// whose connection drops after a seeded number of bytes, again and again.
func TestServeLosesNothingInSeededDrops(t *testing.T) {
	t.Parallel()
	const sessions, turns = 50, 10
	m := model.New(t, model.Chat)
	m.Unchecked()
	m.Fallback(func(r model.Request) []model.Step {
		if r.Last().Text == "Go." {
			return []model.Step{model.Text("ha", "ha", "\n\n", "é"), model.Read("a.txt")}
		}
		return []model.Step{model.Text(model.Split(strings.Repeat("ha", 20), 2)...)}
	})
	c := startServe(t, editor.NewPlace(t), m)
	c.Write("a.txt", "data: x\n\nid: 1\n")

	for session := range sessions {
		id := c.create()
		steady := c.connect(id, "")
		steady.until("task_state")
		for turn := range turns {
			seed, lastID := uint64(session*turns+turn), steady.lastID
			c.post(id, "prompt", "text", "Go.")
			got := readWithDrops(c, id, lastID, rand.New(rand.NewPCG(seed, 0)))
			if want := steady.through("turn.end"); !slices.EqualFunc(got, want, func(a, b gjson.Result) bool { return a.Raw == b.Raw }) {
				t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
			}
		}
		c.post(id, "close")
	}
}

// readWithDrops reads a turn's events. Most drops fall inside a message.
func readWithDrops(c *apiClient, id, lastID string, random *rand.Rand) (events []gjson.Result) {
	for stalls := int64(0); ; stalls++ { // the limit grows while no event fits in it
		channel := c.connect(id, lastID)
		channel.lines = bufio.NewReader(io.LimitReader(channel.lines, random.Int64N(16000)+4000*stalls))
		for message, ok := channel.read(); ok; message, ok = channel.read() {
			kind := message.Get("type").Str
			if kind == "task_state" {
				continue
			}
			stalls = -1
			before, _ := strconv.ParseInt(lastID, 10, 64)
			if now, _ := strconv.ParseInt(channel.lastID, 10, 64); now <= before {
				c.t.Fatalf("the id went from %d to %d, at %s", before, now, message.Raw)
			}
			if events, lastID = append(events, message), channel.lastID; kind == "turn.end" {
				channel.close()
				return events
			}
		}
		channel.close()
	}
}

func TestServeTellsAnIDFromBeforeARestart(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Always(model.Text("Yes."))
	c := startServe(t, place, m)
	id := c.create()
	channel := c.connect(id, "")
	c.post(id, "prompt", "text", "One.")
	channel.until("turn.start")
	c.run(id, "Two.")
	c.stop()

	c = startServe(t, place, m)
	c.run(id, "Three.") // so that a count from the start would have reached the old id
	equal(t, "coming back", messageTypes(c.connect(id, channel.lastID).through("task_state")), []string{"resync_required", "task_state"})
}

func TestServeCutsOffAStalledClientAndGoesOn(t *testing.T) {
	t.Parallel()
	// Control characters take six bytes each as JSON, which is far more in all than the buffer and the sockets hold.
	m, text := model.New(t, model.Chat), strings.Repeat("\x01", 4<<20)
	m.Unchecked()
	m.Reply(model.Text(model.Split(text, 32<<10)...), model.Cut())
	m.Reply(model.Text("Done."))
	place := editor.NewPlace(t)
	place.Settings(editor.QuickRetries)
	c := startServe(t, place, m)
	id := c.create()
	stalled := c.connect(id, "")
	gate := m.Gate()
	m.Reply(gate)
	c.post(id, "prompt", "text", "Talk.")
	c.post(id, "prompt", "text", "Again.")
	gate.Reached() // so the first turn ended while the client read nothing

	for message, ok := stalled.read(); ok; message, ok = stalled.read() {
		if message.Get("type").Str == "turn.end" {
			t.Fatal("the stalled client was not cut off")
		}
	}
	equal(t, "coming back", messageTypes(c.connect(id, stalled.lastID).through("task_state")), []string{"resync_required", "task_state"})
	equal(t, "the history", editor.Payloads[event.AssistantMessage](c.history(id))[0].Text, "Done.")
}
