package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/acp/cli/internal/sessions"
	"sluice/acp/cli/internal/terminal"
	"sluice/acp/jsonrpc"
	"sluice/engine/event"
	"sluice/engine/journal"
)

const runUsage = `Usage: sluice run [flags] PROMPT

Runs one turn in this folder. The answer goes to stdout, and the work to stderr.
A last word of - stands for stdin: git diff | sluice run "Review this." -
Calls that need approval are asked about on the terminal, and denied if stdin
is not one: in a script, choose a --mode.

Flags:
  --continue      go on with this folder's latest session
  --resume ID     go on with that session; the start of its id will do
  --json          print the events instead, one a line
  --max-cost USD  stop once the turn has cost this many dollars
  --model NAME, --mode MODE, --effort LEVEL, --profile NAME, --patch FILE

Exit status: 0 finished, 1 failed, 2 wrong usage, 3 stopped at a limit,
4 refused or blocked, 130 cancelled.
`

func (c *command) run(ctx context.Context, args []string) error {
	turn := terminal.Turn{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	set := c.flags("sluice run", runUsage)
	latest, resume := set.Bool("continue", false, ""), set.String("resume", "", "")
	set.BoolVar(&turn.JSON, "json", false, "")
	words, err := set.Mixed(args)
	if err != nil {
		return err
	}
	if *latest && *resume != "" {
		return set.Misuse("give --continue or --resume, not both")
	}
	if turn.Prompt, err = c.prompt(ctx, words); err != nil {
		return err
	}
	if turn.Cwd, err = os.Getwd(); err != nil {
		return err
	}
	switch store := (journal.Store{Dir: c.source.SessionsDir()}); {
	case *latest:
		turn.SessionID, err = sessions.Latest(store, turn.Cwd)
	case *resume != "":
		turn.SessionID, err = sessions.Find(store, *resume)
	}
	if err != nil {
		return err
	}
	turn.Source = c.source
	return outcome(turn.Run(ctx))
}

// prompt joins the words, with stdin in place of a last "-".
func (c *command) prompt(ctx context.Context, words []string) (string, error) {
	prompt := strings.Join(words, " ")
	if last := len(words) - 1; last >= 0 && words[last] == "-" {
		piped, err := terminal.Interruptible(ctx, c.readStdin)
		if err != nil {
			return "", err
		}
		if prompt = piped; last > 0 {
			prompt = strings.Join(words[:last], " ") + "\n\n" + piped
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", flags.Misuse(`there is no prompt; try: sluice run "Explain this project."`)
	}
	return prompt, nil
}

func (c *command) readStdin() (string, error) {
	data, err := io.ReadAll(io.LimitReader(c.Stdin, jsonrpc.MaxLine+1))
	if len(data) > jsonrpc.MaxLine {
		err = fmt.Errorf("the prompt is longer than %d MiB", jsonrpc.MaxLine>>20)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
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
