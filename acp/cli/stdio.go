package cli

import (
	"context"
	"fmt"

	"sluice/acp"
	"sluice/acp/cli/internal/flags"
	"sluice/acp/cli/internal/terminal"
	"sluice/mapping"
)

const waiting = `sluice is waiting for an editor to speak the Agent Client Protocol on stdin.
To use it by hand, press Ctrl-C, then try: sluice demo, sluice run "PROMPT" or sluice --help
`

const engineUsage = `Usage: sluice engine [flags]

Takes the requests of ACP on stdin, as sluice does, but notifies each raw event
as session/event in place of session/update. The flags are as in sluice --help.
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
	set := flags.New("sluice map", mapUsage, c.Stdout)
	set.BoolVar(&client.Terminal, "terminal", false, "")
	set.BoolVar(&client.Notices, "notices", false, "")
	set.BoolVar(&client.Compaction, "compaction", false, "")
	set.BoolVar(&client.Subagents, "subagents", false, "")
	if err := set.Only(args); err != nil {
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
