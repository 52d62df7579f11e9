package slash

import (
	"context"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

func status(ctx context.Context, s Session, _ string) (string, error) {
	now := s.Scope.Latest()
	model, err := now.Model()
	if err != nil {
		return "", err
	}
	s.Ledger.Brief(s.Briefing(ctx)) // so that it is counted before the first prompt too
	model.AwaitListing(ctx)
	spent := s.Ledger.Facts().Spent

	var text strings.Builder
	fmt.Fprintf(&text, "- **Model:** %s (%s dialect, %s effort)\n", snippet.Code(now.State.Model), model.Endpoint.Dialect, now.State.Effort)
	fmt.Fprintf(&text, "- **Mode:** %s\n", now.State.Mode)
	fmt.Fprintf(&text, "- **Context:** %s\n", s.Recovery.DescribeContext(model))
	fmt.Fprintf(&text, "- **Tokens so far:** %d in, %d out; cache hit rate %d%%\n", spent.Input, spent.Output, 100*spent.Cached/max(spent.Input, 1))
	fmt.Fprintf(&text, "- **Cost so far:** %s\n", describeCost(spent))
	servers := s.Scope.MCP.Status()
	if len(servers) == 0 {
		text.WriteString("- **MCP servers:** none\n")
	}
	for _, server := range servers {
		fmt.Fprintf(&text, "- **MCP server** %s: %s, %d tools\n", snippet.Code(server.Name), server.State, server.Tools)
		if server.Detail != "" {
			fmt.Fprintf(&text, "  - %s\n", snippet.Code(server.Detail))
		}
	}
	fmt.Fprintf(&text, "- **Session:** %s\n", snippet.Code(s.Ledger.ID()))
	return text.String(), nil
}

func describeCost(spent event.Spending) string {
	switch requests := spent.Priced + spent.Unpriced; {
	case requests == 0:
		return "nothing"
	case spent.Unpriced > 0:
		return fmt.Sprintf("%s (no price is known for %d of %d requests)", spent, spent.Unpriced, requests)
	}
	return spent.String()
}
