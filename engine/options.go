package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// Options say where a session works, and for whom. The zero value works in
// the process's own folder, with the model in the settings and the built-in tools.
type Options struct {
	// Cwd and Directories are the workspace's roots, as absolute paths.
	Cwd         string
	Directories []string
	// Servers are MCP servers beyond those in the settings.
	Servers []config.Server
	// Instructions are the host's own addition to the system prompt.
	Instructions string
	// Tools are the host's own. One with a built-in tool's name takes its place.
	Tools []tools.Tool
	// Dialect, if set, is sent every request, and then no provider need be set up.
	Dialect llm.Dialect
	// Editor, if set, gives the session with that id the user's open buffers.
	Editor func(sessionID string) tools.Editor
	// Subscriber is given the events. Without one there is nobody to ask, so each ask is refused.
	Subscriber Subscriber
	// Unattended says that no person will answer, so a tool's own question fails at once. Having no Subscriber implies it.
	Unattended bool
	// Forms is [Session.OfferForms] from the start, which is when MCP servers learn whether they may ask questions.
	Forms bool
	// Links says that the host can open the URL of an ask.
	Links bool
}

// A Subscriber is given a session's events, in order, from the moment that it opens.
type Subscriber interface {
	// Push must neither block nor call the session, but for [Session.Answer] and [Session.Submit].
	Push(event.Event)
	// Wait blocks while the subscriber is too far behind. The model's stream
	// and commands' output wait on it; a cancel does not.
	Wait(context.Context)
}

// A SubscriberFunc is a [Subscriber] that never falls behind.
type SubscriberFunc func(event.Event)

// Push implements [Subscriber].
func (f SubscriberFunc) Push(e event.Event) { f(e) }

// Wait implements [Subscriber].
func (SubscriberFunc) Wait(context.Context) {}

// check returns the options with their working folder clean, or what is wrong with them.
func (o Options) check() (_ Options, err error) {
	if o.Cwd == "" {
		if o.Cwd, err = os.Getwd(); err != nil {
			return o, err
		}
	}
	for _, dir := range append([]string{o.Cwd}, o.Directories...) {
		if !filepath.IsAbs(dir) {
			return o, fmt.Errorf("%w: the folder %q is not an absolute path", ErrInvalid, dir)
		}
	}
	o.Cwd = filepath.Clean(o.Cwd)
	if info, err := os.Stat(o.Cwd); err != nil || !info.IsDir() {
		return o, fmt.Errorf("%w: there is no folder %s", ErrInvalid, o.Cwd)
	}
	for _, tool := range o.Tools {
		if tool.Name == "" || len(tool.Schema) == 0 || tool.Prepare == nil {
			return o, fmt.Errorf("%w: the tool %q lacks a Name, a Schema or a Prepare", ErrInvalid, tool.Name)
		}
	}
	return o, nil
}
