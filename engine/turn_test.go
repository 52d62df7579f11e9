package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

var busy = &llm.Error{Code: llm.Overloaded, Message: "Busy.", Retryable: true}

func TestRetryWaitsAndGoesOnFromTheCallsThatRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		tr := newTrial(t, "", ownTool("count", event.EffectNone, func(context.Context, tools.Runtime) string { runs++; return "counted" }))
		tr.reply(use("count", "{}"), say("Half a tho"), &llm.Error{Code: llm.RateLimit, Retryable: true, RetryAfter: 30 * time.Second})
		began := time.Now()
		tr.run("Count.")

		want(t, "the wait", time.Since(began), 30*time.Second)
		want(t, "runs", runs, 1)
		failed := seen[event.AttemptFailed](tr)[0]
		want(t, "the wait shown", failed.RetryInMs, 30_000)
		want(t, "discarded", failed.Discarded, "Half a tho")
		tr.told("counted", 1)
		tr.told("Half a tho", 0)
	})
}

func TestRetriesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "retry: {attempts: 3}")
		for range 4 {
			tr.reply(busy)
		}
		want(t, "the failure", *tr.ends(tr.start("Go."), event.Failed).Failure, event.Failure{Code: "overloaded", Message: "Busy. (tried 3 times)\nSend a message later to go on, or choose another model."})
		want(t, "requests", len(tr.requests), 3)
	})
}

func TestAFaultyDialectFailsOnlyItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		for _, fault := range []move{errors.New("no"), llm.Chunk{Kind: llm.Delta, Index: 7}, llm.Chunk{Kind: llm.Start}} {
			tr.reply(fault)
			tr.ends(tr.start("Go."), event.Failed)
		}
		want(t, "failed attempts", len(seen[event.AttemptFailed](tr)), 3)
		tr.run("Again.")
	})
}

func TestCancelEndsAnyWaitAtOnce(t *testing.T) {
	hang := ownTool("hang", event.EffectNone, func(ctx context.Context, _ tools.Runtime) string { <-ctx.Done(); return "" })
	for name, moves := range map[string][]move{
		"the stream": {say("So far"), (chan struct{})(nil)},
		"a retry":    {busy},
		"a tool":     {use("hang", "{}")},
		"an ask":     {use("write", `{"file_path":"a","content":""}`)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tr := newTrial(t, "", hang)
				tr.reply(moves...)
				began, running, queued := time.Now(), tr.start("First."), tr.start("Second.")
				synctest.Wait()
				tr.Cancel()
				tr.ends(running, event.Cancelled)
				tr.ends(queued, event.Cancelled)
				want(t, "the time taken", time.Since(began), 0)
				want(t, "results", len(seen[event.ToolResult](tr)), len(seen[event.ToolCall](tr)))

				tr.run("Third.")
				tr.told("Second.", 1)
				tr.told("The user interrupted", 2)
			})
		})
	}
}

func TestSteeringProlongsTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, goOn := newTrial(t, ""), make(chan struct{})
		tr.reply(say("Finished."), goOn)
		turn := tr.start("Go.")
		synctest.Wait()
		want(t, "steering", tr.Steer(text("And more.")), nil)
		close(goOn)
		tr.ends(turn, event.EndTurn)
		want(t, "the second request", lastText(tr.requests[1]), "And more.")
		want(t, "steering when idle", tr.Steer(text("Late.")), engine.ErrIdle)
	})
}

func TestAnUnsavedTurnSaysSoInItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		blocker := filepath.Join(tr.home, "sessions")
		tr.write(blocker, "a file in the folder's place")
		end := tr.ends(tr.start("One."), event.Failed)
		want(t, "the code", end.Failure.Code, "journal")
		want(t, "the last event", *seen[event.TurnEnd](tr)[0].Failure, *end.Failure)
		want(t, "notices", tr.notices("could not be saved"), 1)

		want(t, "mending", os.Remove(blocker), nil)
		tr.run("Two.")
		want(t, "the first prompt is stored", strings.Contains(tr.journal(), "One."), true)
	})
}

func (tr *trial) journal() string {
	data, err := os.ReadFile(filepath.Join(tr.home, "sessions", tr.ID(), "session.v1.jsonl"))
	if err != nil {
		tr.t.Fatal(err)
	}
	return string(data)
}

func TestZeroOptions(t *testing.T) {
	tr := newTrial(t, "")
	t.Chdir(tr.cwd)
	agent := engine.New(config.Source{Environ: []string{"SLUICE_HOME=" + tr.home}})
	defer agent.Close()
	if _, err := agent.Create(engine.Options{}); !errors.Is(err, config.ErrNoProvider) {
		t.Errorf("with no model at all: %v", err)
	}
	if _, err := agent.Create(engine.Options{Dialect: tr, Tools: []tools.Tool{{}}}); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("with an empty tool: %v", err)
	}

	var err error
	tr.Session, err = agent.Create(engine.Options{Dialect: tr})
	want(t, "creating", err, nil)
	tr.reply(use("write", `{"file_path":"a","content":""}`))
	tr.run("Write.")
	tr.told("Working folder: "+tr.cwd, 1)
	tr.told("Not run", 1)
}

func TestAHostsToolReplacesABuiltIn(t *testing.T) {
	tr := newTrial(t, "", ownTool("bash", event.EffectNone, func(context.Context, tools.Runtime) string { return "the host's own" }))
	tr.reply(use("bash", "{}"))
	tr.run("Go.")
	tr.told("the host's own", 1)
}
