package builtin

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
	"sluice/tools/internal/mend"
)

const (
	maxRunningJobs = 16
	// maxKeptJobs is how many jobs can be read. Past it, the oldest that has ended is forgotten.
	maxKeptJobs = 32
)

const jobDescription = "Manage a background job. read: its new output and status. " +
	"wait: the same once it ends or timeout_ms passes; prefer this to sleeping. stop: kill it."

type jobArgs struct {
	ID        float64 `json:"id" type:"integer"`
	Action    string  `json:"action" enum:"read,wait,stop"`
	TimeoutMs float64 `json:"timeout_ms,omitempty" type:"integer"`
}

// A shellJob is a command that runs on after the call that started it.
type shellJob struct {
	*shell.Command
	id        int
	forgotten chan struct{}
	timedOut  atomic.Bool
	// waiters counts the calls that would tell the model if the job ended now,
	// and told is set once one has. The end needs a note only without both.
	waiters atomic.Int32
	told    atomic.Bool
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

func (s *Shell) startJob(rt tools.Runtime, spec shell.Spec, timeoutMs float64) (tools.Output, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running := slices.DeleteFunc(slices.Clone(s.jobs), (*shellJob).ended); len(running) >= maxRunningJobs {
		return tools.Output{}, tools.Advise(fmt.Errorf("%d jobs are running, which is the limit", len(running)), fmt.Sprintf("stop one of %v first", jobIDs(running)))
	}
	command, err := s.startLocked(spec)
	if err != nil {
		return tools.Output{}, err
	}
	if len(s.jobs) == maxKeptJobs {
		oldest := slices.IndexFunc(s.jobs, (*shellJob).ended)
		s.jobs[oldest].forget()
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.lastJob++
	job := &shellJob{Command: command, id: s.lastJob, forgotten: make(chan struct{})}
	s.jobs = append(s.jobs, job)
	note := rt.Note
	if note == nil {
		note = s.config.Finished
	}
	s.watchers.Go(func() { s.watchJob(job, timeoutMs, note) })
	return tools.Output{Text: fmt.Sprintf("Started job %d.", job.id)}, nil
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
	if !closed && job.waiters.Load() == 0 && !job.told.Load() && note != nil {
		note(fmt.Sprintf("Background job %d %s. The job tool can read its output.", job.id, job.status()))
	}
}

func (s *Shell) jobTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "job",
			Description: jobDescription,
			Schema:      tools.SchemaOf[jobArgs](),
			Traits: event.Traits{
				Effect: event.EffectNone, Aliases: []string{"BashOutput", "KillShell"},
				Title: "Check job", Titles: map[string]string{"wait": "Wait for job", "stop": "Stop job"},
				Args: event.ArgRoles{Subject: "id", Title: "action"},
				Spellings: event.Spellings{
					Names: []string{"KillBash"},
					Args:  map[string][]string{"id": {"job_id", "bash_id", "shell_id"}},
				},
			},
		},
		Mending: mend.Rules{Translate: translateJob, Advice: map[string]string{"timeout": timeoutAdvice}},
		Untimed: true,
		Prepare: tools.Typed(func(args jobArgs) (tools.Action, error) {
			run := func(ctx context.Context, rt tools.Runtime) (tools.Output, error) {
				return s.runJobAction(ctx, rt, args)
			}
			return tools.Action{Run: run}, nil
		}),
	}
}

func (s *Shell) runJobAction(ctx context.Context, rt tools.Runtime, args jobArgs) (tools.Output, error) {
	job, err := s.findJob(int(args.ID))
	if err != nil {
		return tools.Output{}, err
	}
	job.waiters.Add(1)
	defer job.waiters.Add(-1)
	switch args.Action {
	case "wait":
		limited, cancel := job.WithTimeout(ctx, commandTimeout(args.TimeoutMs))
		defer cancel()
		if job.Follow(limited, progressOf(rt)); ctx.Err() != nil {
			return tools.Output{}, fmt.Errorf("the wait was cancelled, and job %d %s: %w", job.id, job.status(), ctx.Err())
		}
	case "stop":
		if !job.ended() || job.Lingers() {
			job.told.Store(true)
			job.Kill()
			return tools.Output{Text: withRemark(takeOutput(job.Command, rt), fmt.Sprintf("job %d was stopped", job.id))}, nil
		}
		job.Kill() // it may have left a silent child
	}
	out := job.report(rt)
	out.Waiting = args.Action == "wait" && out.Exit == nil
	return out, nil
}

// report gives a job's new output and its status. The status is read first, so
// that "ended" is never said with output still to come.
func (j *shellJob) report(rt tools.Runtime) tools.Output {
	out := tools.Output{Exit: j.Exit()}
	status := "is running"
	if out.Exit != nil {
		j.told.Store(true)
		status, out.Failed = j.status(), out.Exit.Code != 0
	}
	text := takeOutput(j.Command, rt)
	out.Text = withRemark(text, fmt.Sprintf("job %d %s", j.id, status))
	return withRefusals(out, j.Refusals(text))
}

func (s *Shell) findJob(id int) (*shellJob, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.jobs, func(j *shellJob) bool { return j.id == id }); i >= 0 {
		return s.jobs[i], nil
	}
	if len(s.jobs) == 0 {
		return nil, fmt.Errorf("there is no job %d, nor any other; jobs end when the session is closed", id)
	}
	return nil, fmt.Errorf("there is no job %d; the jobs are %v", id, jobIDs(s.jobs))
}

func jobIDs(jobs []*shellJob) (ids []int) {
	for _, job := range jobs {
		ids = append(ids, job.id)
	}
	return ids
}
