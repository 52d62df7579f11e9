package editor

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/schema"
)

// Params is a JSON object.
type Params map[string]any

// A Response is a result, which Get picks from, or else an error.
type Response struct {
	gjson.Result
	// ID is JSON text.
	ID  string
	Err *Error
}

// An Error is an error response.
type Error struct {
	Code    int
	Message string
	Data    gjson.Result
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Code, e.Message) }

// A Line is a message on the wire, without its newline.
type Line struct {
	FromAgent bool
	Text      string
}

// Get picks from the line by a gjson path.
func (l Line) Get(path string) gjson.Result { return gjson.Get(l.Text, path) }

// A Pending is a request that has been sent.
type Pending struct {
	// ID is JSON text.
	ID string

	e        *Editor
	method   string
	session  *Session // the one that its params name, if any
	response *Response
}

// Wait returns the response.
func (p *Pending) Wait() Response {
	p.e.t.Helper()
	p.e.wait("the answer to "+p.method, func() bool { return p.response != nil })
	return *p.response
}

// Done reports whether the response has come.
func (p *Pending) Done() bool { return await.Get(&p.e.state, func() bool { return p.response != nil }) }

// Result returns the response, and fails the test if that is an error.
func (p *Pending) Result() Response {
	p.e.t.Helper()
	response := p.Wait()
	if response.Err != nil {
		p.e.t.Fatalf("editor: %s: %v", p.method, response.Err)
	}
	return response
}

// Error returns the response's error, and fails the test if it has none.
func (p *Pending) Error() *Error {
	p.e.t.Helper()
	response := p.Wait()
	if response.Err == nil {
		p.e.t.Fatalf("editor: %s gave %s, not an error", p.method, response.Raw)
	}
	return response.Err
}

// Ends waits for a prompt's response, and fails the test unless that has the given stop reason.
func (p *Pending) Ends(stopReason string) {
	p.e.t.Helper()
	if got := p.Result().Get("stopReason").Str; got != stopReason {
		p.e.t.Fatalf("editor: the turn ended with %q, want %q", got, stopReason)
	}
}

// Send sends a request.
func (e *Editor) Send(method string, params any) *Pending {
	var id int
	e.state.Do(func() { e.serial++; id = e.serial })
	return e.SendLine(encode(Params{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

// Call sends a request, and returns its result.
func (e *Editor) Call(method string, params any) Response {
	e.t.Helper()
	return e.Send(method, params).Result()
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.SendLine(encode(Params{"jsonrpc": "2.0", "method": method, "params": params}))
}

// SendLine sends any text and a newline. It returns nil unless that is plainly
// a request; the answer to anything else is among the [Editor.Stray] responses.
func (e *Editor) SendLine(line string) (p *Pending) {
	id, method := gjson.Get(line, "id"), gjson.Get(line, "method").Str
	if method != "" && (id.Type == gjson.Number || id.Type == gjson.String) && json.Valid([]byte(line)) {
		p = &Pending{ID: id.Raw, e: e, method: method}
	}
	e.writing.Lock()
	defer e.writing.Unlock()
	e.state.Do(func() {
		e.record(Line{Text: line})
		if p != nil {
			e.pending[p.ID] = p
			if id := gjson.Get(line, "params.sessionId"); id.Exists() {
				p.session = e.session(id.Str)
				p.session.requested(method)
			}
		}
	})
	_, _ = io.WriteString(e.stdin, line+"\n") // if the agent has gone, whoever waits on it will say so
	return p
}

// Stray waits for the next response that answers no known request. The test fails if any is left over.
func (e *Editor) Stray() (response Response) {
	e.t.Helper()
	e.wait("a response to a bad line", func() bool {
		if len(e.strays) == 0 {
			return false
		}
		response, e.strays = e.strays[0], e.strays[1:]
		return true
	})
	return response
}

// Lines returns the wire so far, in both directions.
func (e *Editor) Lines() []Line {
	return await.Get(&e.state, func() []Line { return slices.Clone(e.lines) })
}

// WaitLines waits until n lines hold the text.
func (e *Editor) WaitLines(n int, text string) {
	e.t.Helper()
	e.wait(fmt.Sprintf("%d lines with %q", n, text), func() bool {
		return len(slices.DeleteFunc(slices.Clone(e.lines), func(l Line) bool { return !strings.Contains(l.Text, text) })) >= n
	})
}

// WaitLine waits until the agent has written a line that contains text.
func (e *Editor) WaitLine(text string) {
	e.t.Helper()
	e.wait("a line with "+text, func() bool {
		return slices.ContainsFunc(e.lines, func(l Line) bool { return l.FromAgent && strings.Contains(l.Text, text) })
	})
}

func (e *Editor) record(line Line) {
	if !e.config.Unchecked {
		e.lines = append(e.lines, line)
	}
}

func (e *Editor) tail() string {
	var text strings.Builder
	lines := e.Lines()
	for _, line := range lines[max(len(lines)-20, 0):] {
		fmt.Fprintf(&text, "%s %.400s\n", map[bool]string{false: "->", true: "<-"}[line.FromAgent], line.Text)
	}
	return text.String()
}

func (e *Editor) read() {
	defer e.state.Do(func() { e.hungUp = true })
	for in := bufio.NewReader(e.stdout); ; {
		for !e.state.Until(func() bool { return !e.stalled }) {
			e.t.Log("editor: still stalled")
		}
		line, err := in.ReadString('\n')
		if err != nil {
			return // a line that was cut short was never said
		}
		e.receive(Line{FromAgent: true, Text: strings.TrimSuffix(line, "\n")})
	}
}

func (e *Editor) receive(line Line) {
	id, method := line.Get("id").Raw, line.Get("method").Str
	var asked string
	e.state.Do(func() {
		e.record(line)
		switch method {
		case "":
			asked = e.answered(id, line)
		case "session/update":
			e.update(line.Get("params"))
		case "session/event":
			e.sawEvent(line.Get("params"))
		case "session/request_permission":
			e.asked(id, line.Get("params"))
		case "elicitation/create":
			e.askedForm(id, line.Get("params"))
		case "elicitation/complete":
		case "$/cancel_request":
			e.withdrawn(line.Get("params.requestId").Raw)
		default:
			e.serveFile(id, method, line.Get("params"))
		}
	})
	if !e.config.Unchecked {
		if err := schema.Check([]byte(line.Text), asked); err != nil {
			e.t.Errorf("editor: %.500s\ndoes not fit the schema: %.1000v", line.Text, err)
		}
	}
}

// answered hands a response to its request, whose method it returns.
func (e *Editor) answered(id string, line Line) string {
	response := Response{Result: line.Get("result"), ID: id}
	if failure := line.Get("error"); failure.Exists() {
		response.Err = &Error{int(failure.Get("code").Int()), failure.Get("message").Str, failure.Get("data")}
	}
	p := e.pending[id]
	if p == nil {
		e.strays = append(e.strays, response)
		return ""
	}
	delete(e.pending, id)
	p.response = &response
	if p.method == "session/new" && response.Err == nil {
		p.session = e.session(response.Get("sessionId").Str)
	}
	if p.session != nil {
		p.session.answered(p.method, response)
	}
	return p.method
}

// respond answers the agent's request, without holding up the reader.
func (e *Editor) respond(id, key string, value any) {
	e.workers.Go(func() { e.SendLine(responseLine(id, key, value)) })
}

func responseLine(id, key string, value any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, id, key, encode(value))
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
