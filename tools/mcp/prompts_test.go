package mcp

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestPromptsAreCommands(t *testing.T) {
	server := greeter()
	add := func(name string, arguments ...*sdk.PromptArgument) {
		server.AddPrompt(&sdk.Prompt{Name: name, Description: "Says\nit.", Arguments: arguments}, func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{
				{Role: "user", Content: &sdk.TextContent{Text: fmt.Sprintf("%q", r.Params.Arguments)}}, {Role: "assistant", Content: &sdk.TextContent{Text: "Gladly."}},
			}}, nil
		})
	}
	add("Write Letter", &sdk.PromptArgument{Name: "to", Required: true}, &sdk.PromptArgument{Name: "about"})
	f := poolOf(t, serving(t, "http", handlerOf("http", server).ServeHTTP))
	for typed, want := range map[string]string{
		"Ada":                        "[user]\n" + `map["to":"Ada"]` + "\n[assistant]\nGladly.",
		"Ada the  engine's gears":    `map["about":"the  engine's gears" "to":"Ada"]`,
		`"Ada L" “a=b c”`:            `map["about":"a=b c" "to":"Ada L"]`,
		"about='x y' Ada Lovelace":   `map["about":"x y" "to":"Ada Lovelace"]`,
		`to about`:                   `map["about":"about" "to":"to"]`,
		`Ada "quoted" and then more`: `"about":"\"quoted\" and then more"`,
		"about=gears":                "its prompt needs to: send /mcp__web__Write_Letter <to> [about]",
	} {
		wantText(t, f.expand("mcp__web__Write_Letter", typed), want)
	}
	wantText(t, f.expand("mcp__web__other", ""), "it has no prompt /mcp__web__other")
	if parts, err := f.Expand(t.Context(), "mcp__elsewhere__other", ""); parts != nil || err != nil {
		t.Errorf("a name that is no server's gave %v, %v", parts, err)
	}

	add("plain")
	f.await(func() bool { return len(f.Commands()) == 2 })
	wantText(t, f.Commands(), "{mcp__web__Write_Letter Says it. <to> [about]}")
	wantText(t, f.expand("mcp__web__plain", "and be brief"), "Gladly.\n\nand be brief")
}

func FuzzBind(f *testing.F) {
	f.Add(`b="x y" 'z`)
	f.Fuzz(func(t *testing.T, typed string) {
		bound, _ := prompt{parameters: []parameter{{name: "a"}, {name: "b"}}}.bind(typed)
		if kept := strings.Count(bound["a"]+bound["b"], "x"); kept != strings.Count(typed, "x") {
			t.Errorf("%q was bound as %q", typed, bound)
		}
	})
}

func TestResourcesAreListedAndRead(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "shelf"}, &sdk.ServerOptions{PageSize: 1})
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "Words."}, {URI: r.Params.URI + ".pdf", Blob: []byte("%PDF\x00")}}}, nil
	}
	server.AddResource(&sdk.Resource{URI: "doc://a", Name: "A", Description: "The first."}, read)
	server.AddResource(&sdk.Resource{URI: "doc://b", Name: "B"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: "page://{n}", Name: "Page"}, read)
	f, dir := newFixture(t), t.TempDir()
	f.config.OutputDir = func() string { return dir }
	f.Set([]Server{serving(t, "http", handlerOf("http", server).ServeHTTP)})

	first := f.text("mcp__web__list_resources", `{}`)
	wantText(t, first, "page://{n} Page\ndoc://a A: The first.\n[For more")
	wantText(t, f.text("mcp__web__list_resources", `{"cursor":"`+strings.Split(first, `"`)[1]+`"}`), "doc://b B")

	text := f.text("mcp__web__read_resource", `{"uri":"page://7"}`)
	wantText(t, text, "[resource page://7]\nWords.", ".pdf]")
	_, path, _ := strings.Cut(strings.TrimSuffix(text, "]"), "is saved as ")
	if saved, err := os.ReadFile(path); string(saved) != "%PDF\x00" {
		t.Errorf("%s holds %q, %v", path, saved, err)
	}
	_, err := f.call(t.Context(), "mcp__web__read_resource", `{"uri":"doc://c"}`)
	wantText(t, err, "not found")
}
