package engine_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"strings"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// parrot is a model that calls a tool, and then repeats the result.
type parrot struct{ llm.Dialect }

func (parrot) Stream(_ context.Context, _ llm.Endpoint, request llm.Request) iter.Seq2[llm.Chunk, error] {
	block := llm.Block{Kind: llm.Call, Name: "shout", Text: `{"word":"hello"}`}
	if last := request.Messages[len(request.Messages)-1]; last.Role == llm.Tool {
		block = llm.Block{Kind: llm.Text, Text: last.Blocks[0].Text}
	}
	return func(yield func(llm.Chunk, error) bool) {
		_ = yield(llm.Chunk{Kind: llm.Start, Block: &block}, nil) && yield(llm.Chunk{Kind: llm.Delta, Delta: block.Text}, nil) &&
			yield(llm.Chunk{Kind: llm.End, Block: &block}, nil) && yield(llm.Chunk{Kind: llm.Finish}, nil)
	}
}

// A program can run the engine with a model and tools of its own.
func Example() {
	type args struct {
		Word string `json:"word"`
	}
	shout := tools.Tool{
		ToolSpec: event.ToolSpec{Name: "shout", Description: "Say a word loudly.", Schema: tools.SchemaOf[args]()},
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) {
				return tools.Output{Text: strings.ToUpper(a.Word)}, nil
			}}, nil
		}),
	}
	show := engine.SubscriberFunc(func(e event.Event) {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			fmt.Println(p.Type(), p.Name, p.Arguments)
		case event.AssistantMessage:
			fmt.Println(p.Type(), p.Text)
		case event.TurnStart, event.ToolResult, event.TurnEnd:
			fmt.Println(p.Type())
		}
	})

	home, _ := os.MkdirTemp("", "sluice") // for the settings and the journal
	defer os.RemoveAll(home)
	agent := engine.New(config.Source{Environ: []string{"SLUICE_HOME=" + home}})
	defer agent.Close()
	session, err := agent.Create(engine.Options{Cwd: home, Dialect: parrot{}, Tools: []tools.Tool{shout}, Subscriber: show})
	if err != nil {
		log.Fatal(err)
	}
	turn, _ := session.Prompt([]event.Part{{Kind: event.PartText, Text: "Greet me."}})
	turn.Wait()
	// Output:
	// turn.start
	// tool.call shout {"word":"hello"}
	// tool.result
	// assistant.message HELLO
	// turn.end
}
