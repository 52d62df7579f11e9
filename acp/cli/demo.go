package cli

import (
	"context"

	"sluice/acp/cli/internal/demo"
	"sluice/acp/cli/internal/flags"
)

const demoUsage = `Usage: sluice demo

Replays a bundled model transcript through the real wire, engine and tools, on
a scratch project that is removed afterwards. It needs no key and no network.
`

func (c *command) demo(ctx context.Context, args []string) error {
	if err := flags.New("sluice demo", demoUsage, c.Stdout).Only(args); err != nil {
		return err
	}
	return outcome(demo.Run(ctx, c.Environ, c.Stdout, c.Stderr))
}
