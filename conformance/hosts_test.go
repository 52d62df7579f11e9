//go:build unix

package conformance

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"golang.org/x/tools/txtar"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/conformance/internal/tinymodel"
	"sluice/engine/event"
)

// An sdkClient is an editor built on a library that shares nothing with sluice.
type sdkClient struct {
	sdk.Client
	mu          sync.Mutex
	said, asked string
}

func (c *sdkClient) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if chunk := n.Update.AgentMessageChunk; chunk != nil {
		c.said += chunk.Content.Text.Text
	}
	return nil
}

func (c *sdkClient) RequestPermission(_ context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if content, ok := r.ToolCall.Content.Value(); ok {
		c.asked = content[0].Diff.NewText
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(r.Options[0].OptionId)}, nil
}

func TestIndependentClient(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Write("hello.txt", "hello\n"))
	m.Reply(model.Text("Writ", "ten."))
	cmd := place.Command(m.Environ())
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	client := &sdkClient{}
	conn := sdk.NewClientSideConnection(client, stdin, stdout)

	_, err = conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	must(t, err)
	session, err := conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: place.Workspace, McpServers: []sdk.McpServer{}})
	must(t, err)
	response, err := conn.Prompt(t.Context(), sdk.PromptRequest{SessionId: session.SessionId, Prompt: []sdk.ContentBlock{sdk.TextBlock("Say hello.")}})
	must(t, err)
	stdin.Close()
	await.For(t, "the agent to hang up", conn.Done())
	must(t, cmd.Wait())

	client.mu.Lock()
	defer client.mu.Unlock()
	equal(t, "stop reason", response.StopReason, sdk.StopReasonEndTurn)
	equal(t, "the words, the diff and the file", []string{client.said, client.asked, place.Read("hello.txt")}, []string{"Written.", "hello\n", "hello\n"})
}

// realProgram finds a program that the test cannot do without.
func realProgram(t *testing.T, name, install string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("SLUICE_TEST_REAL") == "1" {
		t.Fatalf("%s is not on PATH: %s", name, install)
	}
	t.Skipf("%s is not on PATH: %s", name, install)
	return ""
}

// startLlama serves the tiny model with a context of so many tokens, and returns the server's address.
func startLlama(t *testing.T, window int, flags ...string) *url.URL {
	t.Helper()
	program := realProgram(t, "llama-server", "micromamba install -c conda-forge 'llama.cpp=9222=cpu*'")
	weights, err := tinymodel.Build()
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "tiny.gguf"), weights, 0o644))
	cmd := exec.CommandContext(t.Context(), program, "-m", "tiny.gguf", "--host", "127.0.0.1", "--port", "0", "-t", "1", "-np", "1", "-c", strconv.Itoa(window))
	cmd.Args, cmd.Dir, cmd.Env = append(cmd.Args, flags...), dir, []string{"HOME=" + dir}
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it

	listening := make(chan string, 1)
	go func() {
		defer close(listening)
		announcement := regexp.MustCompile(`listening on http://(127\.0\.0\.1:\d+)`)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if found := announcement.FindStringSubmatch(lines.Text()); found != nil {
				listening <- found[1]
				break
			}
		}
		_, _ = io.Copy(io.Discard, log)
	}()
	host := await.For(t, "llama-server to listen", listening)
	if host == "" {
		t.Fatal("llama-server ended before it listened")
	}
	return &url.URL{Scheme: "http", Host: host}
}

// A wiretap is a proxy that keeps the bytes of a model's replies.
type wiretap struct {
	*httptest.Server
	replies []*bytes.Buffer // to be read after Close
}

func tapInto(t *testing.T, server *url.URL) *wiretap {
	tap, proxy := &wiretap{}, httputil.NewSingleHostReverseProxy(server)
	var mu sync.Mutex
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodPost {
			mu.Lock()
			defer mu.Unlock()
			reply := new(bytes.Buffer)
			tap.replies, r.Body = append(tap.replies, reply), struct {
				io.Reader
				io.Closer
			}{io.TeeReader(r.Body, reply), r.Body}
		}
		return nil
	}
	tap.Server = httptest.NewServer(proxy)
	t.Cleanup(tap.Close)
	return tap
}

func TestAcpxAndLlamaServer(t *testing.T) {
	t.Parallel()
	acpx := realProgram(t, "acpx", "npm install -g acpx@0.19.1")
	llama := startLlama(t, 32768)
	for _, dialect := range []string{"chat", "responses", "messages"} {
		t.Run(dialect, func(t *testing.T) {
			place, tap, agent := editor.NewPlace(t), tapInto(t, llama), editor.Binary(t)
			ctx, cancel := context.WithTimeout(t.Context(), 3*await.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, acpx, "--agent", strconv.Quote(agent), "--approve-all", "--format", "json", "exec", "CALLTOOL")
			cmd.Dir, cmd.Stderr = place.Workspace, t.Output()
			cmd.Env = append(place.Environ(), "SLUICE_BASE_URL="+tap.URL+"/v1", "SLUICE_DIALECT="+dialect, "SLUICE_MODEL=tiny")
			wire, err := cmd.Output()
			if err != nil {
				t.Fatalf("acpx: %v\n%s", err, wire)
			}
			tap.Close()
			equal(t, "hello.txt", place.Read("hello.txt"), "hello from llama.cpp\n")
			equal(t, "the number of replies", len(tap.replies), 2)

			sessions, _, err := place.Store().List("", "", 0)
			must(t, err)
			stored, err := place.Store().Read(sessions[0].ID)
			must(t, err)
			messages := editor.Payloads[event.AssistantMessage](stored.Events)
			equal(t, "the answer", messages[len(messages)-1].Text, "Hello from the tiny model.")
			equal(t, "the turn's end", editor.Payloads[event.TurnEnd](stored.Events), []event.TurnEnd{{Reason: event.EndTurn}})
			if *updateTranscripts && !t.Failed() {
				recordExchange(t, dialect, strings.NewReplacer(place.Workspace, "$WORKSPACE", sessions[0].ID, "$SESSION").Replace(string(wire)), tap.replies)
			}
		})
	}
}

