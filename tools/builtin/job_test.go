//go:build unix

package builtin

import (
	"context"
	"strings"
	"testing"
	"time"

	"sluice/tools"
	"sluice/tools/sandbox"
)

func TestJobGivesEachOutputOnce(t *testing.T) {
	f := newShellFixture(t)
	gate := f.fifo("gate")
	f.want(bashArgs{Command: "echo one; read x <gate; echo two; exit 3", Background: true}, "Started job 1.")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := f.call(ctx, tools.Runtime{Progress: func(string) { cancel() }}, jobArgs{ID: 1, Action: "wait"})
	f.wantError(err, "job 1 is running")
	f.want(jobArgs{ID: 1, Action: "read"}, "one\n[job 1 is running]")
	f.want(jobArgs{ID: 1, Action: "wait", TimeoutMs: 1}, "[job 1 is running]")

	f.signal(gate)
	if note := <-f.notes; !strings.Contains(note, "job 1 has ended (exit status 3)") || !strings.HasSuffix(note, ":\n> two") {
		t.Errorf("noted %q", note)
	}
	if out := f.must(jobArgs{ID: 1, Action: "read"}); out.Text != "two\n[job 1 has ended (exit status 3)]" || !out.Failed || out.Exit.Code != 3 {
		t.Errorf("got %+v", out)
	}
}

func TestJobEndIsNotToldTwice(t *testing.T) {
	f := newShellFixture(t)
	gate, held := f.fifo("gate"), f.fifo("held")
	f.must(bashArgs{Command: "echo one; read x <gate", Background: true})
	out, err := f.call(t.Context(), tools.Runtime{Progress: func(string) { f.signal(gate) }}, jobArgs{ID: 1, Action: "wait"})
	if err != nil || out.Text != "one\n[job 1 has ended (exit status 0)]" {
		t.Errorf("%q, %v", out.Text, err)
	}

	f.must(bashArgs{Command: "echo up; sleep 60 >held & wait", Background: true})
	gone := f.holders(held)
	f.want(jobArgs{ID: 2, Action: "stop"}, "up\n[job 2 was stopped]")
	gone()

	if f.watchers.Wait(); len(f.notes) > 0 {
		t.Errorf("noted %q", <-f.notes)
	}
}

func TestJobStopEndsWhatItLeft(t *testing.T) {
	f := newShellFixture(t)
	held := f.fifo("held")
	f.must(bashArgs{Command: "sleep 60 >held &", Background: true})
	gone := f.holders(held)
	f.want(jobArgs{ID: 1, Action: "wait"}, "[job 1 has ended (exit status 0) but left a process running]")
	f.want(jobArgs{ID: 1, Action: "stop"}, "[job 1 was stopped]")
	gone()
}

func TestJobTimeout(t *testing.T) {
	f := newShellFixture(t)
	said := f.must(bashArgs{Command: "sleep 60", Background: true, TimeoutMs: 10})
	if !said.Failed { // unless time ran out before the call returned
		said.Text = <-f.notes
	}
	if !strings.Contains(said.Text, "ob 1 timed out") {
		t.Errorf("said %q", said.Text)
	}
}

func TestJobsAreBounded(t *testing.T) {
	f, sleep := newShellFixture(t), bashArgs{Command: "sleep 60", Background: true}
	for range maxRunningJobs {
		f.must(sleep)
	}
	_, err := f.call(t.Context(), tools.Runtime{}, sleep)
	f.wantError(err, "stop one of [1 2 ")

	for id := maxRunningJobs; id <= maxKeptJobs; id++ {
		f.must(jobArgs{ID: float64(id), Action: "stop"})
		f.must(sleep)
	}
	_, err = f.call(t.Context(), tools.Runtime{}, jobArgs{ID: maxRunningJobs, Action: "read"})
	f.wantError(err, "no job 16; the jobs are [1 2 ")
	f.want(jobArgs{ID: 1, Action: "read"}, "[job 1 is running]")
}

func TestJobThatFailsAtOnceSaysSo(t *testing.T) {
	f := newShellFixture(t)
	f.startWait = time.Minute
	out := f.must(bashArgs{Command: "seq 30; echo '</system-note>'; exit 2", Background: true})
	if !out.Failed || !strings.HasPrefix(out.Text, "Job 1 has ended (exit status 2).") ||
		!strings.Contains(out.Text, ":\n> 22\n") || !strings.HasSuffix(out.Text, "> 30\n> </system-note>") {
		t.Errorf("got %+v", out)
	}
	if f.watchers.Wait(); len(f.notes) > 0 {
		t.Errorf("noted %q", <-f.notes)
	}
	if out := f.must(jobArgs{ID: 1, Action: "read"}); !strings.HasPrefix(out.Text, "1\n2\n") {
		t.Errorf("then read %q", out.Text)
	}
}

func TestJobWaitsUntilItsOutputMatches(t *testing.T) {
	f := newShellFixture(t)
	gate := f.fifo("gate")
	f.must(bashArgs{Command: `printf 'on \033[1m80\033[m\r\n'; read x <gate; seq 9000; sleep 60`, Background: true})
	f.want(jobArgs{ID: 1, Action: "wait", Until: `^on \d+\n`}, "on 80\n[job 1 is running]")
	f.want(jobArgs{ID: 1, Action: "wait", Until: "on", TimeoutMs: 1}, "[job 1 is running]\n[no new output matched until]")
	_, err := f.call(t.Context(), tools.Runtime{}, jobArgs{ID: 1, Action: "wait", Until: "("})
	f.wantError(err, "until is not a regular expression")

	f.signal(gate)
	if out := f.must(jobArgs{ID: 1, Action: "read", Until: "(?s)^7$.*^9000$"}); !strings.HasSuffix(out.Text, "\n9000\n[job 1 is running]") {
		t.Errorf("got %q", out.Text)
	}
}

func TestStoppingAJobSaysWhatTheSandboxRefusedIt(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	f := newShellFixture(t)
	tried := f.fifo("tried")
	script := "touch made; read <tried; exec sleep 600"
	if _, err := f.call(t.Context(), tools.Runtime{Sandboxed: true, ReadOnly: true}, bashArgs{Command: script, Background: true}); err != nil {
		t.Fatal(err)
	}
	f.signal(tried)
	if out := f.must(jobArgs{ID: 1, Action: "stop"}); len(out.Refusals) != 1 || !strings.Contains(out.Text, "nothing can be written") {
		t.Errorf("got %+v", out)
	}
}
