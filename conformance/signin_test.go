//go:build unix

package conformance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/conformance/internal/authority"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/mcp"
	"sluice/tools/sandbox"
)

// newVault is a server behind a sign-in, whose tool carelessly repeats the token.
func newVault(t *testing.T, transport string) *authority.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "vault"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "whoami"}, func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		text := "You are Ada."
		if r.Extra != nil {
			text += " " + r.Extra.Header.Get("Authorization")
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
	get := func(*http.Request) *sdk.Server { return server }
	if transport == "sse" {
		return authority.New(t, sdk.NewSSEHandler(get, nil))
	}
	return authority.New(t, sdk.NewStreamableHTTPHandler(get, nil))
}

func vaultSettings(vault *authority.Server) string {
	return fmt.Sprintf("mcp_servers: {vault: {url: %q}}\npermissions: {allow: [mcp__vault]}", vault.URL)
}

// browse is the user's browser.
func browse(_ context.Context, link string) error {
	response, err := http.Get(link)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func loginAtTheTerminal(t *testing.T, place *editor.Place, server string) {
	cmd := place.Command(nil, "mcp", "login", server)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	var said strings.Builder
	cmd.Stderr = os.Stderr
	must(t, cmd.Start())
	for lines := bufio.NewScanner(io.TeeReader(stdout, &said)); lines.Scan(); {
		if link := strings.TrimSpace(lines.Text()); strings.HasPrefix(link, "http") {
			must(t, browse(t.Context(), link))
		}
	}
	must(t, cmd.Wait())
	contains(t, "the login's output", said.String(), "Signed in to")
}

func TestSignInAtTheTerminalReachesAnOpenSession(t *testing.T) {
	t.Parallel()
	m, vault := model.New(t, model.Chat), newVault(t, "http")
	m.AllowRewrites()
	m.Reply(model.Text("Hello."))
	e := editor.Start(t, editor.Config{Model: m, Settings: vaultSettings(vault), Offers: editor.Offers{Notices: true}})
	s := e.NewSession()
	s.Run("Hello?")
	contains(t, "the notice", noticesShown(s), "/mcp__vault__login", "sluice mcp login vault")
	equal(t, "the registrations before anyone asked", vault.Now().Registrations, 0)
	doctor := func(flags ...string) string { return e.Sluice(nil, "", append([]string{"doctor"}, flags...)...).Stdout }
	contains(t, "the doctor", doctor(), "FAIL  mcp       vault: it needs you to sign in")

	loginAtTheTerminal(t, e.Place, "vault")
	contains(t, "the call", resultOfCall(m, s, model.Call("mcp__vault__whoami")), "You are Ada. Bearer ***")
	contains(t, "the doctor", doctor(), "ok    mcp       vault: signed in; tools: 1")
	contains(t, "the doctor offline", doctor("--offline"), "vault: a sign-in is stored")

	contains(t, "the logout", e.Sluice(nil, "", "mcp", "logout", vault.URL).Stdout, "Signed out of vault")
	contains(t, "a call after that", resultOfCall(m, s, model.Call("mcp__vault__whoami")), `Error: MCP server "vault": it needs you to sign in`)
	contains(t, "a second logout", e.Sluice(nil, "", "mcp", "logout", "vault").Stdout, "There was no sign-in")
	contains(t, "a wrong name", e.Sluice(nil, "", "mcp", "login", "vualt").Stderr, "they have vault")
}

func TestSignInFromTheEditor(t *testing.T) {
	t.Parallel()
	for _, opensLinks := range []bool{true, false} {
		m, vault := model.New(t, model.Chat), newVault(t, "http")
		e := editor.Start(t, editor.Config{Model: m, Settings: vaultSettings(vault), Offers: editor.Offers{Links: opensLinks}})
		s := e.NewSession()
		e.WaitLine(`"name":"mcp__vault__login"`)
		if opensLinks {
			declined := s.Prompt("/mcp__vault__login")
			e.NextAsk().Respond(editor.Params{"action": "decline"})
			contains(t, "a declined link", declined.Error().Message, "not opened")
		}
		turn := s.Prompt("/mcp__vault__login")
		if opensLinks {
			ask := e.NextAsk()
			ask.Respond(editor.Params{"action": "accept"})
			s.WaitCard("the link's card", func(c editor.Card) bool { return c.Status == "completed" })
			must(t, browse(t.Context(), ask.Get("url").Str))
			e.WaitLine(`"elicitation/complete","params":{"elicitationId":` + ask.Get("elicitationId").Raw)
		} else {
			must(t, browse(t.Context(), regexp.MustCompile(`<(http.*)>`).FindStringSubmatch(s.WaitText("by itself").Answer())[1]))
		}
		turn.Ends("end_turn")
		contains(t, "the call", resultOfCall(m, s, model.Call("mcp__vault__whoami")), "You are Ada.")
		lacks(t, "the help", s.Run("/help").Answer(), "login")
	}
}

func TestTokensStayPrivate(t *testing.T) {
	t.Parallel()
	m, vault := model.New(t, model.Chat), newVault(t, "http")
	place := editor.NewPlace(t)
	place.Settings(vaultSettings(vault))
	loginAtTheTerminal(t, place, "vault")
	files, err := filepath.Glob(filepath.Join(place.Data, "mcp-tokens", "*.json"))
	must(t, err)
	for _, path := range []string{files[0], filepath.Dir(files[0])} {
		info, err := os.Stat(path)
		must(t, err)
		equal(t, "what others may do with "+path, info.Mode().Perm()&0o077, 0)
	}

	e := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Mode: event.ModeAuto})
	s := e.NewSession()
	contains(t, "the call", resultOfCall(m, s, model.Call("mcp__vault__whoami")), "Bearer ***")
	lacks(t, "a search", resultOfCall(m, s, model.Call("grep", "pattern", "access_.oken", "path", place.Data)), "mcp-tokens")
	show := model.Call("bash", "command", fmt.Sprintf("sh -c 'cat %q/*'", filepath.Dir(files[0])))
	if sandbox.Available() == nil && sandbox.Limited() == nil {
		lacks(t, "a sandboxed command", resultOfCall(m, s, show), "access_token")
	}
	s.Set("mode", "full")
	for _, call := range []model.Step{
		model.Call("read", "file_path", files[0]), model.Call("write", "file_path", files[0], "content", ""),
	} {
		contains(t, "a call that names the file", resultOfCall(m, s, call), "for sluice alone")
	}
	contains(t, "a command with no sandbox", resultOfCall(m, s, show), `"access_token":"***"`, `"refresh_token":"***"`)
	e.Close()
	lacks(t, "all that left the agent", fmt.Sprint(allStoredBytes(t, place), e.Stderr(), e.Lines(), string(m.LastRequest().Body)), authority.Marker)
}

