package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"sluice/acp/cli/internal/demo"
	"sluice/acp/cli/internal/terminal"
	"sluice/acp/jsonrpc"
	"sluice/engine/event"
	"sluice/engine/journal"
)

const runUsage = `Usage: sluice run [flags] PROMPT

Runs one turn in this folder. The answer goes to stdout, and the work to stderr.
A PROMPT of - is read from stdin. Calls that need approval are asked about on
the terminal, and denied if there is none: in a script, choose a --mode.

Flags:
  --continue      go on with this folder's latest session
  --resume ID     go on with that session
  --json          print the events instead, one a line
  --model NAME, --mode MODE, --effort LEVEL, --profile NAME, --patch FILE

Exit status: 0 finished, 1 failed, 2 wrong usage, 3 stopped at a limit,
4 refused or blocked, 130 cancelled.
`

func (c *command) run(ctx context.Context, args []string) error {
	turn := terminal.Turn{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	flags := c.flags()
	latest := flags.Bool("continue", false, "")
	flags.StringVar(&turn.SessionID, "resume", "", "")
	flags.BoolVar(&turn.JSON, "json", false, "")
	words, err := c.parseMixed(flags, args, runUsage)
	if err != nil {
		return err
	}
	if turn.Prompt, err = c.prompt(ctx, words); err != nil {
		return err
	}
	if turn.Cwd, err = os.Getwd(); err != nil {
		return err
	}
	if *latest {
		if turn.SessionID != "" {
			return usageError("give either --continue or --resume")
		}
		page, _, err := journal.Store{Dir: c.source.SessionsDir()}.List(turn.Cwd, "", 1)
		if err != nil || len(page) == 0 {
			return errors.Join(fmt.Errorf("there is no session to continue in %s", turn.Cwd), err)
		}
		turn.SessionID = page[0].ID
	}
	turn.Source = c.source
	return outcome(turn.Run(ctx))
}

// parseMixed reads flags that stand anywhere before a "--", and returns the other words.
func (c *command) parseMixed(flags *flag.FlagSet, args []string, help string) (words []string, err error) {
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for len(args) > 0 {
		if err := c.parse(flags, args, help); err != nil {
			return nil, err
		}
		if args = flags.Args(); len(args) > 0 {
			words, args = append(words, args[0]), args[1:]
		}
	}
	return append(words, literal...), nil
}

func (c *command) prompt(ctx context.Context, words []string) (string, error) {
	prompt := strings.Join(words, " ")
	if prompt == "-" {
		var err error
		prompt, err = terminal.Interruptible(ctx, func() (string, error) {
			data, err := io.ReadAll(io.LimitReader(c.Stdin, jsonrpc.MaxLine+1))
			if len(data) > jsonrpc.MaxLine {
				err = fmt.Errorf("the prompt is longer than %d MiB", jsonrpc.MaxLine>>20)
			}
			return strings.TrimPrefix(string(data), "\ufeff"), err
		})
		if err != nil {
			return "", err
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usageError(`there is no prompt; try: sluice run "Explain this project."`)
	}
	return prompt, nil
}

// outcome turns the end of a turn into the command's exit status.
func outcome(reason event.Reason, err error) error {
	switch {
	case err != nil:
		return err
	case reason == event.MaxTokens:
		return exit{statusLimit, "the reply was cut off at the model's output limit"}
	case reason == event.MaxSteps:
		return exit{status: statusLimit}
	case reason == event.Refusal:
		return exit{statusRefused, "the model refused"}
	case reason == event.Blocked:
		return exit{status: statusRefused}
	case reason == event.Cancelled:
		return exit{statusCancelled, "cancelled"}
	}
	return nil
}

const demoUsage = `Usage: sluice demo

Replays a bundled model transcript through the real wire, engine and tools, on
a scratch project that is removed afterwards. It needs no key and no network.
`

func (c *command) demo(ctx context.Context, args []string) error {
	if err := c.parseAll(flag.NewFlagSet("demo", flag.ContinueOnError), args, demoUsage); err != nil {
		return err
	}
	return outcome(demo.Run(ctx, c.Environ, c.Stdout, c.Stderr))
}
