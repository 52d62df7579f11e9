package httpsse

import (
	"net/http"
	"slices"
	"time"
)

const (
	// pollEvery is how often the journal of a session that is not open here is read.
	pollEvery = 200 * time.Millisecond
	// heartbeatEvery is the longest that a channel is silent.
	heartbeatEvery = 15 * time.Second
	// A client that takes longer than writeTimeout over writeSize bytes is cut off.
	writeTimeout = 10 * time.Second
	writeSize    = 64 << 10
)

// streamEvents serves the SSE channel. Whatever ends it, the client's remedy
// is the same, to connect again, so the cause is not reported.
func streamEvents(w http.ResponseWriter, r *http.Request, s *session) error {
	w.Header().Set("Content-Type", "text/event-stream")
	reader, first := s.feed.Join(r.Header.Get("Last-Event-ID"))
	poll, heartbeat := time.NewTicker(pollEvery), time.NewTicker(heartbeatEvery)
	defer poll.Stop()
	defer heartbeat.Stop()

	for connected := send(w, first...); connected; {
		frames, more, err := reader.Next()
		if !send(w, frames...) || err != nil {
			break
		}
		select {
		case <-more:
		case <-poll.C:
			_ = s.catchUp() // it tells the feed of a failure
		case <-heartbeat.C:
			connected = send(w, []byte(":\n\n"))
		case <-r.Context().Done():
			connected = false
		}
	}
	return nil
}

// send reports whether the client took the frames.
func send(w http.ResponseWriter, frames ...[]byte) bool {
	if len(frames) == 0 {
		return true
	}
	control := http.NewResponseController(w)
	for _, frame := range frames {
		for part := range slices.Chunk(frame, writeSize) {
			_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // if the connection is gone, Write says so
			if _, err := w.Write(part); err != nil {
				return false
			}
		}
	}
	return control.Flush() == nil && control.SetWriteDeadline(time.Time{}) == nil
}
