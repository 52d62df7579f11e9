package jsonrpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

// calling makes a call, and gives the test the peer's input and the call's outcome.
func calling(ctx context.Context, t *testing.T, out io.Writer) (io.WriteCloser, <-chan error) {
	in, peer := io.Pipe()
	conn, outcome := New(in, out), make(chan error, 1)
	t.Cleanup(func() {
		peer.Close()
		conn.Close()
	})
	go func() { outcome <- conn.Call(ctx, "ask", nil, new(string)) }()
	synctest.Wait()
	return peer, outcome
}

func TestCallEndsWithItsOwnAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		`{"jsonrpc":"2.0","id":1,"result":"yes"}`:                    "<nil>",
		`{"jsonrpc":"2.0","id":1,"result":7}`:                        "the answer to ask",
		`{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}`: "no",
		`{"id":1,"result":"yes"}`:                                    `"jsonrpc":"2.0"`,
		`{"jsonrpc":"2.0","id":2,"result":"yes"}`:                    ErrHungUp.Error(),
	} {
		synctest.Test(t, func(t *testing.T) {
			peer, outcome := calling(t.Context(), t, io.Discard)
			fmt.Fprintln(peer, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"about something else"}}`)
			fmt.Fprintln(peer, answer)
			synctest.Wait()
			peer.Close()
			if got := fmt.Sprint(<-outcome); !strings.Contains(got, want) {
				t.Errorf("%s gave %s, want %s", answer, got, want)
			}
		})
	}
}

func TestCallIsCancelledWhileThePeerDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, out := io.Pipe()
		defer unread.Close()
		ctx, cancel := context.WithCancel(t.Context())
		_, outcome := calling(ctx, t, out)
		cancel()
		if err := <-outcome; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestRequestsKeepTheirOrder(t *testing.T) {
	var input strings.Builder
	const count = 3 * backlog
	for i := range count {
		fmt.Fprintf(&input, `{"jsonrpc":"2.0","id":%d,"method":"m"}`+"\n", i)
	}
	lines := exchange(input.String())
	for i := range count {
		if want := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":"m"}`+"\n", i); lines[i] != want {
			t.Fatalf("line %d is %s", i, lines[i])
		}
	}
}

func TestAnIDComesBackAsItWasSent(t *testing.T) {
	for _, id := range []string{"0", "-1", "-9223372036854775808", "9007199254740993", `""`, `"7"`, `"<é>"`} {
		for _, rest := range []string{"", `,"result":null`, `,"params":"` + strings.Repeat("x", longLine) + `"`} {
			got := exchange(`{"jsonrpc":"2.0","id":` + id + `,"method":"m"` + rest + `}`)
			if want := `{"jsonrpc":"2.0","id":` + id + `,"result":"m"}` + "\n"; len(got) != 1 || got[0] != want {
				t.Errorf("with %.20s: got %q, want %q", rest, got, want)
			}
		}
	}
}

// jsonrpc2 sorts the keys of the params that it decodes, which shows the way that they took.
func TestOnlyUpdatesAndLargeParamsGoRoundTheLibrary(t *testing.T) {
	const sent, sorted = `{"b":9007199254740993,"a":1}`, `{"a":1,"b":9007199254740993}`
	line := func(method, rest string) string { return `{"jsonrpc":"2.0","method":"` + method + `"` + rest + "}\n" }
	conn := New(strings.NewReader(
		line("m", `,"params":`+sent)+line("m", strings.Repeat(" ", longLine)+`,"params":`+sent)+
			line("session/event", `,"params":`+sent)+line("m", "")+line("session/update", "")), io.Discard)
	defer conn.Close()
	for i, want := range []string{sorted, sent, sent, "null", "null"} {
		if got := <-conn.Requests(); string(got.Params) != want || got.ID != "" {
			t.Errorf("line %d has the id %q and the params %s, want %s", i+1, got.ID, got.Params, want)
		}
	}
}
