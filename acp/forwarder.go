package acp

import (
	"log/slog"
	"sync"
	"time"

	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
	"sluice/coalesce"
	"sluice/engine"
	"sluice/engine/event"
	"sluice/mapping"
)

// writeSize is how many bytes of a long batch are gathered before they are written.
const writeSize = 64 << 10

// A writer that keeps up with a burst spends more bytes on envelopes than on text.
// So after a write that merged this many deltas it takes a breather, and lets the
// next backlog grow. A token that comes alone merges nothing, and is never held.
const (
	burst    = 8
	breather = 200 * time.Microsecond
)

// A thread carries one session's events to the editor: queue, mapper, wire.
// While it is blocked in a write the queue merges what arrives, and the engine goes on.
type thread struct {
	session *engine.Session
	queue   *coalesce.Queue
	mapper  *mapping.Mapper
	conn    *jsonrpc.Conn
	stream  Stream
	lines   []byte // not written yet
	ask     *ask   // the permission request that is open, if any
	done    chan struct{}

	mu      sync.Mutex
	prompts map[string]prompt // by turn id
}

// A prompt is a turn, and the request that awaits its end. One begun by steering has none.
type prompt struct {
	turn    *engine.Turn
	request *jsonrpc.Request
}

func (s *server) newThread() *thread {
	client, queue := s.client, coalesce.New()
	if s.Stream == Events {
		queue = coalesce.NewRaw()
	}
	mapper := mapping.New(mapping.Client{
		Terminal: bool(client.Meta.TerminalOutput), Notices: bool(client.Session.Notices),
		Compaction: bool(client.Session.Compaction), Subagents: bool(client.Subagents),
	})
	return &thread{queue: queue, mapper: mapper, conn: s.conn, stream: s.Stream, done: make(chan struct{}), prompts: map[string]prompt{}}
}

// run ends when the queue has been closed and drained.
func (t *thread) run(greet func()) {
	defer close(t.done)
	greet()
	var seq int64 // of the last event forwarded
	for batch := t.queue.Take(); batch != nil; batch = t.queue.Take() {
		for _, e := range batch {
			t.forward(e)
		}
		t.flush()
		if seq > 0 && inBurst(batch, seq) {
			time.Sleep(breather)
		}
		seq = batch[len(batch)-1].Seq
	}
}

// inBurst reports whether the batch that follows seq ends in mid-segment, with many deltas merged into it.
func inBurst(batch []event.Event, seq int64) bool {
	last := batch[len(batch)-1]
	merged := last.Seq - seq - int64(len(batch))
	piece, _ := last.Payload.(event.Streaming)
	return merged >= burst && piece.Delta != ""
}

// wait returns when the thread, if there is one, has sent its last line.
func (t *thread) wait() {
	if t != nil {
		<-t.done
	}
}

// forward tells the editor of an event, and does what the event asks of a host.
func (t *thread) forward(e event.Event) {
	t.add(e, t.mapper.Map(e), false)
	switch p := e.Payload.(type) {
	case event.AskOpened:
		t.flush()
		t.openAsk(p.AskID, t.mapper.Permission(e))
	case event.AskClosed:
		t.closeAsk()
	case event.TurnEnd:
		if len(e.Origin) == 0 {
			t.flush()
			t.answerPrompt(e.TurnID)
		}
	}
}

func (t *thread) replay(stored []event.Event) {
	for _, e := range stored {
		t.add(e, t.mapper.Replay(e), true)
	}
	t.flush()
}

// add gathers the lines for an event: its updates, or the event itself.
func (t *thread) add(e event.Event, updates []wire.Notification, replayed bool) {
	if t.stream == Events {
		t.lines = appendEventLine(t.lines, e, replayed)
	} else {
		for _, update := range updates {
			t.lines = update.AppendLine(t.lines)
		}
	}
	if len(t.lines) >= writeSize {
		t.flush()
	}
}

// appendEventLine appends a session/event notification. One that session/load
// replays from the journal says so in its params.
func appendEventLine(out []byte, e event.Event, replayed bool) []byte {
	params, err := e.MarshalJSON()
	if err != nil {
		slog.Error("an event could not be encoded", "type", e.Payload.Type(), "cause", err)
		return out
	}
	out = append(out, `{"jsonrpc":"2.0","method":"session/event","params":`...)
	if replayed {
		out, params = append(out, `{"replay":true,`...), params[1:]
	}
	return append(append(out, params...), "}\n"...)
}

func (t *thread) flush() {
	if len(t.lines) > 0 {
		t.conn.Write(t.lines)
	}
	if t.lines = t.lines[:0]; cap(t.lines) > 4*writeSize {
		t.lines = nil
	}
}

// prompt starts a turn. The lock keeps its end from being forwarded before it is on record.
func (t *thread) prompt(request *jsonrpc.Request, content []event.Part) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	turn, err := t.session.Prompt(content)
	if err == nil {
		t.prompts[turn.ID()] = prompt{turn, request}
	}
	return err
}

func (t *thread) cancelPrompt(requestID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range t.prompts {
		if p.request != nil && p.request.ID == requestID {
			p.turn.Cancel()
		}
	}
}

func (t *thread) answerPrompt(turnID string) {
	t.mu.Lock()
	p := t.prompts[turnID]
	delete(t.prompts, turnID)
	t.mu.Unlock()

	result, err := promptResponse(p.turn.Wait())
	switch {
	case p.request != nil:
		p.request.Reply(result, err)
	case err != nil && t.stream == Updates: // nobody awaits this turn, so its failure has to be shown
		notice := event.Notice{Severity: event.Warning, Title: "The turn failed", Detail: err.Error()}
		t.forward(event.Event{SessionID: t.session.ID(), Payload: notice})
	}
}
