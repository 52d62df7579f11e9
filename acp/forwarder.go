package acp

import (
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
// So after a write that merged this many deltas it pauses, and lets the
// next backlog grow. A token that comes alone merges nothing, and is never held.
const (
	burstDeltas = 8
	burstPause  = 200 * time.Microsecond
)

// A forwarder carries one session's events to the editor: queue, mapper, wire.
// While it is blocked in a write the queue merges what arrives, and the engine goes on.
type forwarder struct {
	session  *engine.Session
	queue    *coalesce.Queue
	mapper   *mapping.Mapper
	conn     *jsonrpc.Conn
	stream   Stream
	client   *client
	commands commandList
	pause    pauseTimer
	loaded   bool     // the session was stored
	lines    []byte   // not written yet
	ask      *ask     // the question that is open, if any
	links    []string // the ids of the pages that this turn has asked the editor to open
	done     chan struct{}

	mu      sync.Mutex
	prompts map[string]prompt // by turn id
}

// A prompt is a turn, and the request that awaits its end. One begun by steering has none.
type prompt struct {
	turn    *engine.Turn
	request *jsonrpc.Request
}

func (s *server) newForwarder() *forwarder {
	queue := coalesce.New()
	if s.Stream == Events {
		queue = coalesce.NewRaw()
	}
	client := s.client.Load()
	return &forwarder{
		queue: queue, mapper: mapping.New(client.display), conn: s.conn, stream: s.Stream, client: client,
		commands: commandList{conn: s.conn}, done: make(chan struct{}), prompts: map[string]prompt{},
	}
}

// run replays the stored events, answers, and forwards the new ones until the queue is closed and drained.
func (f *forwarder) run(stored []event.Event, answer func()) {
	defer close(f.done)
	for _, e := range stored {
		f.add(e, f.mapper.Replay(e), true)
	}
	f.flush()
	answer()
	if f.loaded {
		defer f.commands.repeatSoon()()
	}
	var seq int64 // of the last event forwarded
	for batch := f.queue.Take(); batch != nil; batch = f.queue.Take() {
		for _, e := range batch {
			if f.stream == Events {
				f.forward(e)
			} else if e, ok := f.pause.follow(e, f.queue); ok {
				f.forward(e)
			}
		}
		f.flush()
		if seq > 0 && inBurst(batch, seq) {
			time.Sleep(burstPause)
		}
		seq = batch[len(batch)-1].Seq
	}
}

// inBurst reports whether the batch that follows seq ends in mid-segment, with many deltas merged into it.
func inBurst(batch []event.Event, seq int64) bool {
	last := batch[len(batch)-1]
	merged := last.Seq - seq - int64(len(batch))
	piece, _ := last.Payload.(event.Streaming)
	return merged >= burstDeltas && piece.Delta != ""
}

// forward tells the editor of an event, and does what the event asks of a host.
func (f *forwarder) forward(e event.Event) {
	f.add(e, f.mapper.Map(e), false)
	switch p := e.Payload.(type) {
	case event.AskOpened:
		f.flush()
		f.openAsk(e, p)
	case event.TurnStart:
		if f.client.missesCommands && len(e.Origin) == 0 {
			f.commands.repeat()
		}
	case event.AskClosed:
		f.closeAsk()
	case event.TurnEnd:
		if len(e.Origin) == 0 {
			f.flush()
			f.closeLinks()
			f.answerPrompt(e.TurnID)
		}
	}
}

// add gathers the lines for an event: its updates, or the event itself.
func (f *forwarder) add(e event.Event, updates []wire.Notification, replayed bool) {
	if f.stream == Events {
		f.lines = appendEventLine(f.lines, e, replayed)
	} else {
		if _, isList := e.Payload.(event.Commands); isList && len(e.Origin) == 0 {
			f.commands.set(updates)
		}
		for _, update := range updates {
			f.lines = update.AppendLine(f.lines)
		}
	}
	if len(f.lines) >= writeSize {
		f.flush()
	}
}

func (f *forwarder) flush() {
	if len(f.lines) > 0 {
		f.conn.Write(f.lines)
	}
	if f.lines = f.lines[:0]; cap(f.lines) > 4*writeSize {
		f.lines = nil
	}
}

// prompt starts a turn. The lock keeps its end from being forwarded before it is on record.
func (f *forwarder) prompt(request *jsonrpc.Request, content []event.Part) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	turn, err := f.session.Prompt(content)
	if err == nil {
		f.prompts[turn.ID()] = prompt{turn, request}
	}
	return err
}

func (f *forwarder) idle() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.prompts) == 0
}

func (f *forwarder) cancelPrompt(requestID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.prompts {
		if p.request != nil && p.request.ID == requestID {
			p.turn.Cancel()
		}
	}
}

func (f *forwarder) answerPrompt(turnID string) {
	f.mu.Lock()
	p := f.prompts[turnID]
	delete(f.prompts, turnID)
	f.mu.Unlock()

	result, err := promptResponse(p.turn.Wait())
	switch {
	case p.request != nil:
		p.request.Reply(result, err)
	case err != nil && f.stream == Updates: // nobody awaits this turn, so its failure has to be shown
		notice := event.Notice{Severity: event.Warning, Title: "The turn failed", Detail: err.Error()}
		f.forward(event.Event{SessionID: f.session.ID(), Payload: notice})
	}
}
