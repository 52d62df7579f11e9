package config

import (
	"errors"
	"strings"

	"sluice/engine/config/internal/tree"
)

// key gives a setting's name as the file's format spells it.
func (d *decoder) key(own, claudes string) string {
	if d.strict() {
		return own
	}
	return claudes
}

// oauth reads how sluice is to sign in to a server.
func (d *decoder) oauth(n *tree.Node, server *Server, expand func(*tree.Node) string) {
	id, secret, port := d.key("client_id", "clientId"), d.key("client_secret", "clientSecret"), d.key("callback_port", "callbackPort")
	d.fields(n, id, secret, port, "scopes")
	server.ClientID, server.ClientSecret = strings.TrimSpace(expand(n.Get(id))), strings.TrimSpace(expand(n.Get(secret)))
	d.parse(n.Get(port), func(text string) error {
		if err := number(&server.CallbackPort, text, 1); err != nil || server.CallbackPort > 65535 {
			server.CallbackPort = 0
			return errors.New("must be a port, from 1 to 65535")
		}
		return nil
	})
	scopes := []*tree.Node{n.Get("scopes")} // one string, or a list
	if scopes[0].Kind == tree.List {
		scopes = scopes[0].Children
	}
	for _, item := range scopes {
		server.Scopes = append(server.Scopes, strings.Fields(expand(item))...)
	}
}
