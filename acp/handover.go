package acp

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"sluice/engine/event"
)

// Zed starts a process for each thread that it opens, and the old one runs on while the new
// one loads. To reopen the thread that is showing, the new process must be handed the session.
// It asks by locking a file in the session's folder, so that the request cannot outlive it.

const (
	requestName = "handover"
	// lockPatience is how long a request waits for another process to let go of its session.
	lockPatience = 3 * time.Second
	// handoverPoll is how often a process looks whether its session is wanted.
	handoverPoll = 250 * time.Millisecond
)

// awaitUnlock gives another process that has the session a moment to end, or to hand it over.
// Only this session's lane waits.
func (s *server) awaitUnlock(id string) {
	if _, open := s.forwarders.Load(id); open {
		return
	}
	request := flock.New(s.requestPath(id))
	defer request.Close()
	for patience := time.After(lockPatience); s.engine.Store().Locked(id); {
		if s.client.Load().keepsOldProcess {
			_, _ = request.TryLock() // if it fails to the end, the session is reported as locked
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-patience:
			return
		case <-s.ending:
			return
		}
	}
}

// offerHandover closes a session when another process asks for it, unless a turn is running.
func (s *server) offerHandover(f *forwarder) {
	id := f.session.ID()
	for poll := time.Tick(handoverPoll); !f.session.Closed(); {
		select {
		case <-poll:
		case <-s.ending:
			return
		}
		if !s.isRequested(id) {
			continue
		}
		s.lanes.add(id, func() {
			if !f.session.Closed() && f.idle() {
				f.queue.Push(event.Event{SessionID: id, Payload: event.Notice{
					Severity: event.Warning, Title: "This thread was opened elsewhere", Detail: "To go on with it here, open it again.",
				}})
				s.retire(id)
			}
		})
	}
}

func (s *server) isRequested(id string) bool {
	probe := flock.New(s.requestPath(id), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func (s *server) requestPath(id string) string {
	return filepath.Join(s.engine.Store().Folder(id), requestName)
}
