package mcp

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"sluice/engine/event"
)

func TestPublishedServer(t *testing.T) {
	program, err := exec.LookPath("mcp-server-everything")
	if err != nil {
		const advice = "mcp-server-everything is not on PATH: npm install -g @modelcontextprotocol/server-everything@2026.8.31"
		if os.Getenv("SLUICE_TEST_REAL") == "1" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	f := newFixture(t)
	f.config.Forms, f.config.Links = true, true
	f.Set([]Server{{Name: "all", Transport: "stdio", Command: program}})
	wantText(t, f.expand("mcp__all__args-prompt", `"New York" NY`), "New York, NY")
	wantText(t, f.expand("mcp__all__resource-prompt", "resourceId=3 Text"), "[resource demo://", "Resource 3")
	wantText(t, f.text("mcp__all__list_resources", `{}`), "demo://resource/dynamic/text/{resourceId}", "demo://resource/static/document/architecture.md")
	wantText(t, f.text("mcp__all__read_resource", `{"uri":"demo://resource/static/document/architecture.md"}`), "# Everything")
	wantText(t, f.text("mcp__all__read_resource", `{"uri":"demo://resource/dynamic/blob/4"}`), "Resource 4")
	wantText(t, f.Status()[0].Instructions, "Everything")
	f.await(func() bool { return slices.Contains(f.names(), "mcp__all__trigger-elicitation-request") })
	f.ask = answering(t, event.Values{"name": {"Ada"}, "integer": {"7"}, "check": {"Yes"}})
	wantText(t, f.text("mcp__all__trigger-elicitation-request", `{}`), `"name": "Ada"`, `"integer": 7`, `"check": true`)
	f.ask = answering(t, nil, nil, nil) // the page that it needs first, the end of that, and the call's own; none is opened
	wantText(t, f.text("mcp__all__trigger-url-elicitation", `{"url":"https://bank.example","errorPath":true}`), `"action": "accept"`)
	wantText(t, f.text("mcp__all__get-sum", `{"a":19,"b":23}`), "42")
	wantText(t, f.text("mcp__all__get-structured-content", `{"location":"Chicago"}`), "temperature")
	wantText(t, f.text("mcp__all__get-resource-reference", `{"resourceType":"Blob","resourceId":2}`), "[resource ", "Resource 2")
	if out, err := f.call(t.Context(), "mcp__all__get-tiny-image", `{}`); err != nil || len(out.Images) != 1 || out.Images[0].MIME != "image/png" {
		t.Errorf("the image came as %+v, %v", out, err)
	}
	if out, err := f.call(t.Context(), "mcp__all__get-sum", `{"a":"x"}`); err != nil || !out.Failed {
		t.Errorf("bad arguments gave %+v, %v", out, err)
	}
	if f.names(); f.warned != nil {
		t.Errorf("warnings: %q", f.warned)
	}
}
