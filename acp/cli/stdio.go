package cli

import (
	"context"
	"flag"
	"fmt"

	"sluice/acp"
	"sluice/acp/cli/internal/terminal"
	"sluice/mapping"
)

const waiting = `sluice is waiting for an editor to speak the Agent Client Protocol on stdin.
To use it by hand, press Ctrl-C, then try: sluice demo, sluice run "PROMPT" or sluice --help
`

func (c *command) serveStdio(ctx context.Context, stream acp.Stream) error {
	if terminal.Is(c.Stdin) {
		fmt.Fprint(c.Stderr, waiting)
	}
	acp.Serve(ctx, acp.Config{Source: c.source, Stream: stream}, c.Stdin, c.Stdout)
	return nil
}

const mapUsage = `Usage: sluice map [flags] < events > updates

Turns session/event lines into the session/update lines that an editor would get.
A bad line is reported with its number; the rest go on, and the exit status is 1.

Flags, for what the editor offers:
  --terminal  --notices  --compaction  --subagents
`

func (c *command) mapEvents(ctx context.Context, args []string) error {
	var client mapping.Client
	flags := flag.NewFlagSet("map", flag.ContinueOnError)
	flags.BoolVar(&client.Terminal, "terminal", false, "")
	flags.BoolVar(&client.Notices, "notices", false, "")
	flags.BoolVar(&client.Compaction, "compaction", false, "")
	flags.BoolVar(&client.Subagents, "subagents", false, "")
	if err := c.parseAll(flags, args, mapUsage); err != nil {
		return err
	}
	bad, err := terminal.Interruptible(ctx, func() (bad int, err error) {
		err = acp.Map(c.Stdin, c.Stdout, client, func(line int, cause error) {
			fmt.Fprintf(c.Stderr, "sluice map: line %d: %v\n", line, cause)
			bad++
		})
		return bad, err
	})
	if err == nil && bad > 0 {
		return exit{status: statusFailed}
	}
	return err
}