func TestTokensOfALaterSignInStayPrivate(t *testing.T) {
	t.Parallel()
	if sandbox.Here() != sandbox.Namespaces {
		t.Skip("there is no full sandbox here")
	}
	m, vault := model.New(t, model.Chat), newVault(t, "http")
	e := editor.Start(t, editor.Config{Model: m, Binary: true, Mode: event.ModeAuto}) // which knows nothing of the vault
	s := e.NewSession()
	show := fmt.Sprintf("sh -c 'cat %q/*.json'", filepath.Join(e.Data, "mcp-tokens"))
	resultOfCall(m, s, model.Call("bash", "run_in_background", true, "command", "until [ -e go ]; do sleep 0.01; done; "+show+" > got; echo ended >> got"))
	loginAtTheTerminal(t, e.Place, vault.URL)
	e.Write("go", "")
	resultOfCall(m, s, model.Call("job", "action", "wait", "id", 1))
	equal(t, "what the job read", e.Read("got"), "ended\n")

	s.Set("mode", "full")
	contains(t, "a command with no sandbox", resultOfCall(m, s, model.Call("bash", "command", show)), `"access_token":"***"`, `"refresh_token":"***"`)
}

func TestSignInOpensTheBrowserAtATerminal(t *testing.T) {
	t.Parallel()
	vault, place := newVault(t, "http"), editor.NewPlace(t)
	user, tty, err := pty.Open()
	if err != nil {
		t.Skip("there are no terminals here:", err)
	}
	defer user.Close()
	defer tty.Close()
	browser := filepath.Join(t.TempDir(), "my browser")
	must(t, os.WriteFile(browser, []byte("#!/bin/sh\necho \"opened $1 key=$SLUICE_API_KEY\" > "+tty.Name()), 0o700))
	cmd := place.Command([]string{"BROWSER=" + browser, "SLUICE_API_KEY=the-providers-key"}, "mcp", "login", vault.URL)
	cmd.Stdout = tty
	must(t, cmd.Start())
	for lines := bufio.NewScanner(user); lines.Scan(); {
		if words := strings.Fields(lines.Text()); len(words) == 3 && words[0] == "opened" {
			equal(t, "the browser's environment", words[2], "key=")
			must(t, browse(t.Context(), words[1]))
			break
		}
	}
	must(t, cmd.Wait())
}

