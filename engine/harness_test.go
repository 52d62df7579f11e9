package engine_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// A move is one thing that the scripted model does in a reply: an [llm.Block] to
// send, an error to fail with, or a channel to wait for.
type move any

func say(text string) move { return llm.Block{Kind: llm.Text, Text: text} }

func use(tool, arguments string) move { return llm.Block{Kind: llm.Call, Name: tool, Text: arguments} }

// A trial is a session, its scripted model and all that they have done.
type trial struct {
	llm.Dialect
	*engine.Session
	t         *testing.T
	home, cwd string

	mu       sync.Mutex
	script   map[string][][]move     // by the last message's text; "" is for any other
	refuse   func(llm.Request) error // if set, it comes before the script
	requests []llm.Request
	events   []event.Event
	answers  []event.Answer // for the next asks
}

const testKey = "sk-made-up-0123456789abcdefghijklmnopqrstuvwxyz"

// newTrial opens a session under the user's settings, given as YAML.
func newTrial(t *testing.T, settings string, own ...tools.Tool) *trial {
	return newTrialIn(t, 20_000, settings, own...)
}

func newTrialIn(t *testing.T, window int, settings string, own ...tools.Tool) *trial {
	tr := &trial{t: t, home: t.TempDir(), cwd: t.TempDir(), script: map[string][][]move{}}
	tr.write(filepath.Join(tr.home, "config.yaml"), settings+"\n") // an empty file would be waited for
	agent := engine.New(config.Source{Environ: []string{"SLUICE_HOME=" + tr.home, "SLUICE_API_KEY=" + testKey, fmt.Sprint("SLUICE_CONTEXT_WINDOW=", window), "PATH=" + os.Getenv("PATH")}})
	t.Cleanup(agent.Close)
	var err error
	tr.Session, err = agent.Create(engine.Options{Cwd: tr.cwd, Dialect: tr, Tools: own, Subscriber: engine.SubscriberFunc(func(e event.Event) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.events = append(tr.events, e)
		if ask, ok := e.Payload.(event.AskOpened); ok && len(tr.answers) > 0 {
			tr.Answer(ask.AskID, tr.answers[0])
			tr.answers = tr.answers[1:]
		}
	})})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func (tr *trial) write(path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tr.t.Fatal(err)
	}
}

// reply adds one to the script.
func (tr *trial) reply(moves ...move) { tr.replyTo("", moves...) }

func (tr *trial) replyTo(text string, moves ...move) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.script[text] = append(tr.script[text], moves)
}

// next is the scripted reply to a request. With none left, the model says that it is done.
func (tr *trial) next(request llm.Request) []move {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.requests = append(tr.requests, request)
	if tr.refuse != nil && tr.refuse(request) != nil {
		return []move{tr.refuse(request)}
	}
	for _, key := range []string{lastText(request), ""} {
		if replies := tr.script[key]; len(replies) > 0 {
			tr.script[key] = replies[1:]
			return replies[0]
		}
	}
	return []move{say("Done.")}
}

func (tr *trial) Stream(ctx context.Context, _ llm.Endpoint, request llm.Request) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		for i, m := range tr.next(request) {
			switch m := m.(type) {
			case llm.Block:
				yield(llm.Chunk{Kind: llm.Start, Index: i, Block: &m}, nil)
				yield(llm.Chunk{Kind: llm.Delta, Index: i, Delta: m.Text}, nil)
				yield(llm.Chunk{Kind: llm.End, Index: i, Block: &m}, nil)
			case llm.Chunk:
				yield(m, nil)
				return
			case error:
				yield(llm.Chunk{}, m)
				return
			case chan struct{}:
				select {
				case <-m:
				case <-ctx.Done():
					yield(llm.Chunk{}, ctx.Err())
					return
				}
			}
		}
		yield(llm.Chunk{Kind: llm.Finish, Finish: event.FinishStop}, nil)
	}
}

func text(words string) []event.Part { return []event.Part{{Kind: event.PartText, Text: words}} }

func (tr *trial) start(prompt string) *engine.Turn {
	turn, err := tr.Prompt(text(prompt))
	if err != nil {
		tr.t.Fatal(err)
	}
	return turn
}

// run takes a turn, which must end well.
func (tr *trial) run(prompt string) {
	tr.t.Helper()
	tr.ends(tr.start(prompt), event.EndTurn)
}

func (tr *trial) ends(turn *engine.Turn, reason event.Reason) event.TurnEnd {
	tr.t.Helper()
	end := turn.Wait()
	if end.Reason != reason {
		tr.t.Fatalf("the turn ended with %s (%v), want %s", end.Reason, end.Failure, reason)
	}
	return end
}

// context is all the text of the latest request.
func (tr *trial) context() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	request := tr.requests[len(tr.requests)-1]
	all := []string{request.System}
	for _, message := range request.Messages {
		for _, block := range message.Blocks {
			all = append(all, block.Text)
		}
	}
	return strings.Join(all, "\n")
}

func (tr *trial) told(want string, times int) {
	tr.t.Helper()
	if got := strings.Count(tr.context(), want); got != times {
		tr.t.Errorf("the model's context has %q %d times, want %d:\n%.3000s", want, got, times, tr.context()[1000:])
	}
}

func lastText(request llm.Request) string {
	return request.Messages[len(request.Messages)-1].Blocks[0].Text
}

// seen lists the payloads of one type so far, subagents' included.
func seen[P event.Payload](tr *trial) (payloads []P) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, e := range tr.events {
		if p, ok := e.Payload.(P); ok {
			payloads = append(payloads, p)
		}
	}
	return payloads
}

func (tr *trial) notices(title string) int {
	return len(slices.DeleteFunc(seen[event.Notice](tr), func(n event.Notice) bool { return !strings.Contains(n.Title, title) }))
}

// ownTool is a tool with no arguments.
func ownTool(name string, effect event.Effect, run func(context.Context, tools.Runtime) string) tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{Name: name, Schema: tools.SchemaOf[struct{}](), Traits: event.Traits{Effect: effect}},
		Prepare: tools.Typed(func(struct{}) (tools.Action, error) {
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				return tools.Output{Text: run(ctx, runtime)}, ctx.Err()
			}}, nil
		}),
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}
