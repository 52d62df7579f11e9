//go:build linux

package conformance

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

// The limits as the manual states them.
const (
	lineLimit    = 64 << 20
	eventLimit   = 16 << 20
	resultLimit  = 32 << 10
	nestingLimit = 256
	queueLimit   = 256
)

const (
	memoryCap = 1 << 30
	// pastTheCap is a size that an agent survives only if it does not keep what it refuses.
	pastTheCap = memoryCap + memoryCap/4
)

func onlyInTheLongForm(t *testing.T) {
	if *stressTurns <= quickStressTurns {
		t.Skip("slow; it runs with -stress.turns 10000")
	}
}

// setSoftLimit sets a resource limit of a process, in a way that can be lifted again.
func setSoftLimit(t *testing.T, pid, resource int, value uint64) {
	t.Helper()
	var limit unix.Rlimit
	must(t, unix.Prlimit(pid, resource, nil, &limit))
	limit.Cur = min(value, limit.Max)
	must(t, unix.Prlimit(pid, resource, &limit, nil))
}

// capMemory caps a process's data, since Go reserves too many addresses to start under RLIMIT_AS.
// It returns a check of the peak resident size, for while the process still runs.
func capMemory(t *testing.T, pid int) (check func()) {
	setSoftLimit(t, pid, unix.RLIMIT_DATA, memoryCap)
	return func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
		if found == nil {
			t.Error("the agent has died, or its peak size is unknown")
			return
		}
		peak, _ := strconv.Atoi(string(found[1]))
		if t.Logf("peak resident size: %d MiB", peak>>10); peak > memoryCap>>10 {
			t.Error("that is over the cap")
		}
	}
}

// startCapped opens a session of the real program under the memory cap. At the test's end the session must still work.
func startCapped(t *testing.T, m *model.Server, c editor.Config) (*editor.Editor, *editor.Session) {
	c.Model, c.Binary, c.Settings = m, true, c.Settings+editor.QuickRetries
	e := editor.Start(t, c)
	checkPeak, s := capMemory(t, e.PID()), e.NewSession()
	t.Cleanup(func() {
		if !t.Failed() {
			nextPromptWorks(t, m, s)
			checkPeak()
		}
	})
	return e, s
}

// hugeWindow keeps compaction from hiding how a large message fares in the next request.
const hugeWindow = "SLUICE_CONTEXT_WINDOW=100000000"

// A promptShape says how a prompt's line is filled: with copies of unit, between head and tail.
type promptShape struct{ head, unit, tail string }

var wordyPrompt = promptShape{`[{"type":"text","text":"`, "word ", `"}]`}

// sendPadded sends a prompt in a line of exactly that size.
func (e *bareEditor) sendPadded(shape promptShape, size int) {
	head, tail := `{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":{"sessionId":"`+e.session+`","prompt":`+shape.head, shape.tail+"}}"
	size -= len(head) + len(tail)
	spare, piece := size%len(shape.unit), strings.Repeat(shape.unit, 1<<16)
	e.write(head)
	for size -= spare; size > 0; size -= len(piece) {
		e.write(piece[:min(size, len(piece))])
	}
	e.write(tail + strings.Repeat(" ", spare) + "\n")
}

// launchCapped is [startCapped] for messages that are too large for the fake editor to check in good time.
func launchCapped(t *testing.T, m *model.Server) *bareEditor {
	e := launchBare(t, editor.NewPlace(t), append(m.Environ(), hugeWindow)).open()
	checkPeak := capMemory(t, e.cmd.Process.Pid)
	t.Cleanup(func() {
		if !t.Failed() {
			m.ReplyTo("Carry on.", model.Text("Carrying on."))
			e.run("Carry on.")
			checkPeak()
			e.quit()
		}
	})
	return e
}

func TestMemoryCapBinds(t *testing.T) {
	t.Parallel()
	e := launchBare(t, editor.NewPlace(t), nil)
	setSoftLimit(t, e.cmd.Process.Pid, unix.RLIMIT_DATA, lineLimit/2)
	e.sendPadded(wordyPrompt, lineLimit)
	e.in.Close()
	if e.cmd.Wait() == nil {
		t.Skip("this kernel does not enforce RLIMIT_DATA, so the tests of limits rest on the peak resident size alone")
	}
	equal(t, "the status of a Go program that is out of memory", e.cmd.ProcessState.ExitCode(), 2)
}

