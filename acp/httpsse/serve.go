// Package httpsse serves sessions over HTTP and server-sent events on loopback,
// with a page to inspect them. docs/serve.md describes the routes.
package httpsse

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"sluice/engine"
	"sluice/engine/config"
)

// Config says what to serve, and where.
type Config struct {
	Source config.Source
	// Port is on 127.0.0.1; 0 picks a free one.
	Port int
	// Cwd is the folder that the page suggests for a new session.
	Cwd string
}

// shutdownGrace is how long clients get to read their last events when the server stops.
const shutdownGrace = time.Second

type server struct {
	hub   *hub
	cwd   string
	home  string
	port  string
	token string
}

// Serve listens, gives ready the page's URL, which holds the token, and serves
// until ctx ends. It returns once every session is saved and has no process left.
func Serve(ctx context.Context, c Config, ready func(url string)) error {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(c.Port)))
	if err != nil {
		return fmt.Errorf("port %d cannot be used: %w", c.Port, err)
	}
	s := &server{hub: &hub{engine: engine.New(c.Source)}, cwd: c.Cwd, home: c.Source.Home(), token: rand.Text()}
	s.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	web := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	ready("http://" + listener.Addr().String() + "/#token=" + s.token)

	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.hub.close() // first, so that clients see their turns end
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		web.Close()
	}
	return err
}
