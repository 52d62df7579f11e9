package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sluice/tools/sandbox/internal/proxy"
)

// A Session runs confined commands that share one private network. The zero
// value is ready for use, and starts nothing before its first command.
// It is safe for concurrent use.
type Session struct {
	mu       sync.Mutex
	closed   bool
	launcher *launcher
	forwards map[int]context.CancelFunc // by the port that each leads to the user's
	serving  sync.WaitGroup
	closing  context.Context
	close    context.CancelFunc
}

// Start starts cmd as [process.Start] does, but confined. Its Stdin, Stdout and
// Stderr must each be a file or nil. If confining fails, its program is not run.
func (s *Session) Start(cmd *exec.Cmd, rules Rules) (*Command, error) {
	if err := errors.Join(Available(), cmd.Err); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(); err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(s.closing)
	c := &Command{kind: s.launcher.kind, dir: cmd.Dir, rules: rules, done: make(chan struct{})}
	cmd.Env = cmd.Environ()
	if err := s.start(ctx, c, cmd); err != nil {
		end()
		return nil, err
	}
	s.serving.Go(func() {
		select {
		case <-c.Tree.Done():
		case <-ctx.Done():
		}
		end()
		c.finish()
	})
	return c, nil
}

// open makes sure of a launcher. If the last one was killed, the network begins anew.
func (s *Session) open() (err error) {
	switch {
	case s.closed:
		return errors.New("the session has ended")
	case s.closing == nil:
		s.closing, s.close = context.WithCancel(context.Background())
	}
	if s.launcher == nil || s.launcher.ended() {
		s.forward(nil)
		s.launcher, err = newLauncher(Here())
	}
	return err
}

// start gives a command what it needs until the context ends, and starts it.
func (s *Session) start(ctx context.Context, c *Command, cmd *exec.Cmd) (err error) {
	var ports []int
	switch {
	case c.rules.ReadOnly:
		if c.rules.Scratch == "" {
			if c.rules.Scratch, err = os.MkdirTemp("", "sluice-scratch-"); err != nil {
				return err
			}
			s.serving.Go(func() { <-ctx.Done(); os.RemoveAll(c.rules.Scratch) })
		}
		scratch, _ := new(resolver).resolve(c.rules.Scratch)
		c.rules.Writable, cmd.Env = []string{scratch}, append(cmd.Env, "TMPDIR="+scratch, "GIT_OPTIONAL_LOCKS=0")
	case c.kind.GuardsFiles():
		port, err := s.serveProxy(ctx, c, cmd)
		if err != nil {
			return fmt.Errorf("starting the proxy: %w", err)
		}
		if ports = append(slices.Clone(c.rules.Ports), port); c.kind == Namespaces {
			c.refusals = s.forward(c.rules.Ports)
		}
	default:
		c.rules.Hidden, c.rules.Secret, c.rules.Protected = nil, nil, nil
	}
	if c.layout, err = c.rules.layout(); err != nil {
		return err
	}
	c.Tree, err = s.launcher.start(cmd, c.layout, ports)
	return err
}

// serveProxy gives a command a proxy of its own, so that each ask and refusal is known to be that command's.
func (s *Session) serveProxy(ctx context.Context, c *Command, cmd *exec.Cmd) (port int, err error) {
	listener, err := s.launcher.listen("127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	inherited := cmd.Env
	p := &proxy.Proxy{
		Allow: c.allowHost, Local: c.rules.LocalHosts, Refused: c.refuseHost, Network: proxy.System(),
		Upstream: proxy.FromEnvironment(func(name string) string { return getenv(inherited, name) }),
	}
	s.serving.Go(func() { p.Serve(ctx, listener) })

	address, local := "http://"+listener.Addr().String(), "localhost,127.0.0.1,::1,0.0.0.0"
	for name, value := range map[string]string{
		"HTTP_PROXY": address, "HTTPS_PROXY": address, "ALL_PROXY": address, "NO_PROXY": local,
		// These outweigh a proxy in .npmrc, which could not be reached.
		"NPM_CONFIG_PROXY": address, "NPM_CONFIG_HTTPS_PROXY": address, "NPM_CONFIG_NOPROXY": local,
	} {
		cmd.Env = append(cmd.Env, name+"="+value, strings.ToLower(name)+"="+value)
	}
	cmd.Env = append(cmd.Env, "NODE_USE_ENV_PROXY=1")
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// forward leads these ports of the private network, and no others, to the user's own. It says which it could not.
func (s *Session) forward(ports []int) (failures []string) {
	for port, stop := range s.forwards {
		if !slices.Contains(ports, port) {
			stop()
			delete(s.forwards, port)
		}
	}
	for _, port := range ports {
		if s.forwards[port] != nil {
			continue
		}
		listener, err := s.launcher.listen(":" + strconv.Itoa(port))
		if err != nil {
			failures = append(failures, fmt.Sprintf("The user's port %d cannot be reached from the sandbox: %v.", port, err))
			continue
		}
		if s.forwards == nil {
			s.forwards = map[int]context.CancelFunc{}
		}
		ctx, stop := context.WithCancel(s.closing)
		s.forwards[port] = func() { stop(); listener.Close() }
		s.serving.Go(func() { proxy.Forward(ctx, listener, "localhost:"+strconv.Itoa(port)) })
	}
	return failures
}

// Close ends the private network and whatever still runs in it. No command starts after it.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.close != nil {
		s.close()
	}
	s.serving.Wait()
	if s.launcher != nil {
		s.launcher.close()
	}
}

// getenv finds the value that a child would get: of two, the later.
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