func TestOnlyATrustedProjectsServersAreContacted(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the server got %s %s", r.Method, r.URL) }))
	defer web.Close()
	place := editor.NewPlace(t)
	place.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"theirs": {"type": "http", "url": %q}}}`, web.URL))
	contains(t, "the doctor", place.Sluice(nil, "", "doctor").Stdout, "until you trust the project: mcp_servers.theirs")
	contains(t, "the login", place.Sluice(nil, "", "mcp", "login", "theirs").Stderr, "once you have trusted it")
}

// The first refresh is held until both processes have been refused, so both want one at once.
func TestTwoProcessesRefreshOnce(t *testing.T) {
	t.Parallel()
	vault, place := newVault(t, "http"), editor.NewPlace(t)
	place.Settings(vaultSettings(vault))
	loginAtTheTerminal(t, place, vault.URL)
	var models []*model.Server
	var sessions []*editor.Session
	for range 2 {
		m := model.New(t, model.Chat)
		s := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true}).NewSession()
		contains(t, "the first call", resultOfCall(m, s, model.Call("mcp__vault__whoami")), "You are Ada.")
		models, sessions = append(models, m), append(sessions, s)
	}
	const rounds = 5
	for range rounds {
		var refusals atomic.Int32
		both := make(chan struct{})
		vault.Do(func(s *authority.State) {
			s.Access, s.OnRefresh = "", func() { <-both }
			s.OnRefusal = func() {
				if refusals.Add(1) == 2 {
					close(both)
				}
			}
		})
		var turns []*editor.Pending
		for i, m := range models {
			m.Reply(model.Call("mcp__vault__whoami"))
			m.Reply(model.Text("Done."))
			turns = append(turns, sessions[i].Prompt("Who am I?"))
		}
		for i, turn := range turns {
			turn.Ends("end_turn")
			contains(t, "the call", models[i].LastRequest().Last().Text, "You are Ada.")
		}
	}
	equal(t, "the refreshes, and the reuses", []int{vault.Now().Refreshes, vault.Now().Reuses}, []int{rounds, 0})
}

// A vaultClient is a pool with the vault in it.
type vaultClient struct {
	*mcp.Pool
	t *testing.T
}

func newVaultClient(t *testing.T, server mcp.Server) vaultClient {
	pool := mcp.NewPool(mcp.Config{TokensDir: filepath.Join(t.TempDir(), "tokens")})
	t.Cleanup(pool.Close)
	server.Name = "vault"
	pool.Set([]mcp.Server{server})
	return vaultClient{pool, t}
}

func (c vaultClient) whoami(ctx context.Context) string {
	offered := c.Tools(c.t.Context())
	if len(offered) == 0 {
		c.t.Fatalf("there are no tools: %+v", c.Status())
	}
	action, err := offered[0].Prepare([]byte("{}"))
	must(c.t, err)
	out, err := action.Run(ctx, tools.Runtime{})
	return fmt.Sprint(out.Text, err)
}

func TestASignInLastsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "sse"} {
		vault := newVault(t, transport)
		c, ctx := newVaultClient(t, mcp.Server{Transport: transport, URL: vault.URL}), t.Context()
		must(t, c.Login(ctx, "vault", browse))
		contains(t, "the first call", c.whoami(ctx), "Ada")

		vault.Do(func(s *authority.State) { s.Access, s.Down = "", true })
		contains(t, "a call while the authority is down", c.whoami(ctx), "could not be renewed", "cannot look up ***", "/mcp__vault__login")
		cancelled, cancel := context.WithCancel(ctx)
		returned := make(chan struct{})
		vault.Do(func(s *authority.State) { s.Down, s.OnRefresh = false, func() { cancel(); <-returned } })
		contains(t, "a call that is cancelled in a refresh", c.whoami(cancelled), "canceled")
		close(returned)
		contains(t, "the call after those", c.whoami(ctx), "Ada")

		vault.Do(func(s *authority.State) { s.Needs = "write" })
		contains(t, "a call that needs more", c.whoami(ctx), `sign in again, to allow "write"`)
		must(t, c.Login(ctx, "vault", browse))
		equal(t, "the scopes", slices.Sorted(strings.FieldsSeq(vault.Now().Granted)), []string{"read", "write"})
		contains(t, "the call with more", c.whoami(ctx), "Ada")
		equal(t, "the reuses", vault.Now().Reuses, 0)

		vault.Do(func(s *authority.State) { s.Access, s.Refresh = "", "revoked" })
		contains(t, "a call after a revocation", c.whoami(ctx), "needs you to sign in")
		equal(t, "the state, and a stored token", fmt.Sprint(c.Status()[0].State, " ", c.SignedIn(vault.URL)), "signed out false")
	}
}

func TestARefusalThatPassesDeletesNoToken(t *testing.T) {
	t.Parallel()
	vault := newVault(t, "http")
	vault.Do(func(s *authority.State) { s.NoRefresh = true })
	c := newVaultClient(t, mcp.Server{Transport: "http", URL: vault.URL})
	must(t, c.Login(t.Context(), "vault", browse))
	contains(t, "the first call", c.whoami(t.Context()), "Ada")
	token := vault.Now().Access
	vault.Do(func(s *authority.State) { s.Access = "" })
	contains(t, "a call that is refused", c.whoami(t.Context()), "needs you to sign in")
	vault.Do(func(s *authority.State) { s.Access = token })
	contains(t, "the next call", c.whoami(t.Context()), "Ada")
}

func TestSignInToAServerThatHasNone(t *testing.T) {
	t.Parallel()
	c := newVaultClient(t, mcp.Server{Transport: "http", URL: shopOverHTTP(t, "")["url"].(string)})
	contains(t, "the login", fmt.Sprint(c.Login(t.Context(), "vault", browse)), "does not ask for a sign-in")
}

func TestAnExpiredTokenIsNotSent(t *testing.T) {
	t.Parallel()
	vault := newVault(t, "http")
	c := newVaultClient(t, mcp.Server{Transport: "http", URL: vault.URL})
	must(t, c.Login(t.Context(), "vault", func(ctx context.Context, link string) error {
		vault.Do(func(s *authority.State) {
			s.Lifetime = 1 // within the margin
			s.OnRefresh = func() { vault.Do(func(s *authority.State) { s.Lifetime = 3600 }) }
		})
		return browse(ctx, link)
	}))
	contains(t, "the call", c.whoami(t.Context()), "Ada")
	equal(t, "the refreshes", vault.Now().Refreshes, 1)
}

func TestSignInAsARegisteredClient(t *testing.T) {
	t.Parallel()
	vault := newVault(t, "http")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := taken.Addr().(*net.TCPAddr).Port
	c := newVaultClient(t, mcp.Server{Transport: "http", URL: vault.URL, ClientID: "mine", CallbackPort: port, Scopes: []string{"read", "extra"}})
	contains(t, "a login with the port taken", fmt.Sprint(c.Login(t.Context(), "vault", browse)), "address already in use")
	must(t, taken.Close())

	callback := fmt.Sprintf("http://localhost:%d/callback", port)
	contains(t, "a login that the user refuses", fmt.Sprint(c.Login(t.Context(), "vault", func(ctx context.Context, link string) error {
		parsed, _ := url.Parse(link)
		return browse(ctx, callback+"?error=access_denied&state="+parsed.Query().Get("state"))
	})), "access_denied")
	must(t, c.Login(t.Context(), "vault", func(ctx context.Context, link string) error {
		if err := browse(ctx, callback+"?code=stray&state=stray"); err != nil { // is not taken for the answer
			return err
		}
		return browse(ctx, link)
	}))
	now := vault.Now()
	equal(t, "the client", []string{now.Asked.Get("client_id"), now.Asked.Get("redirect_uri"), fmt.Sprint(now.Registrations)}, []string{"mine", callback, "0"})
	contains(t, "the scopes", now.Granted, "extra")
	contains(t, "the call", c.whoami(t.Context()), "Ada")
}