func TestLimitOnALine(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]promptShape{
		"words":    wordyPrompt,
		"markup":   {`[{"type":"text","text":"`, `<p>a &amp; b</p>\n`, `"}]`},
		"an image": {`[{"type":"text","text":"Look."},{"type":"image","mimeType":"image/png","data":"iVBORw0KGgoA`, "AAAA", `"}]`},
	} {
		t.Run("at it, in "+name, func(t *testing.T) {
			onlyInTheLongForm(t)
			m := model.New(t, model.Chat)
			m.Reply(model.Text("Heard."))
			e := launchCapped(t, m)
			e.sendPadded(shape, lineLimit)
			e.ends("end_turn")
			if name == "an image" {
				contains(t, "the prompt", m.LastRequest().Last().Text, "was left out: it is too large")
			} else if got := len(m.LastRequest().Body); got < lineLimit {
				t.Errorf("the model got only %d bytes", got)
			}
			e.send("session/load", "sessionId", e.session, "cwd", e.place.Workspace, "mcpServers", []string{})
			e.result()
		})
	}
	// A small value takes more room decoded than as text. Such a line may be refused, but must be survived.
	for name, shape := range map[string]promptShape{
		"numbers": {`[{"type":"text","text":"Go."}],"_meta":{"x":[0`, ",0", `]}`},
		"blocks":  {`[{"type":"text","text":"Go."}`, `,{"type":"text","text":"a"}`, `]`},
	} {
		t.Run("at it, in small "+name, func(t *testing.T) {
			onlyInTheLongForm(t)
			m := model.New(t, model.Chat)
			m.Unchecked()
			m.Always(model.Text("Heard."))
			e := launchCapped(t, m)
			e.sendPadded(shape, lineLimit)
			equal(t, "the response's id", e.response().Get("id").Raw, "1")
		})
	}
	t.Run("well past it", func(t *testing.T) {
		e := launchCapped(t, model.New(t, model.Chat))
		e.sendPadded(wordyPrompt, pastTheCap)
		contains(t, "the response", e.response().Raw, `"id":1`, "-32600", "64 MiB")
	})
}

func nestedArrays(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestLimitOnNesting(t *testing.T) {
	t.Parallel()
	const wellPast = 200_000
	t.Run("in a line", func(t *testing.T) {
		e, _ := startCapped(t, model.New(t, model.Chat), editor.Config{})
		line := func(depth int) string {
			return `{"jsonrpc":"2.0","id":"deep","method":"session/list","params":{"_meta":{"x":` + nestedArrays(depth-3) + `}}}`
		}
		e.SendLine(line(nestingLimit)).Result()
		contains(t, "the error", e.SendLine(line(nestingLimit+1)).Error().Message, "256 levels")
		e.SendLine(line(wellPast)) // too deep for the fake editor to know it for a request
		contains(t, "the error", e.Stray().Err.Message, "256 levels")
	})
	t.Run("in an event", func(t *testing.T) {
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			_, s := startCapped(t, m, editor.Config{})
			ping := func(depth int) model.Step {
				return model.Raw(`data: {"type":"ping","choices":[],"x":` + nestedArrays(depth-1) + "}\n\n")
			}
			m.Reply(model.Text("Deep"), ping(nestingLimit), model.Text(" enough."))
			equal(t, "the answer", s.Run("Go.").Answer(), "Deep enough.")
			m.Always(model.Text("Too"), ping(wellPast), model.Text(" deep."))
			contains(t, "the error", s.Prompt("Deeper.").Error().Message, "256 levels")
		})
	})
	t.Run("in arguments", func(t *testing.T) {
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			_, s := startCapped(t, m, editor.Config{})
			result := func(depth int) string {
				m.Reply(model.CallAs("", "read", `{"file_path":`+nestedArrays(depth-1)+`}`))
				m.Reply(model.Text("Oh."))
				s.Run("Go.")
				return m.LastRequest().Last().Text
			}
			// No built-in tool takes such arguments, but at the limit they get as far as its schema.
			contains(t, "the result at the limit", result(nestingLimit), "file_path", "string")
			contains(t, "the result past it", result(wellPast), "256 levels")
		})
	})
}

// endlessDeltas are more than the memory cap holds, and take no room themselves.
func endlessDeltas(size int) []string {
	return slices.Repeat([]string{strings.Repeat("x", size)}, pastTheCap/size)
}

func TestLimitOnAnEvent(t *testing.T) {
	t.Parallel()
	t.Run("just below", func(t *testing.T) {
		onlyInTheLongForm(t)
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			_, s := startCapped(t, m, editor.Config{Env: []string{hugeWindow}})
			text := strings.Repeat("x", eventLimit-1024)
			m.Reply(model.Text(text))
			equal(t, "the answer is whole", s.Run("Go.").Answer() == text, true)
		})
	})
	t.Run("well past", func(t *testing.T) {
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			_, s := startCapped(t, m, editor.Config{})
			steps := []model.Step{model.Text("Here"), model.Raw(`data: {"x":"`)}
			for _, delta := range endlessDeltas(1 << 20) {
				steps = append(steps, model.Raw(delta))
			}
			m.Reply(append(steps, m.Gate())...) // the event never ends
			contains(t, "the error", s.Prompt("Go.").Error().Message, "16 MiB")
		})
	})
}

