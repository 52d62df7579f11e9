package builtin

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/internal/mend"
)

const jobDescription = "Manage a background job. read: its new output and status. " +
	"wait: the same once it ends or timeout_ms passes; prefer this to sleeping. stop: kill it."

type jobArgs struct {
	ID        float64 `json:"id" type:"integer"`
	Action    string  `json:"action" enum:"read,wait,stop"`
	TimeoutMs float64 `json:"timeout_ms,omitempty" type:"integer"`
	Until     string  `json:"until,omitempty" description:"Regex; wait for new output to match"`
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
