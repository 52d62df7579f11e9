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

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/engine/event/snippet"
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
	// Text is the body, with HTML converted to Markdown.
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
	page.Text, err = render(ctx, snippet.Clip(string(body), MaxBody), response)
	return page, err
}

// sameSite allows a step up from http to https, but none down or to another port.
func sameSite(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

// render decodes a body by its byte-order mark, header or meta tag, or else as UTF-8.
func render(ctx context.Context, body string, response *http.Response) (string, error) {
	start, contentType := []byte(body[:min(len(body), 1024)]), response.Header.Get("Content-Type")
	kind, _, _ := mime.ParseMediaType(contentType)
	if kind == "" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(start))
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	encoding, _, certain := charset.DetermineEncoding(start, contentType)
	// The library's default is this very value; a label that names Windows-1252 gives another.
	if !certain && (!isHTML || encoding == charmap.Windows1252) {
		encoding = unicode.UTF8
	}
	s, _, err := transform.String(unicode.BOMOverride(encoding.NewDecoder()), body)
	if err != nil || text.Binary(s) {
		return "", fmt.Errorf("the answer (status %d) is %s, not text", response.StatusCode, kind)
	}
	if s = strings.ToValidUTF8(s, "\ufffd"); !isHTML {
		return s, nil
	}
	if s, err = markdown(ctx, s, response.Request.URL); err != nil {
		return "", fmt.Errorf("the page cannot be converted to Markdown: %w", err)
	}
	return s, nil
}
