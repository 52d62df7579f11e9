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
	"sluice/acp/cli/internal/flags"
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
	if _, ok := errors.AsType[flags.Misuse](err); ok {
		return statusUsage
	}
	if errors.Is(err, setup.ErrCancelled) {
		return statusCancelled
	}
	return statusFailed
}

type command struct {
	Process
	source config.Source
}

func (c *command) dispatch(ctx context.Context, args []string) error {
	set := c.flags("sluice", usage)
	version, dump := set.Bool("version", false, ""), set.Bool("dump-config", false, "")
	args, err := set.Leading(args)
	switch {
	case err != nil:
		return err
	case *dump && len(args) > 0:
		return set.Misuse("--dump-config takes no command")
	case *version:
		fmt.Fprintln(c.Stdout, "sluice", config.Version)
		return nil
	case *dump:
		cwd, err := os.Getwd()
		if err != nil {
			return err
		}
		return c.source.Dump(c.Stdout, cwd)
	case len(args) == 0:
		return c.serveStdio(ctx, acp.Updates)
	}

	switch name, args := args[0], args[1:]; name {
	case "acp": // an editor logs in by appending to its command, as in `sluice acp login`
		return c.dispatch(ctx, args)
	case "engine":
		if err := c.flags("sluice engine", engineUsage).Only(args); err != nil {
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
	case "mcp":
		return setup.MCP(ctx, c.source, args, c.Stdout)
	case "doctor":
		return setup.Doctor(ctx, c.source, args, c.Stdout)
	case "sessions":
		return sessions.Run(journal.Store{Dir: c.source.SessionsDir()}, args, c.Stdout, c.Stderr)
	case "why":
		return sessions.Why(journal.Store{Dir: c.source.SessionsDir()}, args, c.Stdout, c.Stderr)
	case "serve":
		return c.serve(ctx, args)
	case "help":
		if len(args) == 0 || args[0] == "help" {
			return c.dispatch(ctx, []string{"--help"})
		}
		return c.dispatch(ctx, []string{args[0], "--help"})
	default:
		return set.Misuse("there is no command %q", name)
	}
}

// flags returns the flags of a command that reads the settings.
func (c *command) flags(name, help string) flags.Set {
	return flags.New(name, help, c.Stdout).Settings(&c.source)
}
