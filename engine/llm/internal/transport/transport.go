// Package transport sends one HTTP request to a provider and watches over its response.
package transport

import (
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

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

// maxErrorBody is how much of an error response is read.
const maxErrorBody = 256 << 10

// Send posts payload to path, under the base URL, or gets path if payload is nil.
// Its errors, and those of the body, are an [*llm.Error] or the context's.
func Send(ctx context.Context, e llm.Endpoint, path string, payload []byte) (*Body, error) {
	base, err := check(e)
	if err != nil {
		return nil, err
	}
	body := watch(ctx, e, base.Host)
	// Not NewClient, which takes keys from the environment and sends them to any URL.
	client := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(base.String()),
		option.WithHTTPClient(shared()),
		option.WithMaxRetries(0),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			setHeaders(req, e)
			req.URL.RawQuery = strings.Trim(base.RawQuery+"&"+req.URL.RawQuery, "&")
			res, err := next(req)
			if err == nil && res.StatusCode >= http.StatusMultipleChoices {
				return nil, refusal(res, e.Key) // the SDK would read a body of any size
			}
			return res, err
		}),
	}}
	if payload == nil {
		err = client.Get(body.request, path, nil, &body.response)
	} else {
		err = client.Post(body.request, path, payload, &body.response)
	}
	body.timer.Stop()
	if err == nil {
		return body, nil
	}
	defer body.Close()
	if refused, ok := errors.AsType[*llm.Error](err); ok {
		return nil, refused
	}
	return nil, cmp.Or[error](body.interruption(), failure.Connection(err, base.Host, e.Key))
}

// check refuses an endpoint that no request could reach, and returns its URL.
func check(e llm.Endpoint) (*url.URL, error) {
	base, err := url.Parse(e.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, failure.Lasting(llm.Rejected, "The base URL is not an http:// or https:// address. Write it like https://api.example.com/v1.")
	}
	if strings.ContainsFunc(e.Key, unicode.IsControl) {
		return nil, failure.Lasting(llm.Authentication, "The key holds a line break or another control character. Enter it again with `sluice login`, or mend its variable.")
	}
	return base, nil
}

func setHeaders(req *http.Request, e llm.Endpoint) {
	header := req.Header
	maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
	header.Set("User-Agent", cmp.Or(e.UserAgent, "sluice"))
	if req.Method == http.MethodPost {
		header.Set("Accept", "text/event-stream, application/json")
	}
	anthropic := e.Dialect == "messages"
	if anthropic {
		header.Set("Anthropic-Version", "2023-06-01")
	}
	if e.Key == "" {
		return
	}
	if anthropic {
		header.Set("X-Api-Key", e.Key)
	}
	// Others who speak Anthropic's API often know only their usual header.
	if !anthropic || e.Flavor != "anthropic" && e.Flavor != "" {
		header.Set("Authorization", "Bearer "+e.Key)
	}
}

// refusal explains and closes a response that is not a success.
func refusal(res *http.Response, key string) *llm.Error {
	defer res.Body.Close()
	if to, err := res.Location(); err == nil && res.StatusCode < http.StatusBadRequest {
		to.User, to.RawQuery = nil, ""
		return &llm.Error{Code: llm.Rejected, Status: res.StatusCode, Message: fmt.Sprintf(
			"The provider redirects to %s, and the request was not sent there. If you trust that address, set the base URL to match it.",
			failure.Quote(to.String(), key))}
	}
	text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status says enough if this is cut short
	return failure.Response(res.StatusCode, res.Header, text, key)
}
