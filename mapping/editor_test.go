package mapping_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/mapping"
)

// An editor keeps what a client would of the wire, and objects to what would trouble one.
type editor struct {
	t      testing.TB
	mapper *mapping.Mapper
	// appliesAsks makes a permission request update its card, as it does in Zed.
	appliesAsks bool

	log      strings.Builder // each update or request, after its session's id
	bytes    int
	timeline []*entry
	cards    map[string]*entry
	sessions map[string]bool
}

// An entry is a message, a card or any other update, in its place in the panel.
type entry struct {
	Name   string
	Text   []byte // a message's, or a terminal's
	Fields fields
}

type fields map[string]json.RawMessage

func (f fields) text(key string) (s string) {
	_ = json.Unmarshal(f[key], &s) // a missing field reads as empty
	return s
}

func (f fields) object(key string) (inner fields) {
	_ = json.Unmarshal(f[key], &inner)
	return inner
}

func newEditor(t testing.TB, client mapping.Client) *editor {
	return &editor{t: t, mapper: mapping.New(client), cards: map[string]*entry{}, sessions: map[string]bool{"s": true}}
}

// emit shows live events of the root session.
func (ed *editor) emit(payloads ...event.Payload) {
	for _, payload := range payloads {
		ed.live(event.Event{SessionID: "s", Payload: payload})
	}
}

func (ed *editor) live(e event.Event) {
	ed.receive(ed.mapper.Map(e))
	if _, asks := e.Payload.(event.AskOpened); !asks {
		return
	}
	request := ed.mapper.Permission(e)
	data, err := json.Marshal(request)
	if err != nil {
		ed.t.Fatal(err)
	}
	ed.bytes += len(data)
	fmt.Fprintf(&ed.log, "request %s\n", data)
	call := ed.parse(data).object("toolCall")
	if card := ed.card(request.SessionID, call); ed.appliesAsks {
		maps.Copy(card.Fields, call)
	}
}

func (ed *editor) receive(notifications []wire.Notification) {
	for _, n := range notifications {
		line := n.AppendLine(nil)
		ed.bytes += len(line)
		if bytes.IndexByte(line, '\n') != len(line)-1 || !utf8.Valid(line) {
			ed.t.Fatalf("not one line of UTF-8: %q", line)
		}
		params := ed.parse(line).object("params")
		fmt.Fprintf(&ed.log, "%s %s\n", params.text("sessionId"), params["update"])
		ed.apply(params.text("sessionId"), params.object("update"))
	}
}

func (ed *editor) parse(data []byte) (f fields) {
	if err := json.Unmarshal(data, &f); err != nil {
		ed.t.Fatalf("%v: %s", err, data)
	}
	return f
}

func (ed *editor) apply(session string, update fields) {
	if !ed.sessions[session] {
		ed.t.Fatalf("session %q was not announced:\n%s", session, &ed.log)
	}
	switch kind := update.text("sessionUpdate"); {
	case strings.HasSuffix(kind, "_chunk"):
		name := session + " " + kind + " " + update.text("messageId")
		if n := len(ed.timeline); n == 0 || ed.timeline[n-1].Name != name {
			ed.add(name)
		}
		last := ed.timeline[len(ed.timeline)-1]
		last.Text = append(last.Text, update.object("content").text("text")...)
	case kind == "tool_call":
		name := session + " " + update.text("toolCallId")
		if update.text("title") == "" {
			ed.t.Fatalf("card %s has no title", name)
		}
		ed.cards[name] = ed.add(name)
		fallthrough
	case kind == "tool_call_update":
		ed.patch(ed.card(session, update), update)
	case kind == "subagent_update":
		ed.sessions[update.text("sessionId")] = true
		fallthrough
	default:
		ed.add(session).Fields = update
	}
}

func (ed *editor) add(name string) *entry {
	ed.timeline = append(ed.timeline, &entry{Name: name, Fields: fields{}})
	return ed.timeline[len(ed.timeline)-1]
}

func (ed *editor) card(session string, update fields) *entry {
	card := ed.cards[session+" "+update.text("toolCallId")]
	if card == nil || ended(card) {
		ed.t.Fatalf("card %s is not open in session %s:\n%s", update["toolCallId"], session, &ed.log)
	}
	return card
}

func ended(card *entry) bool {
	return card.Fields.text("status") == "completed" || card.Fields.text("status") == "failed"
}

func (ed *editor) patch(card *entry, update fields) {
	hadTerminal := bytes.Contains(card.Fields["content"], []byte(`"terminalId"`))
	maps.Copy(card.Fields, update)
	if hadTerminal && !bytes.Contains(card.Fields["content"], []byte(`"terminalId"`)) {
		ed.t.Fatalf("an update took the terminal off card %s", card.Name)
	}
	meta := update.object("_meta")
	card.Text = append(card.Text, meta.object("terminal_output").text("data")...)
	card.Fields["exit"] = meta["terminal_exit"]
	maps.DeleteFunc(card.Fields, func(key string, value json.RawMessage) bool {
		return key == "_meta" || key == "sessionUpdate" || key != "rawInput" && string(value) == "[]"
	})
	var locations []wire.Location
	_ = json.Unmarshal(update["locations"], &locations)
	for _, location := range locations {
		if !filepath.IsAbs(location.Path) {
			ed.t.Fatalf("location %q is not absolute", location.Path)
		}
	}
}

// panel describes the editor's state after a turn, when no card may be open.
func (ed *editor) panel() string {
	for name, card := range ed.cards {
		if !ended(card) {
			ed.t.Fatalf("card %s was left open:\n%s", name, &ed.log)
		}
	}
	var out strings.Builder
	for _, e := range ed.timeline {
		fmt.Fprintf(&out, "%s %q %s\n", e.Name, e.Text, e.Fields)
	}
	return out.String()
}

// shows reports whether the root's card now has the text anywhere.
func (ed *editor) shows(id, text string) bool {
	return strings.Contains(fmt.Sprintf("%s", ed.cards["s "+id].Fields), text)
}
