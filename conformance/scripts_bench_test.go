//go:build unix

package conformance

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// benchItemSize is the size of each file and ticket: about 1,000 tokens.
const benchItems, benchItemSize = 50, 4000

type ticket struct {
	ID     int    `json:"id"`
	Status string `json:"status,omitempty"`
	Body   string `json:"body,omitempty"`
}

// ticketServer has a tool that gets a ticket, of which every tenth is open, and that many spare tools.
func ticketServer(t testing.TB, spare int) editor.Params {
	desk := mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	get := func(_ context.Context, _ *mcp.CallToolRequest, asked ticket) (*mcp.CallToolResult, ticket, error) {
		return nil, ticket{asked.ID, map[bool]string{true: "open", false: "closed"}[asked.ID%10 == 0], benchProse(benchItemSize)}, nil
	}
	mcp.AddTool(desk, &mcp.Tool{Name: "ticket", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, get)
	for i := range spare {
		mcp.AddTool(desk, &mcp.Tool{Name: fmt.Sprint("spare_", i)}, get)
	}
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return desk }, nil))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return editor.Params{"type": "http", "name": "desk", "url": server.URL, "headers": []editor.Params{}}
}

// BenchmarkTokensOfFiftyCalls does one job in three ways. A token is four bytes of a request.
func BenchmarkTokensOfFiftyCalls(b *testing.B) {
	for _, job := range []struct {
		name, script, found string
		call                func(i int) model.Step
		rows                int
	}{
		{"files", `const files = await Promise.all([...Array(50).keys()].map(i => tools.read({file_path: "f" + i + ".txt"})));
files.forEach((file, i) => file.split("\n").filter(line => line.includes("TODO")).forEach(line => text("f" + i + ".txt:", line)))`,
			"TODO: mend", func(i int) model.Step { return model.Read(fmt.Sprintf("f%d.txt", i)) }, 3},
		{"tickets", `const tickets = await Promise.all([...Array(50).keys()].map(id => tools.mcp__desk__ticket({id})));
for (const {id, status} of tickets.map(t => t.structuredContent)) if (status == "open") text({id, status})`,
			`"status":"open"`, func(i int) model.Step { return model.Call("mcp__desk__ticket", "id", i) }, 5},
	} {
		var calls []model.Step
		var steps [][]model.Step
		for i := range benchItems {
			calls, steps = append(calls, job.call(i)), append(steps, []model.Step{job.call(i)})
		}
		for _, way := range []struct {
			name, settings string
			replies        [][]model.Step
		}{{"steps", "", steps}, {"parallel", "", [][]model.Step{calls}}, {"script", codeMode, [][]model.Step{{runCode(job.script)}}}} {
			b.Run(job.name+"/"+way.name, func(b *testing.B) {
				for b.Loop() {
					requests := playFiftyCalls(b, way.settings, job.name == "tickets", way.replies)
					size := 0
					for _, request := range requests {
						size += len(request.Body)
					}
					if rows := strings.Count(strings.Join(requests[len(requests)-1].Texts(model.ToolResult), ""), job.found); rows != job.rows {
						b.Fatalf("the model saw %d rows, want %d", rows, job.rows)
					}
					b.ReportMetric(float64(len(requests)), "requests")
					b.ReportMetric(float64(size/4), "tokens")
					b.ReportMetric(float64((len(requests[len(requests)-1].Body)-len(requests[0].Body))/4), "tokens-added")
				}
			})
		}
	}
}

func playFiftyCalls(b *testing.B, settings string, tickets bool, replies [][]model.Step) []model.Request {
	m, files := model.New(b, model.Chat), map[string]string{}
	for i := range benchItems {
		files[fmt.Sprintf("f%d.txt", i)] = map[bool]string{true: "TODO: mend this\n"}[i%20 == 0] + benchProse(benchItemSize)
	}
	for _, reply := range replies {
		m.Reply(reply...)
	}
	m.Reply(model.Text("Here they are."))
	e := editor.Start(b, editor.Config{Model: m, Mode: event.ModeFull, Settings: settings, Files: files})
	var params editor.Params
	if tickets {
		params = withServers(ticketServer(b, 0))
	}
	e.NewSession(params).Run("Find them.")
	return m.Requests()
}
