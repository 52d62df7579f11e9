package slash

import (
	"context"
	"fmt"
	"strings"

	"sluice/engine/event/snippet"
)

func help(_ context.Context, s Session, _ string) (string, error) {
	var text strings.Builder
	for _, c := range WithServers(Offered(s.Scope.Project()), s.Scope.MCP) {
		usage := "/" + c.Name
		switch {
		case strings.ContainsAny(c.Hint, "<["): // it has its own brackets
			usage += " " + c.Hint
		case c.Hint != "":
			usage += " <" + c.Hint + ">"
		}
		if strings.ContainsAny(c.Description, "<[") { // a server's or a project's words must not become an image, a link or HTML
			c.Description = snippet.Code(c.Description)
		}
		fmt.Fprintf(&text, "- %s: %s\n", snippet.Code(usage), c.Description)
	}
	return text.String(), nil
}
