package cli

import (
	"context"
	"fmt"
	"os"

	"sluice/acp/httpsse"
)

const serveUsage = `Usage: sluice serve [--port N] [flags]

Serves the HTTP API and the inspector on 127.0.0.1 until it is interrupted.
It prints one line: the page's address, which ends with the token that the API needs.

Flags:
  --port N   listen on this port; the default is any free one
  --model, --mode, --effort, --max-cost, --profile and --patch are as in sluice --help
`

func (c *command) serve(ctx context.Context, args []string) error {
	set := c.flags("sluice serve", serveUsage)
	port := set.Int("port", 0, "")
	if err := set.Only(args); err != nil {
		return err
	}
	if *port < 0 || *port > 65535 {
		return set.Misuse("--port must be from 0 to 65535, not %d", *port)
	}
	cwd, _ := os.Getwd() // it is only a suggestion for new sessions
	return httpsse.Serve(ctx, httpsse.Config{Source: c.source, Port: *port, Cwd: cwd}, func(url string) {
		fmt.Fprintln(c.Stdout, url)
	})
}
