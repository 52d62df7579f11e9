// Package lsp tells a session's model of the errors that its changes cause, as language
// servers find them, and offers the lsp tool. docs/language-servers.md is the manual.
//
// Each part knows only those after it:
//
//	Session   gathers a step's changes, waits a little, and reports what is new
//	Pool      shares one server among all the sessions in a folder
//	server    queues their jobs, and stops its program when it is idle
//	mirror    does a job: shows the server the files before a change, and then after
//	findings  tells the errors that were there from those that were caused
//	client    speaks LSP to a program, which runs in the sandbox
package lsp

import (
	"fmt"
	"sync"
	"time"
)

// timing says how long things are waited for.
type timing struct {
	// hold is the longest that a step waits.
	hold time.Duration
	// load, open and change are the longest that a server is left to answer: for its first files, for others, and for a change.
	load, open, change time.Duration
	// quiet is the silence that shows that a server has finished.
	quiet time.Duration
	// idle is how long a server outlives its last job.
	idle time.Duration
}

var usualTiming = timing{hold: 2 * time.Second, load: 3 * time.Minute, open: 30 * time.Second, change: 10 * time.Second, quiet: 100 * time.Millisecond, idle: 10 * time.Minute}

// A Pool holds the servers of one engine. The zero value is ready for use.
type Pool struct {
	unconfined bool // has it do as where there is no sandbox, for tests

	mu      sync.Mutex
	servers map[string]*server
}

// key is equal for launches that one server can stand for.
func (l launch) key() string { return fmt.Sprint(l.LanguageServer, l.path, l.root) }

// acquire returns the server for a launch, which lasts until each acquire has had its release.
func (p *Pool) acquire(l launch) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers == nil {
		p.servers = map[string]*server{}
	}
	s := p.servers[l.key()]
	if s == nil {
		s = newServer(l.root, usualTiming)
		p.servers[l.key()] = s
	}
	s.users++
	return s
}

func (p *Pool) release(l launch) {
	p.mu.Lock()
	s := p.servers[l.key()]
	s.users--
	last := s.users == 0
	if last {
		delete(p.servers, l.key())
	}
	p.mu.Unlock()
	if last {
		s.close()
	}
}
