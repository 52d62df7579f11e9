package lsp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/engine/config"
	"sluice/engine/journal"
	"sluice/tools/process"
	"sluice/tools/sandbox"
)

// A launch says how a server's program is to run.
type launch struct {
	config.LanguageServer
	path, root string
	env        []string
	// rules confine it. If nil, the user has allowed it to run as it is.
	rules func(context.Context) (sandbox.Rules, error)
	// store holds the caches of confined servers, where no command can write. maxStorage is the setting.
	store      journal.Store
	maxStorage int64
}

// A program is a server's process, as the stream of its input and output.
type program struct {
	io.Reader
	io.Writer
	pipes   []*os.File
	sandbox sandbox.Session
	tree    *process.Tree
	running sync.WaitGroup
	exited  chan struct{}
	said    string // the telling line of its standard error, once it is closed
	closing sync.Once
}

func (l launch) start(ctx context.Context) (_ *program, err error) {
	p := &program{exited: make(chan struct{})}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	for range 3 {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		p.pipes = append(p.pipes, r, w)
	}
	cmd := exec.Command(l.path, l.Args...)
	cmd.Dir, cmd.Env = l.root, append(slices.Clone(l.env), "PWD="+l.root)
	cmd.Stdin, p.Writer, p.Reader, cmd.Stdout, cmd.Stderr = p.pipes[0], p.pipes[1], p.pipes[2], p.pipes[3], p.pipes[5]
	if err := p.start(ctx, cmd, l); err != nil {
		return nil, err
	}
	_ = errors.Join(p.pipes[0].Close(), p.pipes[3].Close(), p.pipes[5].Close()) // the child's ends
	if l.rules != nil {
		p.running.Go(l.sweepCaches)
	}
	p.running.Go(func() { p.said = complaintIn(p.pipes[4]) })
	p.running.Go(func() {
		_ = p.tree.Wait() // a failure shows as the end of its output
		p.tree.Kill()
		close(p.exited)
	})
	return p, nil
}

// start confines the program to reading, since it runs unasked and may run the project's own scripts.
func (p *program) start(ctx context.Context, cmd *exec.Cmd, l launch) (err error) {
	var rules sandbox.Rules
	if l.rules != nil {
		if rules, err = l.rules(ctx); err != nil {
			return err
		}
		env, err := l.openCache()
		if err != nil {
			return err
		}
		rules.ReadOnly, rules.Scratch, cmd.Env = true, l.cache(), append(cmd.Env, env...)
	}
	for name, value := range l.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if l.rules == nil {
		p.tree, err = process.Start(cmd)
		return err
	}
	confined, err := p.sandbox.Start(cmd, rules)
	if err == nil {
		p.tree = confined.Tree
	}
	return err
}

// Close kills the program with all that it started.
func (p *program) Close() error {
	p.closing.Do(func() {
		if p.tree != nil {
			p.tree.Kill()
			<-p.exited
			_ = p.pipes[4].SetReadDeadline(time.Now().Add(exitGrace)) // in case a stranger holds the other end
			p.running.Wait()
		}
		for _, pipe := range p.pipes {
			pipe.Close()
		}
		p.sandbox.Close()
	})
	return nil
}

// complaintIn reads a log to its end. It returns the last line that speaks of an error, or else the last of all.
func complaintIn(log io.Reader) string {
	var last, complaint string
	for in := bufio.NewReader(log); ; {
		line, _, err := in.ReadLine()
		if err != nil {
			return cmp.Or(complaint, last)
		}
		if text := strings.TrimSpace(string(line)); text != "" {
			last = text
		}
		if start := strings.ToLower(last[:min(len(last), 20)]); strings.Contains(start, "error:") || strings.HasPrefix(start, "panic") {
			complaint = last
		}
	}
}
