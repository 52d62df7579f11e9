package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"sluice/tools/process"
)

// keyCommandTime leaves room for a password manager to ask the user.
const keyCommandTime = 2 * time.Minute

// keyCommands holds a *keyCommand for each script, and printedKeys every key that
// one has printed. They belong to the process, since settings are read anew for each step.
var keyCommands, printedKeys sync.Map

// A keyCommand is an [llm.KeySource] that keeps what a script printed until a server refuses it.
type keyCommand struct {
	script, dir string
	env         func() []string
	key         chan string // holds the key or "", except while one caller has taken it
}

func keyCommandFor(script, dir string, env func() []string) *keyCommand {
	c := &keyCommand{script: script, dir: dir, env: env, key: make(chan string, 1)}
	c.key <- ""
	known, _ := keyCommands.LoadOrStore([2]string{dir, script}, c)
	return known.(*keyCommand)
}

func (c *keyCommand) Key(ctx context.Context) (key string, fresh bool, err error) {
	select {
	case key = <-c.key:
	case <-ctx.Done():
		return "", false, ctx.Err()
	}
	defer func() { c.key <- key }()
	if key != "" {
		return key, false, nil
	}
	if key, err = c.run(ctx); err != nil {
		return "", false, fmt.Errorf("the provider's key_command %w; try it in a terminal", err)
	}
	printedKeys.Store(key, true)
	return key, true, nil
}

func (c *keyCommand) Expire(refused string) {
	select {
	case key := <-c.key:
		if key == refused {
			key = ""
		}
		c.key <- key
	default: // another caller has it, and will be refused too unless it is making a new one
	}
}

// run quotes nothing that the script prints, since any of it may be secret.
func (c *keyCommand) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTime)
	defer cancel()
	cmd, err := process.Shell(c.script)
	if err != nil {
		return "", fmt.Errorf("cannot start: %w", err)
	}
	var out keyOutput
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = c.dir, c.env(), &out, time.Second
	tree, err := process.Start(cmd)
	if err != nil {
		return "", fmt.Errorf("cannot start: %w", err)
	}
	defer context.AfterFunc(ctx, tree.Kill)()
	if err := tree.Wait(); err != nil && !cmd.ProcessState.Success() {
		return "", fmt.Errorf("failed: %w", cmp.Or(ctx.Err(), err))
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(out), "\uFEFF"))
	if key == "" || len(out) > maxKeyOutput || !isKey(key) {
		return "", errors.New("must print a key, on one line, and nothing else")
	}
	return key, nil
}

const maxKeyOutput = 64 << 10

// A keyOutput stops growing once it is too long to be a key.
type keyOutput []byte

func (o *keyOutput) Write(p []byte) (int, error) {
	if len(*o) <= maxKeyOutput {
		*o = append(*o, p...)
	}
	return len(p), nil
}
