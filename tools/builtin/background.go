package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
)

const (
	maxRunningJobs = 16
	// maxKeptJobs is how many jobs can be read. Past it, the oldest that has ended is forgotten.
	maxKeptJobs = 32
	// jobStartWait is how long the call that starts a job stays to see whether it fails at once.
	jobStartWait = 250 * time.Millisecond
)

// A shellJob is a command that runs on after the call that started it.
type shellJob struct {
	*shell.Command
	id        int
	forgotten chan struct{}
	timedOut  atomic.Bool
	// calls is held, for reading, by each call that may tell the model of the
	// job's end, and told is set once one has. If none does, a note will.
	calls sync.RWMutex
	told  atomic.Bool
}

func (j *shellJob) forget() {
	close(j.forgotten)
	j.Discard()
}

func (j *shellJob) ended() bool { return j.Exit() != nil }

func (j *shellJob) status() string {
	switch exit := j.Exit(); {
	case exit == nil:
		return "is running"
	case j.timedOut.Load():
		return "timed out and was killed"
	case j.Lingers():
		return "has ended (" + describeExit(exit) + ") but left a process running"
	default:
		return "has ended (" + describeExit(exit) + ")"
	}
}

// readAdvice follows the news of a job's end, if there is anything to read.
const readAdvice = " The job tool can read its output."

// quotedEnd returns the last lines of the job's unread output, set apart from sluice's own words.
func (j *shellJob) quotedEnd() string {
	lines := j.LastLines()
	if len(lines) == 0 {
		return " It has no unread output."
	}
	return readAdvice + " It last printed:\n> " + strings.Join(lines, "\n> ")
}

func (s *Shell) startJob(ctx context.Context, rt tools.Runtime, spec shell.Spec, timeoutMs float64) (tools.Output, error) {
	job := &shellJob{forgotten: make(chan struct{})}
	job.calls.RLock()
	defer job.calls.RUnlock()
	if err := s.addJob(job, rt, spec, timeoutMs); err != nil {
		return tools.Output{}, err
	}
	select {
	case <-job.Exited():
	case <-time.After(s.startWait):
	case <-ctx.Done():
	}
	exit := job.Exit()
	if exit == nil || exit.Code == 0 || ctx.Err() != nil {
		return tools.Output{Text: fmt.Sprintf("Started job %d.", job.id), Job: job.id}, nil
	}
	job.told.Store(true)
	out := tools.Output{Text: fmt.Sprintf("Job %d %s.%s", job.id, job.status(), job.quotedEnd()), Exit: exit, Job: job.id, Failed: true}
	if strings.Contains(out.Text, readAdvice) {
		out.Advice = []string{readAdvice}
	}
	return withRefusals(out, job.Refusals(strings.Join(job.LastLines(), "\n"))), nil
}

// addJob starts a job's command, numbers it, and has it watched.
func (s *Shell) addJob(job *shellJob, rt tools.Runtime, spec shell.Spec, timeoutMs float64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running := slices.DeleteFunc(slices.Clone(s.jobs), (*shellJob).ended); len(running) >= maxRunningJobs {
		return tools.Advise(fmt.Errorf("%d jobs are running, which is the limit", len(running)), fmt.Sprintf("stop one of %v first", jobIDs(running)))
	}
	command, err := s.startLocked(spec)
	if err != nil {
		return err
	}
	if len(s.jobs) == maxKeptJobs {
		oldest := slices.IndexFunc(s.jobs, (*shellJob).ended)
		s.jobs[oldest].forget()
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.lastJob++
	job.Command, job.id = command, s.lastJob
	s.jobs = append(s.jobs, job)
	note := rt.Note
	if note == nil {
		note = s.config.Finished
	}
	s.watchers.Go(func() { s.watchJob(job, timeoutMs, note) })
	return nil
}

// watchJob holds a job to its timeout, if it was given one, and tells of its end.
func (s *Shell) watchJob(job *shellJob, timeoutMs float64, note func(string)) {
	var deadline <-chan struct{}
	if timeoutMs > 0 {
		limited, cancel := job.WithTimeout(context.Background(), commandTimeout(timeoutMs))
		defer cancel()
		deadline = limited.Done()
	}
	select {
	case <-job.Exited():
	case <-job.forgotten:
	case <-deadline:
		if !job.EndedByItself() {
			job.timedOut.Store(true)
			job.Kill()
		}
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if !closed && note != nil && job.untold() {
		note(fmt.Sprintf("Background job %d %s.%s", job.id, job.status(), job.quotedEnd()))
	}
}

// untold waits for the calls that are open, and reports whether none has told of the job's end.
func (j *shellJob) untold() bool {
	j.calls.Lock()
	defer j.calls.Unlock()
	return !j.told.Load()
}
