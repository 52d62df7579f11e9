package dialects

import (
	"net/http"

	"sluice/engine/llm/internal/transport"
)

// Transport lets other requests use the proxies and certificate authorities that model requests do.
func Transport() http.RoundTripper { return transport.General() }
