package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/acp/cli/internal/terminal"
	"sluice/engine/config"
	"sluice/engine/llm/dialects"
	"sluice/tools/mcp"
)

const mcpUsage = `Usage: sluice mcp login SERVER
       sluice mcp logout SERVER

Signs in to an MCP server with OAuth, or removes its tokens. SERVER is a name
in the settings for the current folder, or the URL of one that your editor adds.
Open sessions take up a sign-in at their next prompt.

Flags:
  --profile and --patch are as in sluice --help
`

// MCP signs in to a server, or out.
func MCP(ctx context.Context, src config.Source, args []string, stdout io.Writer) error {
	set := flags.New("sluice mcp", mcpUsage, stdout).Settings(&src)
	words, err := set.Mixed(args)
	if err != nil {
		return err
	}
	if len(words) != 2 || words[0] != "login" && words[0] != "logout" {
		return set.Misuse("give login or logout, and one server")
	}
	settings, err := src.Open(".").Load()
	if err != nil {
		return err
	}
	server, err := findServer(settings, words[1])
	if err != nil {
		return err
	}
	pool := newPool(src, settings)
	defer pool.Close()
	if words[0] == "logout" {
		said := "There was no sign-in to %s.\n"
		if pool.SignedIn(server.URL) {
			said = "Signed out of %s.\n"
		}
		if err := pool.Logout(ctx, server.URL); err != nil {
			return err
		}
		fmt.Fprintf(stdout, said, printable(server.Name))
		return nil
	}

	pool.Set([]mcp.Server{server})
	if err := pool.Login(ctx, server.Name, func(_ context.Context, link string) error {
		lead := "Open this in your browser to sign in:"
		if terminal.Is(stdout) && openBrowser(link, src, settings) == nil {
			lead = "Sign in with your browser. If it does not open, go to:"
		}
		_, err := fmt.Fprintf(stdout, "%s\n\n  %s\n\n", lead, printable(link))
		return err
	}); err != nil {
		return err
	}
	pool.Tools(ctx)
	if status := pool.Status()[0]; status.Detail != "" {
		return errors.New(printable(fmt.Sprintf("the sign-in is stored, but %s does not work with it: %s", server.Name, status.Detail)))
	}
	fmt.Fprintf(stdout, "Signed in to %s.\n", printable(server.Name))
	return nil
}

func findServer(settings config.Settings, wanted string) (mcp.Server, error) {
	var names []string
	for _, server := range settings.Servers {
		switch found := mcp.Server(server); {
		case found.Name != wanted && (found.URL != wanted || wanted == ""):
			names = append(names, found.Name)
		case !found.UsesOAuth():
			return found, fmt.Errorf("%s takes no sign-in, as it is a program or has credentials of its own in the settings", printable(found.Name))
		default:
			return found, nil
		}
	}
	if server := (mcp.Server{Name: "the server", Transport: "http", URL: wanted}); server.UsesOAuth() {
		return server, nil
	}
	advice := "they have " + cmp.Or(printable(strings.Join(names, ", ")), "none") + ". For one that your editor adds, give its URL"
	if settings.Untrusted != nil {
		advice += ". A project's servers count once you have trusted it"
	}
	return mcp.Server{}, errors.New("the settings have no MCP server of that name: " + advice) // not quoted: it may hold a key
}

func newPool(src config.Source, settings config.Settings) *mcp.Pool {
	return mcp.NewPool(mcp.Config{Version: config.Version, Redact: settings.Redact, Transport: dialects.Transport, TokensDir: src.TokensDir()})
}
