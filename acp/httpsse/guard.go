package httpsse

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"sluice/acp/httpsse/internal/page"
)

// guard lets in only those who were meant: whoever can use the API can run commands.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", page.Policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")

		switch origin := r.Header.Get("Origin"); {
		case !s.isOwnHost(r.Host): // as when a site points its own name at 127.0.0.1
			writeError(w, refuse(http.StatusForbidden, "foreign_host", "the Host must be 127.0.0.1:%s or localhost:%[1]s, not %.100q", s.port, r.Host))
		case origin != "" && origin != "http://"+r.Host:
			writeError(w, refuse(http.StatusForbidden, "foreign_origin", "requests from %.100q are not allowed", origin))
		case strings.HasPrefix(r.URL.Path, "/api/") && !s.hasToken(r):
			header.Set("WWW-Authenticate", "Bearer")
			writeError(w, refuse(http.StatusUnauthorized, "unauthorized", `send "Authorization: Bearer TOKEN", with the token that sluice serve printed`))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *server) isOwnHost(host string) bool {
	name, port, stated := strings.Cut(strings.ToLower(host), ":")
	if !stated {
		port = "80"
	}
	return port == s.port && (name == "127.0.0.1" || name == "localhost")
}

func (s *server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1
}
