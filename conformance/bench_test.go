package conformance

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

// These benchmarks run with the journal on and default settings. A long reply is
// encoded beforehand and the editor is a bare one, so the time is the agent's.
// After the clock has stopped, each checks that the work was done.

// benchModel returns a server that keeps nothing.
func benchModel(b *testing.B, dialect model.Dialect) *model.Server {
	m := model.New(b, dialect)
	m.Unchecked()
	return m
}

// encodedReply returns the bytes that the server makes of steps.
func encodedReply(b *testing.B, m *model.Server, steps ...model.Step) string {
	m.Reply(steps...)
	path := map[model.Dialect]string{model.Chat: "/chat/completions", model.Responses: "/responses", model.Messages: "/messages"}
	response, err := http.Post(m.URL+path[m.Dialect], "application/json", strings.NewReader("{}"))
	must(b, err)
	defer response.Body.Close()
	encoded, err := io.ReadAll(response.Body)
	must(b, err)
	return string(encoded)
}

func benchProse(size int) string {
	const line = "The quick \"brown\" fox jumps over the lazy dog.\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}

// turnsAfresh times a turn in each of many new sessions, so that no history builds up.
func (e *bareEditor) turnsAfresh(b *testing.B, check func()) {
	e.open().run("Warm up.")
	check()
	for b.Loop() {
		b.StopTimer()
		e.send("session/close", "sessionId", e.session)
		e.result()
		e.open().received = 0
		b.StartTimer()
		e.run("Go.")
		b.StopTimer()
		check()
		b.StartTimer()
	}
}

// expectText returns a check that the agent has said want since the last check.
func (e *bareEditor) expectText(want string) (check func()) {
	var lines []byte
	e.heard = func(line []byte) { lines = append(append(lines, line...), '\n') }
	return func() {
		if said, _ := textOfLines(lines); said != want {
			e.t.Fatalf("the editor got %d bytes of text that are not the model's %d", len(said), len(want))
		}
		lines = lines[:0]
	}
}

// textOfLines returns the agent's words, and how many lines they came in.
func textOfLines(lines []byte) (text string, chunks int) {
	var said strings.Builder
	for line := range bytes.Lines(lines) {
		if update := gjson.GetBytes(line, "params.update"); update.Get("sessionUpdate").Str == string(editor.Agent) {
			said.WriteString(update.Get("content.text").Str)
			chunks++
		}
	}
	return said.String(), chunks
}

func reportEach(b *testing.B, total time.Duration, count int, unit string) {
	b.ReportMetric(float64(total)/float64(b.N*count), unit)
}

func BenchmarkStart(b *testing.B) {
	m, place := benchModel(b, model.Chat), editor.NewPlace(b)
	m.Always(model.Text("Hi."))
	editor.Binary(b)
	var ready, token time.Duration
	for b.Loop() {
		start := time.Now()
		e := launchBare(b, place, m.Environ()).open()
		ready += time.Since(start)
		e.prompt("Hello.")
		e.awaitText()
		token += time.Since(start)
		e.ends("end_turn")
		e.quit()
	}
	reportEach(b, ready, 1, "ns/session")
	reportEach(b, token, 1, "ns/first-token")
}

func BenchmarkBurstOf20000Deltas(b *testing.B) {
	m, text := benchModel(b, model.Chat), benchProse(80_000)
	m.Always(model.Raw(encodedReply(b, m, model.Text(model.Split(text, 4)...))))
	e := launchBare(b, editor.NewPlace(b), m.Environ())
	defer e.quit()
	e.turnsAfresh(b, e.expectText(text))
	b.ReportMetric(float64(e.received)/float64(len(text)), "sent/text")
}

func BenchmarkStreamedWriteOf256KiB(b *testing.B) {
	m, text := benchModel(b, model.Chat), benchProse(256<<10)
	arguments := model.Split(model.JSON("file_path", "big.txt", "content", text), 16)
	write := model.Raw(encodedReply(b, m, model.StartCall("write"), model.Arguments(arguments...)))
	m.Fallback(func(request model.Request) []model.Step {
		if request.Last().Kind == model.User {
			return []model.Step{write}
		}
		return []model.Step{model.Text("Written.")}
	})
	e := launchBare(b, editor.NewPlace(b), m.Environ())
	defer e.quit()
	e.turnsAfresh(b, func() {
		if e.place.Read("big.txt") != text {
			b.Fatal("the file differs from the arguments")
		}
		must(b, os.Remove(e.place.Path("big.txt")))
	})
	b.ReportMetric(float64(e.received)/float64(len(text)), "sent/text")
}

const benchSteps = 40

// commandingModel answers each prompt with benchSteps commands, one a step.
func commandingModel(b *testing.B) *model.Server {
	m := benchModel(b, model.Chat)
	m.Fallback(func(request model.Request) []model.Step {
		if step := len(request.Of(model.ToolResult)); step < benchSteps {
			return []model.Step{model.Bash(fmt.Sprintf("echo %d >> log", step))}
		}
		return []model.Step{model.Text("Done.")}
	})
	return m
}

func BenchmarkStepWithACommand(b *testing.B) {
	e := launchBare(b, editor.NewPlace(b), commandingModel(b).Environ())
	defer e.quit()
	e.turnsAfresh(b, func() {
		equal(b, "the commands that ran", len(strings.Fields(e.place.Read("log"))), benchSteps)
		e.place.Write("log", "")
	})
	reportEach(b, b.Elapsed(), benchSteps, "ns/step")
}

func BenchmarkLaunchAndLoad(b *testing.B) {
	place, env := editor.NewPlace(b), commandingModel(b).Environ()
	first := launchBare(b, place, env).open()
	first.run("Go.")
	first.quit()
	for b.Loop() {
		e := launchBare(b, place, env)
		check := e.expectText("Done.")
		e.send("session/load", "sessionId", first.session, "cwd", place.Workspace, "mcpServers", []string{})
		e.result()
		b.StopTimer()
		check()
		e.quit()
		b.StartTimer()
	}
}

func BenchmarkCancel(b *testing.B) {
	m := benchModel(b, model.Chat)
	m.Always(model.Text("Let me see"), m.Gate())
	e := launchBare(b, editor.NewPlace(b), m.Environ())
	defer e.quit()
	var cancelling time.Duration
	for b.Loop() {
		e.open().prompt("Go.")
		e.awaitText()
		start := time.Now()
		e.write(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"` + e.session + "\"}}\n")
		e.ends("cancelled")
		cancelling += time.Since(start)
		e.send("session/close", "sessionId", e.session)
		e.result()
	}
	reportEach(b, cancelling, 1, "ns/cancel")
}
