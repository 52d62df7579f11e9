package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAServersSignInSettings(t *testing.T) {
	w := newWorld(t, "ID=mine")
	w.write(userFile, `mcp_servers: {a: {url: "http://a.test", always_load: true, oauth: {client_id: "${ID}", client_secret: hunter2, callback_port: 8080, scopes: [read, write]}}}`)
	w.write(mcpFile, `{"mcpServers": {
		"b": {"url": "http://a.test", "alwaysLoad": true, "oauth": {"clientId": "mine ", "clientSecret": "hunter2", "callbackPort": "8080", "scopes": "read write"}},
		"c": {"url": "http://a.test", "oauth": {"callbackPort": 70000}}}}`)
	shown := fmt.Sprint(w.load().Untrusted.Items)
	s := w.trust()
	for _, server := range s.Servers[:2] {
		equal(t, server.Name, fmt.Sprintln(server.AlwaysLoad, server.ClientID, server.ClientSecret, server.CallbackPort, server.Scopes), "true mine hunter2 8080 [read write]\n")
	}
	equal(t, "the port that is none", s.Servers[2].CallbackPort, 0)
	wantError(t, fmt.Errorf("%q", s.Warnings), ":3: ", "must be a port")
	equal(t, "a secret is shown", strings.Contains(shown+w.dump(), "hunter2"), false)
}
