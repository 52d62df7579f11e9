package transport

import (
	"crypto/tls"
	"net/http"
	"sync"
)

// General has the proxies and certificate authorities of model requests, for other traffic.
// Unlike theirs it never sends a request again, since that request may have had an effect.
var General = sync.OnceValue(func() http.RoundTripper {
	roots, _ := authorities() // what could not be read is missing from the pool, and a request then says so
	return newTransport(proxyFromEnvironment(), &tls.Config{RootCAs: roots})
})
