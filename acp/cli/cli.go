// Package cli is sluice's command line.
package cli

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"sluice/acp"
	"sluice/acp/cli/internal/sessions"
	"sluice/acp/cli/internal/setup"
	"sluice/engine/config"
	"sluice/engine/journal"
)

//go:embed usage.txt
var usage string

// A Process is what the command line is given.
type Process struct {
	// Args leaves out the program's name.
	Args, Environ  []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// The exit statuses.
const (
	statusFailed    = 1
	statusUsage     = 2
	statusLimit     = 3
	statusRefused   = 4
	statusCancelled = 130
)

// An exit is an error with a status of its own. Its message may be empty.
type exit struct {
	status  int
	message string
}

func (e exit) Error() string { return e.message }

func usageError(format string, args ...any) error {
	return exit{statusUsage, fmt.Sprintf(format, args...)}
}

// Main runs a command, and returns its exit status.
func Main(ctx context.Context, p Process) int {
	c := &command{Process: p, source: config.Source{Environ: p.Environ}}
	err := c.dispatch(ctx, p.Args)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		return statusCancelled
	}
	if err.Error() != "" {
		fmt.Fprintln(p.Stderr, "sluice:", err)
	}
	if exit, ok := errors.AsType[exit](err); ok {
		return exit.status
	}
	return statusFailed
}

type command struct {
	Process
	source config.Source
}

func (c *command) dispatch(ctx context.Context, args []string) error {
	flags := c.flags()
	version, dump := flags.Bool("version", false, ""), flags.Bool("dump-config", false, "")
	if err := c.parse(flags, args, usage); err != nil {
		return err
	}
	switch {
	case *version:
		fmt.Fprintln(c.Stdout, "sluice", config.Version)
		return nil
	case *dump:
		cwd, err := os.Getwd()
		if err != nil {
			return err
		}
		return c.source.Dump(c.Stdout, cwd)
	case flags.NArg() == 0:
		return c.serveStdio(ctx, acp.Updates)
	}

	switch name, args := flags.Arg(0), flags.Args()[1:]; name {
	case "acp": // an editor logs in by appending to its command, as in `sluice acp login`
		return c.dispatch(ctx, args)
	case "engine":
		if err := c.parseAll(c.flags(), args, usage); err != nil {
			return err
		}
		return c.serveStdio(ctx, acp.Events)
	case "map":
		return c.mapEvents(ctx, args)
	case "run":
		return c.run(ctx, args)
	case "demo":
		return c.demo(ctx, args)
	case "login":
		return setup.Login(ctx, c.source, args, c.Stdin, c.Stdout, c.Stderr)
	case "doctor":
		return setup.Doctor(ctx, c.source, args, c.Stdout, c.Stderr)
	case "sessions":
		return sessions.Run(journal.Store{Dir: c.source.SessionsDir()}, args, c.Stdout, c.Stderr)
	case "serve":
		return c.serve(ctx, args)
	case "help":
		fmt.Fprint(c.Stdout, usage)
		return nil
	default:
		return usageError("there is no command %q; see sluice --help", name)
	}
}

// flags returns the flags that choose settings, which may stand before a command or after it.
func (c *command) flags() *flag.FlagSet {
	flags, source := flag.NewFlagSet("sluice", flag.ContinueOnError), &c.source
	flags.StringVar(&source.Model, "model", source.Model, "")
	flags.StringVar(&source.Mode, "mode", source.Mode, "")
	flags.StringVar(&source.Effort, "effort", source.Effort, "")
	flags.StringVar(&source.Profile, "profile", source.Profile, "")
	flags.Func("patch", "", func(file string) error {
		source.Patches = append(source.Patches, file)
		return nil
	})
	return flags
}

// parse reads flags up to the first word that is not one.
func (c *command) parse(flags *flag.FlagSet, args []string, help string) error {
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(c.Stdout, help)
		return err
	case err != nil:
		return usageError("%v; see --help", err)
	}
	return nil
}

// parseAll is for a command that takes flags alone.
func (c *command) parseAll(flags *flag.FlagSet, args []string, help string) error {
	err := c.parse(flags, args, help)
	if err == nil && flags.NArg() > 0 {
		return usageError("unexpected %q; see --help", flags.Arg(0))
	}
	return err
}
