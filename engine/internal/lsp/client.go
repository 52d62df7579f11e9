package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"sluice/engine/config"
)

const (
	// startTime is how long a server has to answer its first request.
	startTime = time.Minute
	// exitGrace is how long it has to end by itself.
	exitGrace = 200 * time.Millisecond
	// retryPause comes before a request is made again.
	retryPause = 100 * time.Millisecond
)

// The codes by which a server says that a request came at a bad time.
const (
	codeContentModified = -32801
	codeServerCancelled = -32802
)

// tsserverRequest is a command of typescript-language-server's. That server publishes nothing for
// a file that stays clean, and a part of its list before the whole, so it is asked this way instead.
const tsserverRequest = "typescript.tsserverRequest"

// capabilities claims to watch files, so that servers listen for changes rather than look for them.
const capabilities = `{
	"textDocument": {"synchronization": {"didSave": true}, "publishDiagnostics": {"versionSupport": true}, "diagnostic": {},
		"definition": {}, "references": {}, "rename": {}},
	"workspace": {"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": {"dynamicRegistration": true},
		"workspaceEdit": {"documentChanges": true}}
}`

// A client speaks to one run of a server's program.
type client struct {
	launch
	program   *program
	conn      *jsonrpc2.Conn
	published func(p publication, isAnswer bool)
	unwatch   func() bool
	// pulls says that the server is asked for its findings, and viaTSServer that what it publishes does not count.
	pulls, viaTSServer atomic.Bool
}

// dial starts a server, which is killed when the context ends.
func dial(ctx context.Context, l launch, published func(publication, bool)) (*client, error) {
	p, err := l.start(ctx)
	if err != nil {
		return nil, err
	}
	c := &client{launch: l, program: p, published: published}
	c.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(p, jsonrpc2.VSCodeObjectCodec{}), c,
		jsonrpc2.SetLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)))
	c.unwatch = context.AfterFunc(ctx, func() { c.conn.Close() })
	if err := c.initialize(ctx); err != nil {
		return nil, c.fail(err)
	}
	return c, nil
}

func (c *client) initialize(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	var result struct {
		Capabilities struct {
			DiagnosticProvider     any
			ExecuteCommandProvider struct{ Commands []string }
		}
	}
	err := c.conn.Call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "sluice"}, "rootUri": uriOf(c.root), "workspaceFolders": c.folders(),
		"capabilities": json.RawMessage(capabilities), "initializationOptions": json.RawMessage(cmp.Or(c.InitializationOptions, "{}")),
	}, &result)
	if err != nil {
		return err
	}
	offers := result.Capabilities
	c.viaTSServer.Store(slices.Contains(offers.ExecuteCommandProvider.Commands, tsserverRequest))
	c.pulls.Store(c.viaTSServer.Load() || offers.DiagnosticProvider != nil && offers.DiagnosticProvider != false)
	c.notify("initialized", object{})
	c.notify("workspace/didChangeConfiguration", object{"settings": json.RawMessage(cmp.Or(c.Settings, "{}"))})
	return nil
}

func (c *client) folders() []object {
	return []object{{"uri": uriOf(c.root), "name": filepath.Base(c.root)}}
}

// Handle takes the server's own messages, in order.
func (c *client) Handle(ctx context.Context, conn *jsonrpc2.Conn, message *jsonrpc2.Request) {
	var params []byte
	if message.Params != nil {
		params = *message.Params
	}
	var p publication
	if message.Method == "textDocument/publishDiagnostics" && !c.viaTSServer.Load() && json.Unmarshal(params, &p) == nil {
		c.published(p, !c.pulls.Load())
	}
	// A server that is busy writing may not be reading, so a reply must not hold up this reader. It ends with the connection.
	if !message.Notif {
		go func() { _ = conn.Reply(ctx, message.ID, c.answer(message.Method, params)) }()
	}
}

func (c *client) answer(method string, params []byte) any {
	switch method {
	case "workspace/workspaceFolders":
		return c.folders()
	case "workspace/applyEdit":
		return object{"applied": false}
	case "workspace/configuration":
		var asked struct{ Items []struct{ Section string } }
		_ = json.Unmarshal(params, &asked) // then nothing was asked
		values := []json.RawMessage{}
		for _, item := range asked.Items {
			values = append(values, json.RawMessage(cmp.Or(gjson.Get(c.Settings, cmp.Or(item.Section, "@this")).Raw, "{}")))
		}
		return values
	}
	return nil
}

// notify returns no error: one means that the connection is lost, which whoever waits for an answer finds.
func (c *client) notify(method string, params any) {
	_ = c.conn.Notify(context.Background(), method, params)
}

// call makes a request, and makes it again for as long as the server says that it is catching up.
func (c *client) call(ctx context.Context, method string, params, result any) error {
	for {
		err := c.conn.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		if !refused {
			return err
		}
		if refusal.Code != codeContentModified && refusal.Code != codeServerCancelled {
			return errors.New(refusal.Message)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ping returns when the server has answered a question about a file, and so has loaded it.
func (c *client) ping(ctx context.Context, path string, longest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	_ = c.call(ctx, "textDocument/hover", object{"textDocument": document{uriOf(path)}, "position": position{}}, nil) // a refusal will do
}

// pull asks for an open file's diagnostics.
func (c *client) pull(ctx context.Context, path string) (found []diagnostic, err error) {
	if !c.viaTSServer.Load() {
		var report struct{ Items []diagnostic }
		err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": document{uriOf(path)}}, &report)
		return report.Items, err
	}
	for _, kind := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		err := c.call(ctx, "workspace/executeCommand", object{"command": tsserverRequest, "arguments": []any{kind, object{"file": uriOf(path)}}}, &response)
		if err != nil || !response.Success {
			return nil, cmp.Or(err, errors.New("tsserver gave no answer"))
		}
		for _, d := range response.Body {
			if d.Category == "error" {
				found = append(found, diagnostic{Range: span{Start: position{Line: d.Start.Line - 1}}, Message: d.Text})
			}
		}
	}
	return found, nil
}

// isKnown reports whether the program is one of those that need no setting, each of which answers for a file that is opened.
func (c *client) isKnown() bool {
	return slices.ContainsFunc(config.LanguageServers{}.All(), func(known config.LanguageServer) bool { return known.Command == filepath.Base(c.Command) })
}

// lost reports whether the program has ended, or has sent what is not LSP.
func (c *client) lost() bool {
	select {
	case <-c.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

// stop asks the server to end, and sees to it that it does.
func (c *client) stop() {
	defer time.AfterFunc(exitGrace, func() { c.conn.Close() }).Stop()
	if c.conn.Call(context.Background(), "shutdown", nil, nil) == nil {
		c.notify("exit", nil)
		<-c.conn.DisconnectNotify()
	}
	c.unwatch()
	c.conn.Close()
	c.program.Close()
}

// fail stops the server, and returns why it failed: in its own words, if it left any.
func (c *client) fail(err error) error {
	lost := c.lost()
	c.stop()
	switch refusal, refused := errors.AsType[*jsonrpc2.Error](err); {
	case refused:
		return errors.New(refusal.Message)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("it did not answer in time")
	case c.program.said != "":
		return fmt.Errorf("it ended, saying: %s", c.program.said)
	case lost:
		return errors.New("it ended, or sent something other than LSP")
	}
	return err
}
