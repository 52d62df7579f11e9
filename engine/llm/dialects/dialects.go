// Package dialects finds a dialect by its name in the settings, and lists a provider's models.
package dialects

import (
	"fmt"
	"net/http"

	"sluice/engine/llm"
	"sluice/engine/llm/chat"
	"sluice/engine/llm/internal/transport"
	"sluice/engine/llm/messages"
	"sluice/engine/llm/responses"
)

// For returns the dialect called name. The default, for an empty name, is chat.
func For(name string) (llm.Dialect, error) {
	switch name {
	case "chat", "":
		return chat.Dialect{}, nil
	case "responses":
		return responses.Dialect{}, nil
	case "messages":
		return messages.Dialect{}, nil
	}
	return nil, fmt.Errorf("there is no dialect %q: choose chat, responses or messages", name)
}

// Transport lets other requests use the proxies and certificate authorities that model requests do.
func Transport() http.RoundTripper { return transport.General() }
