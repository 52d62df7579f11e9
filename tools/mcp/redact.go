package mcp

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

const (
	// maxDetail is the most of a server's own words that goes into a message.
	maxDetail = 1 << 10
	// minSecret spares values such as "1", whose hiding would only garble the text.
	minSecret = 4
	// minSecretSegment spares the ordinary parts of a URL's path.
	minSecretSegment = 16
)

// redact hides the server's secrets, and the tokens that it was sent.
func (m *member) redact(text string) string { return m.server.redact(m.pool.tokens.Redact(text)) }

// redact hides whatever in the server's settings may be a secret. Like
// [Config.Redact], it must come before any clipping, which could leave half of one.
func (s Server) redact(text string) string {
	secrets := append(slices.Collect(maps.Values(s.Env)), s.ClientSecret)
	for _, value := range s.Headers {
		_, token, _ := strings.Cut(strings.TrimSpace(value), " ") // Bearer TOKEN
		secrets = append(secrets, value, token)
	}
	if u, err := url.Parse(s.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, u.User.Username(), password, u.RawQuery)
		for _, values := range u.Query() {
			secrets = append(secrets, values...)
		}
		for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
			if len(segment) >= minSecretSegment {
				secrets = append(secrets, segment)
			}
		}
	}
	// One secret may hold another, so the longest is tried first.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= minSecret {
			pairs = append(pairs, secret, "***")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
