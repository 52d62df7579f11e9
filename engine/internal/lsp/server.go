package lsp

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A server does the jobs that sessions give it for one folder, one at a time.
// Its program starts with the first, and stops when there have been none for a while.
type server struct {
	timing   timing
	findings *findings
	users    int // the pool's to count

	stop    context.CancelFunc
	stopped chan struct{}
	arrived chan struct{} // signalled for each job

	mu      sync.Mutex
	jobs    []*job // the first is being done
	running bool   // its program is
}

// A job brings a server up to date, and then tells it of changes or asks it something.
type job struct {
	by     *author
	launch launch
	// changes are to files that the server is to have open. touched has those and all others that by has changed.
	changes []change
	touched map[string]bool
	query   func(*client) error

	done chan struct{}
	err  error // the server's failure, once done
}

// A change is a file's text before and after. Either is nil if there is no file.
type change struct {
	path          string
	before, after *string
	stamp         stamp // on the disk, when after was read
}

func (c change) differs() bool { return c.before == nil || c.after == nil || *c.before != *c.after }

func newServer(root string, t timing) *server {
	ctx, stop := context.WithCancel(context.Background())
	s := &server{timing: t, findings: newFindings(root), stop: stop, stopped: make(chan struct{}), arrived: make(chan struct{}, 1)}
	go s.work(ctx)
	return s
}

// close kills the program, and returns when it is gone.
func (s *server) close() {
	s.stop()
	<-s.stopped
}

func (s *server) submit(j *job) {
	j.done = make(chan struct{})
	for _, c := range j.changes {
		if c.differs() {
			s.findings.update(c.path, func(r *record) { r.queued, r.by = r.queued+1, j.by })
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, j)
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

// state returns the jobs that are not done, and whether the program runs.
func (s *server) state() (jobs []*job, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs), s.running
}

func (s *server) work(ctx context.Context) {
	defer close(s.stopped)
	m := mirror{findings: s.findings, timing: s.timing, hurried: func() bool { jobs, _ := s.state(); return len(jobs) > 1 }}
	defer m.stop()
	for ctx.Err() == nil {
		jobs, _ := s.state()
		if len(jobs) > 0 {
			jobs[0].err = m.do(ctx, jobs[0])
			s.advance(1, m.client != nil)
			close(jobs[0].done)
			continue
		}
		var idle <-chan time.Time
		if m.client != nil {
			idle = time.After(s.timing.idle)
		}
		select {
		case <-s.arrived:
		case <-ctx.Done():
		case <-idle:
			m.stop()
			s.advance(0, false)
		}
	}
}

func (s *server) advance(done int, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs, s.running = slices.Delete(s.jobs, 0, done), running
}
