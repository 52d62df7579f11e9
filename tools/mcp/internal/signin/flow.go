package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// patience is how long the user has in the browser.
const patience = 10 * time.Minute

// A Client is how sluice is known to an authorization server. With no ID, it registers itself.
type Client struct {
	ID, Secret string
	// Port is where the browser comes back to, or 0 for any.
	Port   int
	Scopes []string
}

// An Opener shows the user the page at which to sign in. It may return at once, or wait until
// the context ends. An error before then ends the sign-in.
type Opener = func(ctx context.Context, link string) error

// Login runs the authorization code flow and stores its tokens. Challenge is the header of the server's refusal.
func (s *Store) Login(ctx context.Context, server string, challenge http.Header, client Client, open Opener) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the browser did not come back within %v", patience))
	defer cancel()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", client.Port))
	if err != nil {
		return fmt.Errorf("there is nowhere for the browser to come back to: %w", err)
	}
	defer listener.Close()

	var resource string
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + listener.Addr().String() + "/callback", Client: s.client(), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(discovered []string) []string {
			if client.Scopes != nil {
				return client.Scopes
			}
			return union(discovered, s.read(server).Scopes)
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			link, err := url.Parse(args.URL)
			if err != nil || link.Scheme != "https" && link.Scheme != "http" || strings.ContainsAny(args.URL, " <>`\"") {
				return nil, errors.New("its sign-in page has no ordinary web address")
			}
			resource = link.Query().Get("resource")
			return awaitBrowser(ctx, listener, link, open)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			if c.ClientSecret == "" && c.Endpoint.AuthStyle == oauth2.AuthStyleAutoDetect { // detecting would send a refresh token twice
				c.Endpoint.AuthStyle = oauth2.AuthStyleInParams
			}
			return oauth2.StaticTokenSource(token), s.update(ctx, server, func(r *record) error {
				*r = record{c.ClientID, c.ClientSecret, c.Endpoint.TokenURL, c.Endpoint.AuthStyle, resource, c.Scopes, token}
				return nil
			})
		},
	}
	client.identify(config)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	refused, err := http.NewRequestWithContext(ctx, http.MethodPost, server, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, refused, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody})
}

func (c Client) identify(config *auth.AuthorizationCodeHandlerConfig) {
	if c.Port != 0 { // the form in which other agents have the user register it
		config.RedirectURL = fmt.Sprintf("http://localhost:%d/callback", c.Port)
	}
	if c.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "sluice", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: c.ID}); c.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.Secret}
	}
}

// awaitBrowser has the link opened, and returns what the browser brings back.
func awaitBrowser(ctx context.Context, listener net.Listener, link *url.URL, open Opener) (*auth.AuthorizationResult, error) {
	back := make(chan url.Values, 1)
	web := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != link.Query().Get("state") { // any page or program can reach the port
			http.NotFound(w, r)
			return
		}
		const page = "sluice has the answer. You can close this page and go back to it.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush() // the server is about to close
		select {
		case back <- query:
		default:
		}
	})}

	var workers sync.WaitGroup
	defer workers.Wait()
	defer web.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	workers.Go(func() { stop(web.Serve(listener)) })
	workers.Go(func() {
		if err := open(ctx, link.String()); err != nil {
			stop(err)
		}
	})
	select {
	case query := <-back:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("it was refused: %.200q", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
