package acp

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"sluice/acp/jsonrpc"
	"sluice/coalesce"
	"sluice/mapping"
)

// Map turns session/event lines into the session/update lines that an editor
// with the given capabilities would get. Other JSON-RPC messages are passed
// over. A bad line is given to complain, with its number, and the rest go on.
func Map(in io.Reader, out io.Writer, client mapping.Client, complain func(line int, cause error)) error {
	lines := bufio.NewReaderSize(in, writeSize)
	t := transcript{client: client, out: bufio.NewWriterSize(out, writeSize), sessions: map[string]*transcriptSession{}}
	for number := 1; ; number++ {
		// What has already arrived is backlog, and may merge. Nothing waits for more.
		if arrived, _ := lines.Peek(lines.Buffered()); bytes.IndexByte(arrived, '\n') < 0 {
			t.drain(false)
			if err := t.out.Flush(); err != nil {
				return err
			}
		}
		line, err := jsonrpc.ReadLine(lines)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			err = t.take(line)
		case !errors.Is(err, jsonrpc.ErrLineTooLong):
			return err
		}
		if err != nil {
			complain(number, err)
		}
	}
}

// A transcript maps the events of any number of sessions, keeping their order.
type transcript struct {
	client   mapping.Client
	out      *bufio.Writer
	sessions map[string]*transcriptSession
	latest   *transcriptSession // the only one with events queued
}

type transcriptSession struct {
	queue  *coalesce.Queue
	mapper *mapping.Mapper
	seq    int64
}

func (t *transcript) take(line []byte) error {
	e, replayed, err := parseEventLine(line)
	if err != nil || e.Payload == nil {
		return err
	}
	session := t.sessions[e.SessionID]
	// A load starts the session over, as it does in an editor.
	if session == nil || replayed && e.Seq == 1 && session.seq > 1 {
		session = &transcriptSession{queue: coalesce.New(), mapper: mapping.New(t.client)}
		t.sessions[e.SessionID] = session
	}
	if replayed || session != t.latest {
		t.drain(false)
	}
	t.latest, session.seq = session, e.Seq
	session.queue.Push(e)
	if replayed {
		t.drain(true)
	}
	return nil
}

func (t *transcript) drain(replayed bool) {
	if t.latest == nil {
		return
	}
	mapEvent := t.latest.mapper.Map
	if replayed {
		mapEvent = t.latest.mapper.Replay
	}
	for _, e := range t.latest.queue.Drain() {
		for _, update := range mapEvent(e) {
			_, _ = t.out.Write(update.AppendLine(t.out.AvailableBuffer())) // Flush reports it
		}
	}
}
