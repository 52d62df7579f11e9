// Package transport sends one HTTP request to a provider and watches over its response.
//
// openai-go frames the stream, but its client is not used here. It would only
// join the URL, and linking it more than doubles the binary and slows every start.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

// maxErrorBody is how much of an error response is read.
const maxErrorBody = 256 << 10

// A Header gives a dialect's headers, the key among them.
type Header func(llm.Endpoint) http.Header

// Send posts payload to path, under the base URL, or gets path if payload is nil.
// Its errors, and those of the body, are an [*llm.Error] or the context's.
func Send(ctx context.Context, e llm.Endpoint, path string, header Header, payload []byte) (*Body, error) {
	if e.KeySource == nil {
		return send(ctx, e, path, header, payload)
	}
	key, fresh, err := e.KeySource.Key(ctx)
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), failure.Permanent(llm.Authentication, err.Error()))
	}
	e.Key = key
	body, err := send(ctx, e, path, header, payload)
	// A key that may not list the models may still be good for a reply.
	if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Code == llm.Authentication && payload != nil {
		e.KeySource.Expire(key)
		const advice = "Check that the key which key_command prints is right, and may use this model."
		if !fresh {
			refusal.Message, refusal.Retryable = "The provider no longer takes the key from key_command.", true
		} else if strings.Contains(refusal.Advice, "sluice login") { // which would put a stored key in the command's place
			refusal.Message, refusal.Advice = strings.TrimSuffix(refusal.Message, refusal.Advice)+advice, advice
		}
	}
	return body, err
}

func send(ctx context.Context, e llm.Endpoint, path string, header Header, payload []byte) (*Body, error) {
	base, err := check(e)
	if err != nil {
		return nil, err
	}
	body := newBody(ctx, e, base.Host)
	req, err := http.NewRequestWithContext(body.request, http.MethodGet, resolve(base, path), bytes.NewReader(payload))
	if err == nil {
		req.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {cmp.Or(e.UserAgent, "sluice")}}
		if payload != nil {
			req.Method = http.MethodPost
			req.Header.Set("Accept", "text/event-stream, application/json")
			req.Header.Set("Content-Type", "application/json")
		}
		maps.Copy(req.Header, header(e))
		for line := range strings.Lines(e.Headers) {
			name, value, _ := strings.Cut(line, ":")
			req.Header.Set(name, strings.TrimSpace(value))
		}
		body.response, err = shared().Do(req) //nolint:bodyclose // Body.Close does
	}
	if err == nil && body.response.StatusCode < http.StatusMultipleChoices {
		body.timer.Stop()
		return body, nil
	}
	defer body.Close()
	if err == nil {
		return nil, responseError(body.response, e.Key)
	}
	return nil, cmp.Or[error](body.interruption(), failure.Connection(err, base.Host, e.Key))
}

// resolve puts path under base, and keeps the queries of both.
func resolve(base *url.URL, path string) string {
	path, query, _ := strings.Cut(path, "?")
	address := base.JoinPath(path)
	address.RawQuery = strings.Trim(base.RawQuery+"&"+query, "&")
	return address.String()
}

// check refuses an endpoint that no request could reach, and returns its URL.
func check(e llm.Endpoint) (*url.URL, error) {
	base, err := url.Parse(e.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, failure.Permanent(llm.Rejected, "The base URL is not an http:// or https:// address. Write it like https://api.example.com/v1.")
	}
	if strings.ContainsFunc(e.Key, unicode.IsControl) {
		return nil, failure.Permanent(llm.Authentication, "The key holds a line break or another control character. Enter it again with `sluice login`, or mend its variable.")
	}
	return base, nil
}

// responseError explains a response that is not a success.
func responseError(res *http.Response, key string) *llm.Error {
	if to, err := res.Location(); err == nil && res.StatusCode < http.StatusBadRequest {
		to.User, to.RawQuery = nil, ""
		return &llm.Error{Code: llm.Rejected, Status: res.StatusCode, Message: fmt.Sprintf(
			"The provider redirects to %s, and the request was not sent there. If you trust that address, set the base URL to match it.",
			failure.Quote(to.String(), key))}
	}
	text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status says enough if this is cut short
	return failure.Response(res.StatusCode, res.Header, text, key)
}
