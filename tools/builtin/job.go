package builtin

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
	"sluice/tools/internal/mend"
)

const (
	maxRunningJobs = 16
	// maxKeptJobs is how many jobs can be read. Past it, the oldest that has ended is forgotten.
	maxKeptJobs = 32
	// jobStartWait is how long the call that starts a job stays to see whether it fails at once.
	jobStartWait = 250 * time.Millisecond
)

const jobDescription = "Manage a background job. read: its new output and status. " +
	"wait: the same once it ends or timeout_ms passes; prefer this to sleeping. stop: kill it."

type jobArgs struct {
	ID        float64 `json:"id" type:"integer"`
	Action    string  `json:"action" enum:"read,wait,stop"`
	TimeoutMs float64 `json:"timeout_ms,omitempty" type:"integer"`
	Until     string  `json:"until,omitempty" description:"Regex; wait for new output to match"`
}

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
	job.calls.RLock()
	defer job.calls.RUnlock()
	if args.Action == "read" && args.Until != "" {
		args.Action = "wait"
	}
	unmatched := false
	switch args.Action {
	case "wait":
		limited, cancel := job.WithTimeout(ctx, commandTimeout(args.TimeoutMs))
		defer cancel()
		if args.Until == "" {
			job.Follow(limited, progressOf(rt))
		} else if pattern, err := regexp.Compile("(?m)" + args.Until); err != nil {
			return tools.Output{}, fmt.Errorf("until is not a regular expression: %w", err)
		} else {
			unmatched = !job.FollowUntil(limited, pattern, progressOf(rt))
		}
		if ctx.Err() != nil {
			return tools.Output{}, fmt.Errorf("the wait was cancelled, and job %d %s: %w", job.id, job.status(), ctx.Err())
		}
	case "stop":
		if !job.ended() || job.Lingers() {
			job.told.Store(true)
			job.Kill()
			text := takeOutput(job.Command, rt)
			return withRefusals(tools.Output{Text: withRemark(text, fmt.Sprintf("job %d was stopped", job.id))}, job.Refusals(text)), nil
		}
		job.Kill() // it may have left a silent child
	}
	out := job.report(rt)
	if unmatched {
		out.Text = withRemark(out.Text, "no new output matched until")
	}
	out.Waiting = args.Action == "wait" && out.Exit == nil
	return out, nil
}

// report gives a job's new output and its status. The status is read first, so
// that "ended" is never said with output still to come.
func (j *shellJob) report(rt tools.Runtime) tools.Output {
	out := tools.Output{Exit: j.Exit(), Job: j.id}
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
