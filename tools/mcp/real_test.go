package mcp

import (
	"os"
	"os/exec"
	"testing"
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
	f := poolOf(t, Server{Name: "all", Transport: "stdio", Command: program})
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