func TestLimitOnArguments(t *testing.T) {
	t.Parallel()
	call := func(t *testing.T, m *model.Server, name, arguments string) *bareEditor {
		e := launchCapped(t, m)
		m.Reply(model.StartCall(name), model.Arguments(model.Split(arguments, 4096)...))
		m.Reply(model.Text("So."))
		e.run("Go.")
		return e
	}
	t.Run("just below", func(t *testing.T) {
		onlyInTheLongForm(t)
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			line, size := "\tif name == \"\" { return }\n", 30
			if m.Dialect == model.Responses { // it repeats the arguments in one event, escaped once more
				size = 36
			}
			text := strings.Repeat(line, (eventLimit-1024)/size)
			e := call(t, m, "write", model.JSON("file_path", "big.txt", "content", text))
			equal(t, "the file is whole", e.place.Read("big.txt") == text, true)
		})
	})
	t.Run("just below, in empty lines", func(t *testing.T) {
		onlyInTheLongForm(t)
		text := strings.Repeat("\n", (eventLimit-1024)/2)
		e := call(t, model.New(t, model.Chat), "write", model.JSON("file_path", "big.txt", "content", text))
		equal(t, "the file is whole", e.place.Read("big.txt") == text, true)
	})
	t.Run("just below, in small values", func(t *testing.T) {
		onlyInTheLongForm(t)
		m := model.New(t, model.Chat)
		call(t, m, "read", `{"file_path":[{}`+strings.Repeat(",{}", (eventLimit-1024)/3)+"]}")
		contains(t, "the result", m.LastRequest().Last().Text, "Error")
	})
	t.Run("well past", func(t *testing.T) {
		model.EachDialect(t, func(t *testing.T, m *model.Server) {
			if m.Dialect != model.Chat {
				onlyInTheLongForm(t)
			}
			e := launchCapped(t, m)
			m.Reply(model.StartCall("write"), model.Arguments(`{"file_path":"big.txt","content":"`), model.Arguments(endlessDeltas(64<<10)...), m.Gate())
			e.prompt("Go.")
			contains(t, "the error", e.response().Get("error.message").Str, "16 MiB")
			equal(t, "the file exists", e.place.Exists("big.txt"), false)
		})
	})
}

func TestLimitOnAResult(t *testing.T) {
	t.Parallel()
	result := func(t *testing.T, size int) string {
		m := model.New(t, model.Chat)
		m.Reply(model.Bash(fmt.Sprintf("printf FIRST; yes 0123456789 | head -c %d; printf LAST", size-len("FIRSTLAST"))))
		m.Reply(model.Text("Seen."))
		launchCapped(t, m).run("Go.")
		text := m.LastRequest().Last().Text
		if contains(t, "the result", text, "FIRST", "LAST"); len(text) > resultLimit {
			t.Errorf("the result has %d bytes", len(text))
		}
		return text
	}
	t.Run("just below", func(t *testing.T) {
		const size = resultLimit - 2048 // the rest is kept for the tool's own remarks
		equal(t, "the size of the result", len(result(t, size)), size)
	})
	t.Run("well past", func(t *testing.T) {
		const size = 100 * resultLimit
		_, path, _ := strings.Cut(result(t, size), "the whole is in ")
		path, _, _ = strings.Cut(path, " ...]")
		whole, err := os.Stat(path)
		must(t, err)
		equal(t, "the size of the file", whole.Size(), size)
	})
	t.Run("past the memory cap", func(t *testing.T) {
		onlyInTheLongForm(t)
		contains(t, "the result", result(t, pastTheCap), "only its start is in")
	})
}

func TestLimitOnSilence(t *testing.T) {
	t.Parallel()
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		e, s := startCapped(t, m, editor.Config{})
		pause := m.Gate()
		m.Reply(model.Text("One"), pause, model.Text(", two."))
		turn := s.Prompt("Count.")
		s.WaitText("One")
		pause.Open()
		turn.Ends("end_turn")
		equal(t, "the requests, below the limit", len(m.Requests()), 1)

		e.Settings(editor.QuickRetries + "silence: 200ms\n")
		m.Always(model.Text("Um"), m.Gate())
		contains(t, "the error", s.Prompt("Again.").Error().Message, "200ms", "tried 3 times")
		e.Settings(editor.QuickRetries)
	})
}

func TestLimitOnWaitingPrompts(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	_, s := startCapped(t, m, editor.Config{})
	gate := m.Gate()
	m.Reply(gate)
	prompts := []*editor.Pending{s.Prompt("Start.")}
	gate.Reached()
	for range 2 * queueLimit {
		prompts = append(prompts, s.Prompt("Next."))
	}
	for _, refused := range prompts[1+queueLimit:] {
		contains(t, "the error", refused.Error().Message, "256 prompts")
	}
	s.Cancel()
	for _, accepted := range prompts[:1+queueLimit] {
		accepted.Ends("cancelled")
	}
}
