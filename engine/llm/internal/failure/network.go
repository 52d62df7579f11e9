package failure

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"sluice/engine/llm"
)

const proxyAdvice = "Put the proxy's user and password in HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT."

// IsReset reports whether an HTTP/2 server ended one stream. net/http says so only in words.
func IsReset(err error) bool { return strings.Contains(err.Error(), "stream error") }

// Connection explains why a request to host got no response.
func Connection(err error, host, key string) *llm.Error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // its text has the whole URL, which may hold a secret
	}
	cause := err
	op, _ := errors.AsType[*net.OpError](err)
	if op != nil && op.Op == "dial" && op.Err != nil {
		cause = op.Err // its own text only adds the address again
	}
	message := fmt.Sprintf("Cannot reach %s: %s.", host, Quote(cause.Error(), key))
	if errors.Is(err, io.EOF) || IsReset(err) || strings.Contains(err.Error(), "GOAWAY") {
		message = host + " dropped the request without an answer."
	}
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case certificate:
		return Permanent(llm.Transport, message+" If a proxy or a private authority signs its certificate, name that authority's PEM file in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.")
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		return Permanent(llm.Transport, message+" It does not speak TLS: begin its URL with http://.")
	case strings.Contains(err.Error(), http.StatusText(http.StatusProxyAuthRequired)):
		return Permanent(llm.Transport, message+" "+proxyAdvice)
	case op != nil && op.Op == "proxyconnect":
		message += " Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY."
	case op != nil && op.Op == "dial":
		message += " Check that the server is running and that the base URL is right."
	}
	return Temporary(llm.Transport, message)
}
