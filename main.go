// Sluice is a coding agent that editors launch and speak to over the Agent Client Protocol.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"sluice/acp/cli"
	"sluice/tools/sandbox"
)

func main() {
	sandbox.Enter()

	// A closed stdout must end the process in good order too, or its commands would live on.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	status := cli.Main(ctx, cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	stop()
	os.Exit(status)
}
