package acp

import (
	"testing"

	"sluice/acp/internal/methods"
)

func TestOnlyOlderZedReadsEditTitlesAsMarkdown(t *testing.T) {
	for info, want := range map[methods.ClientInfo]bool{
		{Name: "zed", Version: "0.226.4+stable"}: true,
		{Name: "zed", Version: "0.230.0"}:        false,
		{Name: "zed", Version: "1.2.1"}:          false,
		{Name: "other", Version: 1.5}:            false,
	} {
		if got := newClient(methods.InitializeParams{ClientInfo: info}).display.MarkdownEditTitles; got != want {
			t.Errorf("%v: got %v", info, got)
		}
	}
}
