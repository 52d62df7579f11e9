// Package web gets a URL as text.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sluice/tools/builtin/internal/text"
)

// The limits on one fetch.
const (
	MaxBody      = 5 << 20
	Timeout      = 30 * time.Second
	maxRedirects = 10
)

// Parse takes an http or https URL, and spells its host in lower case.
func Parse(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil:
		return nil, err
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("the URL must start with http:// or https:// and name a host")
	case u.User != nil: // it also makes one host look like another
		return nil, errors.New("the URL must not hold a user name or password")
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// A Page is a server's answer.
type Page struct {
	Status int
	// Text is the body, with HTML reduced to Markdown.
	Text string
	// Cut says that the body went on beyond [MaxBody].
	Cut bool
	// Elsewhere is where a redirect that was not followed leads.
	Elsewhere string
}

// Get fetches a URL, following redirects only within its own host and port.
func Get(ctx context.Context, client http.Client, target *url.URL, userAgent string) (Page, error) {
	limited, stop := context.WithTimeout(ctx, Timeout)
	defer stop()
	page, err := get(limited, client, target, userAgent)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s did not finish answering in %v", target.Host, Timeout)
	}
	return page, err
}

func get(ctx context.Context, client http.Client, target *url.URL, userAgent string) (Page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return Page{}, err
	}
	request.Close = true // calls are rare, and an idle connection would outlive the session
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.9, */*;q=0.5")
	var page Page
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !sameSite(via[len(via)-1].URL, next.URL) {
			page.Elsewhere = next.URL.Redacted()
			return http.ErrUseLastResponse
		} else if len(via) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return Page{}, err
	}
	defer response.Body.Close()
	if page.Status = response.StatusCode; page.Elsewhere != "" {
		return page, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBody+1))
	if err != nil {
		return Page{}, err
	}
	page.Cut = len(body) > MaxBody
	page.Text, err = render(body, response)
	return page, err
}

// sameSite allows a step up from http to https, but none down or to another port.
func sameSite(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

func render(body []byte, response *http.Response) (string, error) {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if kind == "" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	s, _, isText := text.Decode(text.Cut(string(body), MaxBody))
	if !isText {
		return "", fmt.Errorf("the answer (status %d) is %s, not text", response.StatusCode, kind)
	}
	if kind == "text/html" || kind == "application/xhtml+xml" {
		s = markdown(s, response.Request.URL)
	}
	return strings.ToValidUTF8(s, "\ufffd"), nil
}
