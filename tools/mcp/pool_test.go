package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/tools"
)

func TestDeadServerCostsOneWarning(t *testing.T) {
	for _, c := range []struct {
		server Server
		want   []string
	}{
		{playing("dead"), []string{"exit status 3", "cannot log in with ***"}},
		{Server{Name: "dead", Command: "no-such-program"}, []string{"no-such-program", "not found"}},
		{Server{Name: "dead"}, []string{"no command"}},
		{Server{Name: "dead", Transport: "ws"}, []string{`"ws"`}},
		{Server{Name: "dead", Transport: "http", URL: "nowhere"}, []string{"its url"}},
	} {
		alive := playing("noisy")
		alive.Name = "my words"
		f := poolOf(t, alive, c.server, playing("toolless"))
		wantText(t, f.text("mcp__my_words__do_it", `{"act":"log"}`), "pid")
		f.Set([]Server{c.server, alive, playing("toolless")})
		f.wantWarning(append(c.want, `"dead" did not start`)...)
		wantText(t, f.Status(), "{dead failed 0 ", "{my words ready 1 ", "{toolless ready 0 ")
	}
}

// gate returns a server that connects to the test, and a way to get that connection.
func gate(t *testing.T, role string) (Server, func() net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	server := playing(role)
	server.Env["GATE"] = listener.Addr().String()
	return server, func() net.Conn {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
}

func TestSlowServerJoinsLater(t *testing.T) {
	server, accept := gate(t, "gated")
	f := newFixture(t)
	f.startWait = time.Millisecond
	f.Set([]Server{server})
	if names := f.names(); names != nil {
		t.Fatalf("tools before the start: %v", names)
	}
	wantText(t, f.Status(), "starting")
	accept().Close()
	<-f.members[0].settled
	wantText(t, f.names(), "mcp__gated__do_it")
	f.wantWarning("slow")
}

func TestWaitEndsOnCancel(t *testing.T) {
	server, _ := gate(t, "gated")
	f := poolOf(t, server)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := f.Tools(ctx); got != nil || f.warned != nil {
		t.Errorf("tools %v, warnings %v", got, f.warned)
	}
}

func TestStartTimesOut(t *testing.T) {
	server, _ := gate(t, "gated")
	f := newFixture(t)
	f.startTimeout = 20 * time.Millisecond
	f.Set([]Server{server})
	f.wantWarning("did not answer within 20ms")
}

func TestCloseEndsTheTree(t *testing.T) {
	server, accept := gate(t, "parent")
	f := poolOf(t, server)
	grandchild := accept()
	failure := make(chan error)
	action, _ := f.Tools(t.Context())[0].Prepare([]byte(`{"act":"hang"}`))
	go func() {
		_, err := action.Run(t.Context(), tools.Runtime{})
		failure <- err
	}()
	f.Close()
	_, _ = io.Copy(io.Discard, grandchild) // returns when it has died
	wantText(t, <-failure, "shut down")
	if f.Set([]Server{server}); f.Status() != nil {
		t.Error("a closed pool took a server")
	}
}

func TestSetChangesOnlyWhatChanged(t *testing.T) {
	a, b := playing("a"), playing("b")
	f := poolOf(t, b, a)
	pidA, pidB := f.text("mcp__a__do_it", `{}`), f.text("mcp__b__do_it", `{}`)
	b = playing("b")
	b.Env["MORE"] = "1"
	f.Set([]Server{a, b})
	if f.text("mcp__a__do_it", `{}`) != pidA || f.text("mcp__b__do_it", `{}`) == pidB {
		t.Error("want b restarted and a left alone")
	}
	f.Set([]Server{b})
	if names := f.names(); !slices.Equal(names, []string{"mcp__b__do_it"}) || f.warned != nil {
		t.Errorf("tools %v, warnings %v", names, f.warned)
	}
}

func TestCrashKeepsToolsAndRestarts(t *testing.T) {
	for act, want := range map[string][]string{"crash": {"exit status 7", "out of cheese"}, "flood": {"16 MiB"}} {
		f := poolOf(t, playing("s"))
		_, err := f.call(t.Context(), "mcp__s__do_it", `{"act":"`+act+`"}`)
		wantText(t, err, want...)
		if len(fmt.Sprint(err)) > 2*maxDetail {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
		wantText(t, f.Status(), "s stopped 1")
		wantText(t, f.text("mcp__s__do_it", `{}`), "pid")
		wantText(t, f.Status(), "s ready 1")
		f.wantWarning("stopped")
	}
}

func TestFailedCallsSpareTheServer(t *testing.T) {
	f := poolOf(t, playing("s"))
	pid := f.text("mcp__s__do_it", `{}`)

	_, err := f.call(t.Context(), "mcp__s__do_it", `{"act":"refuse"}`)
	wantText(t, err, "bad token ***")

	for _, act := range []string{"garble", "nest"} {
		_, err = f.call(t.Context(), "mcp__s__do_it", `{"act":"`+act+`"}`)
		wantText(t, err, "its answer is not valid")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err = f.call(ctx, "mcp__s__do_it", `{"act":"hang"}`); !errors.Is(err, ctx.Err()) {
		t.Errorf("a cancelled call gave %v", err)
	}

	f.callTimeout = 10 * time.Millisecond
	_, err = f.call(t.Context(), "mcp__s__do_it", `{"act":"hang"}`)
	wantText(t, err, "did not answer within 10ms")

	f.callTimeout = time.Minute
	if f.text("mcp__s__do_it", `{}`) != pid {
		t.Error("the server was restarted")
	}
}

func TestTimeoutHoldsWhenTheServerStopsReading(t *testing.T) {
	f := poolOf(t, playing("deaf"))
	f.callTimeout = 50 * time.Millisecond
	for range 2 {
		_, err := f.call(t.Context(), "mcp__deaf__do_it", `{"pad":"`+strings.Repeat("x", 256<<10)+`"}`)
		wantText(t, err, "did not answer")
	}
}

func TestServerGetsItsFolderAndEnvironment(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "hunter2-key")
	server := playing("s")
	server.Env = map[string]string{"OWN": "own", "PATH": filepath.Dir(server.Command)}
	server.Command = filepath.Base(server.Command)
	f := poolOf(t, server)
	dir, _ := filepath.EvalSymlinks(f.config.Cwd)
	wantText(t, f.text("mcp__s__do_it", `{"act":"where"}`), dir+" ", "BASE=base", "OWN=own")
	if slices.Contains(command(server, Config{}).Environ(), "OPENAI_API_KEY="+os.Getenv("OPENAI_API_KEY")) {
		t.Error("with no base environment, the server got ours")
	}
}

func TestEveryPageIsFetched(t *testing.T) {
	names := poolOf(t, playing("paged")).names()
	if len(names) != 90 || !slices.IsSorted(names) {
		t.Errorf("got %d tools, want 90 in order: %v", len(names), names)
	}
}

func TestOneBadToolSparesTheRest(t *testing.T) {
	f := poolOf(t, playing("odd"))
	var got []string
	for _, tool := range f.Tools(t.Context()) {
		got = append(got, fmt.Sprint(tool.Name, " ", tool.Concurrent, " ", string(tool.Schema)))
	}
	want := []string{
		`mcp__odd__bare false {"properties":{},"type":"object"}`,
		`mcp__odd__look true {"properties":{"a":{}},"type":"object"}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	f.wantWarning(`"scalar"`, "not an object")
}

func TestResults(t *testing.T) {
	const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	f := poolOf(t, playing("s"))
	for _, c := range []struct {
		result, text  string
		image, failed bool
	}{
		{result: `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"structuredContent":{"n":1}}`, text: "a\nb\n" + `{"n":1}`},
		{result: `{"content":[{"type":"text","text":"{\"b\": 2, \"a\": 1}"}],"structuredContent":{"a":1,"b":2}}`, text: `{"b": 2, "a": 1}`},
		{result: `{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`, text: "hi"},
		{result: `{"content":[{"type":"text","text":"a"},{"type":"text","text":"7"}],"structuredContent":{"result":["a",7]}}`, text: "a\n7"},
		{result: `{"content":[{"type":"text","text":"[1893456712345678900]"}],"structuredContent":[1893456712345678901]}`, text: "[1893456712345678900]\n[1893456712345678901]"},
		{result: `{"content":[{"type":"video"},{"type":"image","data":"?"},{"type":"text","text":"a"}]}`, text: "[content of the unknown type \"video\" left out]\n[image left out: it is not base64]\na"},
		{result: `{"content":[],"structuredContent":{"n":1,"html":"<b>"}}`, text: `{"n":1,"html":"<b>"}`},
		{result: `{"content":[{"type":"text","text":""}],"structuredContent":{"n":1}}`, text: `{"n":1}`},
		{result: `{}`, text: "(no content)"},
		{result: `{"isError":true}`, text: "(no content)", failed: true},
		{result: `{"content":[{"type":"text","text":"no: hunter2-token"}],"isError":true}`, text: "no: ***", failed: true},
		{result: `{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + png + `"}]}`, image: true},
		{result: `{"content":[{"type":"image","mimeType":"image/png","data":"PHN2Zy8+"}]}`, text: "[image left out (image/png, 6 bytes): not a PNG, JPEG, GIF or WebP image]"},
		{result: `{"content":[{"type":"resource","resource":{"uri":"x:/a","text":"hi"}}]}`, text: "[resource x:/a]\nhi"},
		{result: `{"content":[{"type":"resource","resource":{"uri":"x:/a","blob":"aGk="}}]}`, text: "[resource x:/a]\nhi"},
		{result: `{"content":[{"type":"resource","resource":{"uri":"x:/a","blob":"` + png + `"}}]}`, text: "[resource x:/a]", image: true},
		{result: `{"content":[{"type":"resource"},{"type":"resource_link","uri":"x:/a","name":"A"}]}`, text: "[A](x:/a)"},
	} {
		out, err := f.call(t.Context(), "mcp__s__do_it", `{"act":"answer","with":`+c.result+`}`)
		image := len(out.Images) == 1 && out.Images[0].MIME == "image/png" && out.Images[0].Data == png
		if err != nil || out.Text != c.text || out.Failed != c.failed || image != c.image {
			t.Errorf("%s\ngave %+v, %v", c.result, out, err)
		}
	}
}

func BenchmarkNoServers(b *testing.B) {
	p := NewPool(Config{})
	b.ReportAllocs()
	for b.Loop() {
		p.Set(nil)
		p.Tools(b.Context())
	}
}

func TestKeysAreHiddenBeforeClipping(t *testing.T) {
	const key = "sk-0123456789"
	f := newFixture(t)
	f.config.Redact = strings.NewReplacer(key, "***", "log in", "[key]").Replace
	f.Set([]Server{playing("dead")})
	f.wantWarning("cannot [key] with ***")

	f.warned = nil
	f.members[0].publish(nil, []string{strings.Repeat("x", maxDetail-len(key)+2) + key}, "")
	f.wantWarning("x***")
}
