package tools

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"sluice/engine/event"
)

// An invocation is a call on its way through the pipeline.
type invocation struct {
	Call
	tool              Tool
	action            Action
	rewritten, nested bool
}

// timeout ends a preview or a run that hangs, as on an editor that never answers.
const timeout = 5 * time.Minute

func (in *invocation) preview(ctx context.Context) ([]event.Change, error) {
	if in.action.Preview == nil {
		return nil, nil
	}
	return timed(ctx, in.action.Preview)
}

func (in *invocation) run(ctx context.Context, runtime Runtime, around func(context.Context, Call, Runtime, RunFunc) (Output, error)) (Output, error) {
	run := func(ctx context.Context) (Output, error) {
		if around != nil {
			return around(ctx, in.Call, runtime, in.action.Run)
		}
		return in.action.Run(ctx, runtime)
	}
	if in.tool.Untimed {
		return contain(func() (Output, error) { return run(ctx) })
	}
	return timed(ctx, run)
}

// timed is [contain] under the timeout.
func timed[T any](ctx context.Context, f func(context.Context) (T, error)) (T, error) {
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	value, err := contain(func() (T, error) { return f(ctx) })
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the call timed out after %v", timeout)
	}
	return value, err
}

// contain turns a panic in a tool into an error.
func contain[T any](f func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the tool crashed: %v", cause)
		}
	}()
	return f()
}
