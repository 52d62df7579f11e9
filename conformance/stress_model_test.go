//go:build linux

package conformance

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"

	"sluice/conformance/internal/model"
)

// hangCue is a prompt whose turn is likely to go on until it is cancelled.
const hangCue = "Take your time."

// An unreliableModel makes up its replies, and a quarter of them fail.
type unreliableModel struct {
	never   *model.Gate
	replies atomic.Uint64
}

func (m *unreliableModel) reply(request model.Request) []model.Step {
	dice := rand.New(rand.NewPCG(^*stressSeed, m.replies.Add(1)))
	last := request.Last().Text
	switch roll := dice.IntN(100); {
	case strings.HasSuffix(last, "summary alone.") && roll >= 25:
		return []model.Step{model.Text("Some work was done.")}
	case strings.HasSuffix(last, hangCue):
		return m.hang(dice)
	case roll < 10:
		return []model.Step{anyHTTPFailure(dice)}
	case roll < 25:
		return append(anyBlocks(dice, dice.IntN(2)), anyHalfBlock(dice, anyBreak(dice))...)
	case roll < 28:
		return anyHalfBlock(dice, anyOf(dice, model.OutputLimit(), model.Refusal()))
	case roll < 60:
		return anyBlocks(dice, 1+dice.IntN(3))
	}
	return anyBlocks(dice, 0)
}

func (m *unreliableModel) hang(dice *rand.Rand) []model.Step {
	return anyOf(dice,
		[]model.Step{m.never},
		anyHalfBlock(dice, m.never),
		append(anyBlocks(dice, 2), model.Text("Meanwhile"), m.never),
		[]model.Step{model.Bash("sleep 600 & echo started; sleep 600")},
		[]model.Step{model.Call("run_subagent", "description", "Wait", "prompt", hangCue)},
		[]model.Step{runCode(`await Promise.all([tools.bash({command: "sleep 600"}), tools.read({file_path: "notes.txt"})])`)},
		[]model.Step{model.Error(http.StatusTooManyRequests, "Slow down.", "Retry-After", "100")},
	)
}

// anyBlocks is a sound reply with that many calls.
func anyBlocks(dice *rand.Rand, calls int) (steps []model.Step) {
	if dice.IntN(3) == 0 {
		steps = append(steps, model.Thought(anyDeltas(dice)...), model.Seal("sealed"))
	}
	if calls == 0 || dice.IntN(2) == 0 {
		steps = append(steps, model.Text(anyDeltas(dice)...))
	}
	for range calls {
		steps = append(steps, anyCall(dice)...)
	}
	return steps
}

func anyDeltas(dice *rand.Rand) []string {
	return model.Split(strings.Repeat("Ha, \"naïve\" 世界 🙂\n", 1+dice.IntN(20)), 10+dice.IntN(100))
}

func anyCall(dice *rand.Rand) []model.Step {
	file := fmt.Sprintf("shared-%d.fake", dice.IntN(stressSessions))
	if dice.IntN(8) == 0 {
		arguments := model.JSON("file_path", file, "content", strings.Join(anyDeltas(dice), "")+anyOf(dice, "", "BROKEN x\n"))
		return []model.Step{model.StartCall("write"), model.Arguments(model.Split(arguments, 40)...)}
	}
	if dice.IntN(6) == 0 {
		return []model.Step{anyScript(dice, file)}
	}
	subagent := model.Call("run_subagent", "description", "Look", "prompt", "Look around.")
	return []model.Step{anyOf(dice,
		model.Read("notes.txt"), model.Read(file), model.Edit(file, "Ha", "Ho"), subagent, subagent,
		model.Call("grep", "pattern", "two"), model.Call("glob", "pattern", "*.fake"),
		model.Bash("echo out; echo err >&2; exit 3"), model.Bash("seq 500 | tee count.txt"),
		model.Call("bash", "command", "sleep 600", "background", true), model.Call("bash", "command", "sleep 600", "timeout_ms", 5),
		model.Call("no_such_tool"), model.Call("read", "file_path", 7), model.CallAs("", "read", `{"file_path":`),
		model.CallAs("always_the_same_id", "read", `{"file_path":"notes.txt"}`),
	)}
}

// anyScript makes some calls, and waits for them in one of the ways, or not at all.
func anyScript(dice *rand.Rand, file string) model.Step {
	var calls []string
	for range 1 + dice.IntN(4) {
		calls = append(calls, anyOf(dice,
			`tools.read({file_path: "notes.txt"})`, `tools.grep({pattern: "two"})`, `tools.no_such_tool()`, `tools.bash({command: "echo out; exit 3"})`,
			fmt.Sprintf(`tools.write({file_path: %q, content: "Ha"})`, file), `tools.run_subagent({description: "Look", prompt: "Look around."})`,
			`...[...Array(25)].map(() => tools.glob({pattern: "notes.*"}))`,
		))
	}
	return runCode("const calls = [" + strings.Join(calls, ", ") + "];\n" + anyOf(dice,
		"await Promise.all(calls)", "await Promise.allSettled(calls)", "await Promise.race(calls)", "text('gone')",
		"await calls[0]; null.x", "await calls[0]; (function f() { f() })()", "await (",
	))
}

// anyHalfBlock starts a block, which end interrupts.
func anyHalfBlock(dice *rand.Rand, end model.Step) []model.Step {
	return anyOf(dice,
		[]model.Step{model.Text("Half a sen"), end},
		[]model.Step{model.Thought("Half a tho"), end},
		[]model.Step{model.StartCall("write"), model.Arguments(`{"file_path":"half.txt",`, `"content":"ha\u00`), end},
	)
}

// anyBreak cuts a stream, or puts rubbish in it.
func anyBreak(dice *rand.Rand) model.Step {
	noise := make([]byte, dice.IntN(300))
	for i := range noise {
		noise[i] = byte(dice.Uint32())
	}
	return anyOf(dice, model.Cut(), model.Cut(), model.Drop(), model.Drop(), model.Drop(), model.Raw(string(noise)), model.Raw("data: "+string(noise)+"\n\n"),
		model.Raw("data: {\"choices\":[{\n\n"), model.Raw("data: null\n\ndata: 7\n\ndata: []\n\n"), model.Raw("data: [DONE]\n\n"),
		model.Raw("data: "+strings.Repeat("[", 1000)+"\n\n"),
		model.Raw(`data: {"type":"content_block_delta","index":99,"delta":{"type":"text_delta","text":"lost"},"choices":"none"}`+"\n\n"),
		model.Raw(`data: {"type":"response.output_item.done","output_index":-1,"item":null,"choices":[{"delta":{"tool_calls":[{"index":-1}]}}]}`+"\n\n"),
		model.Raw("event: error\n"+`data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`+"\n\n"),
	)
}

func anyHTTPFailure(dice *rand.Rand) model.Step {
	limited, broken := model.Error(http.StatusTooManyRequests, "Slow down.", "Retry-After", "0"), model.Error(http.StatusInternalServerError, "Oops.")
	return anyOf(dice, limited, limited, limited, broken, broken, broken,
		model.Response(http.StatusBadGateway, "<html>Bad gateway</html>"), model.Response(http.StatusOK, "<html>Sign in</html>"),
		model.Response(http.StatusOK, ""), model.Response(http.StatusOK, `{"unheard":"of"}`), model.Error(http.StatusBadRequest, "No."),
		model.Error(http.StatusBadRequest, "prompt is too long: 6100 tokens > 6000 maximum"),
	)
}
