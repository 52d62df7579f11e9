// Package signin gets, keeps and renews the OAuth tokens of MCP servers.
//
// Several processes share the tokens. Many servers take a refresh token only once, and revoke
// everything if it comes again, so a refresh is made under a lock on the file, after reading it anew.
package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// requestTimeout bounds each request to an authorization server, and so how long the lock is held.
	requestTimeout = 30 * time.Second
	// minSecret spares values whose hiding would only garble a text.
	minSecret = 8
)

// A Store is a private folder with a file for each server.
type Store struct {
	Dir string
	// Transport carries the requests to authorization servers.
	Transport func() http.RoundTripper

	refreshing sync.RWMutex // each refresh holds it for reading

	mu      sync.RWMutex
	secrets []string // all that it has read or written

	scanned atomic.Int64 // the folder's time of change when all of it was last read
}

// A record is what is kept for one server.
type record struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Resource     string           `json:"resource"`
	// Scopes are those to ask for at the next sign-in: the last ones, and any that the server has missed since.
	Scopes []string      `json:"scopes,omitempty"`
	Token  *oauth2.Token `json:"token,omitempty"`
}

func (r record) access() string {
	if r.Token == nil {
		return ""
	}
	return r.Token.AccessToken
}

// usable returns the access token, unless it has expired or is the one that was refused.
func (r record) usable(refused string) string {
	if !r.Token.Valid() || r.access() == refused {
		return ""
	}
	return r.access()
}

func (r record) needsRefresh(refused string) bool {
	return r.usable(refused) == "" && r.Token != nil && r.Token.RefreshToken != ""
}

// Stored returns the access token on file for a server, whether or not it is still good.
func (s *Store) Stored(server string) string { return s.read(server).access() }

// Token returns an access token for a server, or "" if the user must sign in. Refused is one that the server has just turned down.
// A refresh goes on after the context has ended, since the old token is spent once it is sent.
func (s *Store) Token(ctx context.Context, server, refused string) (string, error) {
	if r := s.read(server); !r.needsRefresh(refused) {
		return r.usable(refused), nil
	}
	var token string
	done := make(chan error, 1)
	s.refreshing.RLock()
	go func() {
		defer s.refreshing.RUnlock()
		done <- s.update(ctx, server, func(r *record) (err error) {
			if token = r.usable(refused); r.needsRefresh(refused) {
				err = s.refresh(context.WithoutCancel(ctx), server, r)
				token = r.access()
			}
			return err
		})
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Wait returns once no refresh is under way.
func (s *Store) Wait() {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
}

// refresh replaces a record's token. It drops the token only if that can never work again.
func (s *Store) refresh(ctx context.Context, server string, r *record) error {
	if err := s.write(server, *r); err != nil { // to be sure that the new token has somewhere to go
		return err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, s.client())
	// This package's requests can name the resource, as MCP asks, and oauth2.Config's refresh cannot.
	token, err := (&clientcredentials.Config{
		ClientID: r.ClientID, ClientSecret: r.ClientSecret, TokenURL: r.TokenURL, AuthStyle: r.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.Token.RefreshToken}, "resource": {r.Resource}},
	}).Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, refusal.ErrorCode) {
		token, err = nil, nil
	}
	if err == nil {
		r.Token = token
	}
	return err
}

// Want notes scopes that a server has asked for, for the next sign-in.
func (s *Store) Want(ctx context.Context, server string, scopes []string) error {
	return s.update(ctx, server, func(r *record) error {
		r.Scopes = union(r.Scopes, scopes)
		return nil
	})
}

// Forget removes a server's tokens, and what was registered for them.
func (s *Store) Forget(ctx context.Context, server string) error {
	return s.update(ctx, server, func(r *record) error {
		*r = record{}
		return nil
	})
}

// Redact hides the tokens that are on file, whoever stored them, and those that it has seen there before.
func (s *Store) Redact(text string) string {
	s.scan()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

// scan reads every record, unless the folder is as it was.
func (s *Store) scan() {
	folder, err := os.Stat(s.Dir)
	if err != nil || folder.ModTime().UnixNano() == s.scanned.Load() {
		return
	}
	// File times are coarse, so one that is recent may yet stand for a further change.
	if time.Since(folder.ModTime()).Abs() > 2*time.Second {
		defer s.scanned.Store(folder.ModTime().UnixNano())
	}
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		s.readFile(filepath.Join(s.Dir, entry.Name()))
	}
}

func (s *Store) remember(r record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range []string{r.access(), cmp.Or(r.Token, &oauth2.Token{}).RefreshToken, r.ClientSecret} {
		if len(secret) >= minSecret && !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, secret)
		}
	}
}

func (s *Store) client() *http.Client {
	return &http.Client{Transport: s.Transport(), Timeout: requestTimeout}
}

// path is by the server's URL, so that a token goes only where it was issued for, whatever a project calls its servers.
func (s *Store) path(server string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(server))))
}

// read needs no lock, as a file is replaced whole.
func (s *Store) read(server string) record {
	if s.Dir == "" {
		return record{}
	}
	return s.readFile(s.path(server))
}

// readFile takes a file that is missing or damaged for an empty one.
func (s *Store) readFile(path string) (r record) {
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &r) != nil {
		return record{}
	}
	s.remember(r)
	return r
}

// update changes a record while no other goroutine or process can.
func (s *Store) update(ctx context.Context, server string, change func(*record) error) error {
	if s.Dir == "" {
		return errors.New("there is no home folder to keep tokens in; set HOME or SLUICE_HOME")
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path(server) + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	r := s.read(server)
	if err := change(&r); err != nil {
		return err
	}
	return s.write(server, r)
}

// write is called with the lock held.
func (s *Store) write(server string, r record) error {
	s.remember(r)
	path := s.path(server)
	if r.ClientID == "" && r.Scopes == nil {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(json.NewEncoder(draft).Encode(r), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