// recordExchange keeps acpx's side of the wire and llama-server's bytes as a transcript.
func recordExchange(t *testing.T, dialect, wire string, replies []*bytes.Buffer) {
	var script []byte
	for line := range strings.Lines(wire) {
		asks := slices.Contains([]string{"initialize", "session/new", "session/prompt"}, gjson.Get(line, "method").Str)
		if asks || gjson.Get(line, "result.outcome").Exists() {
			script = append(script, line...)
		}
	}
	archive := &txtar.Archive{
		Comment: []byte("Recorded from acpx and from llama-server with the tiny model.\n"),
		Files:   []txtar.File{{Name: "env", Data: []byte("SLUICE_DIALECT=" + dialect + "\n")}, {Name: "editor", Data: script}},
	}
	for i, reply := range replies {
		archive.Files = append(archive.Files, txtar.File{Name: fmt.Sprint("model ", i+1), Data: reply.Bytes()})
	}
	archive.Files = append(archive.Files, txtar.File{Name: "after/hello.txt", Data: []byte("hello from llama.cpp\n")})
	played := playTranscript(t, archive, editor.Config{})
	writeTranscript(t, transcriptDir+"/llama-"+dialect+".txtar", archive, played.normalise(canonicalLines(played.said)))
}

func TestCompactionRecoversFromLlamaServersOverflow(t *testing.T) {
	t.Parallel()
	const window = 16384
	llama := startLlama(t, window)
	// The window is overstated, so only the server's error can reveal it. A token is about a byte.
	e := editor.Start(t, editor.Config{Offers: editor.Offers{Compaction: true}, Env: []string{
		"SLUICE_BASE_URL=" + llama.String() + "/v1", "SLUICE_MODEL=tiny", "SLUICE_CONTEXT_WINDOW=1000000",
	}})
	s := e.NewSession()
	for n := 0; len(s.View().Compactions) == 0; n++ {
		if n > window/2000 {
			t.Fatal("the context never overflowed")
		}
		equal(t, "the answer", s.Run(strings.Repeat("0123456789", 200)).Answer(), "Hello from the tiny model.")
	}

	failed := editor.Payloads[event.AttemptFailed](s.Events())[0]
	contains(t, "the failure", failed.Message, "exceeds the available context size")
	equal(t, "the window that it revealed", failed.Window, window)
	equal(t, "the trigger", editor.Payloads[event.CompactionBegin](s.Events())[0].Trigger, "overflow")
	equal(t, "the compaction", s.View().Compactions[0].Status, "completed")
	equal(t, "the meter's size", s.View().Usage.Size, window)
}

// alternation goes before the tiny model's template. Like Mistral's and Gemma's, it counts neither calls nor results.
const alternation = `{%- set turn = namespace(user=true) -%}
{%- for m in messages if m.role == 'user' or (m.role == 'assistant' and not m.tool_calls) -%}
  {%- if (m.role == 'user') != turn.user -%}{{- raise_exception('Conversation roles must alternate user/assistant/user/assistant/...') -}}{%- endif -%}
  {%- set turn.user = not turn.user -%}
{%- endfor -%}
`

func TestLlamaServerWithATemplateThatDemandsAlternatingRoles(t *testing.T) {
	t.Parallel()
	template, err := os.ReadFile("internal/tinymodel/chat.jinja")
	must(t, err)
	path := filepath.Join(t.TempDir(), "strict.jinja")
	must(t, os.WriteFile(path, append([]byte(alternation), template...), 0o644))
	llama := startLlama(t, 32768, "--chat-template-file", path)

	for _, dialect := range []string{"chat", "responses", "messages"} {
		t.Run(dialect, func(t *testing.T) {
			// The hook's context is a user message of its own, just before each prompt.
			e := editor.Start(t, editor.Config{Settings: "hooks: {UserPromptSubmit: [{command: echo context}]}", Asks: editor.Hold, Env: []string{
				"SLUICE_BASE_URL=" + llama.String() + "/v1", "SLUICE_MODEL=tiny", "SLUICE_DIALECT=" + dialect,
			}})
			s := e.NewSession()
			equal(t, "the first answer", s.Run("One.").Answer(), "Hello from the tiny model.")

			// After a cancel, a note and the next prompt follow a call's result.
			turn := s.Prompt("CALLTOOL")
			e.NextAsk()
			s.Cancel()
			turn.Ends("cancelled")
			equal(t, "the last answer", s.Run("Three.").Answer(), "Hello from the tiny model.")

			failed := editor.Payloads[event.AttemptFailed](s.Events())
			equal(t, "the refusals", len(failed), 1)
			contains(t, "what the user is told", failed[0].Message, "must alternate", "strictly in turn")
		})
	}
}
