// Package failure turns whatever went wrong with a request into an [llm.Error].
package failure

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/engine/event/snippet"
	"sluice/engine/llm"
)

// Temporary returns an error that a retry may cure.
func Temporary(code llm.Code, message string) *llm.Error {
	return &llm.Error{Code: code, Message: message, Retryable: true}
}

// Permanent returns an error that no retry will cure. Its message says what would.
func Permanent(code llm.Code, message string) *llm.Error {
	return &llm.Error{Code: code, Message: message}
}

// Response explains an HTTP error response. Like the other functions here that
// quote a provider, it takes the key in order to leave it out.
func Response(status int, header http.Header, body []byte, key string) *llm.Error {
	r := read(body, key)
	r.status = status
	r.message = cmp.Or(r.message, http.StatusText(status))
	err := r.classify("The provider answered " + strconv.Itoa(status) + ": ")
	err.Status = status
	switch header.Get("X-Should-Retry") {
	case "true":
		err.Retryable = err.Code != llm.Overflow
	case "false":
		err.Retryable = false
	}
	err.RetryAfter = cmp.Or(retryAfter(header), err.RetryAfter)
	return err
}

// InStream explains an error that came inside a successful response.
func InStream(data []byte, key string) *llm.Error {
	r := read(data, key)
	r.message = cmp.Or(r.message, "no reason given")
	return r.classify("The provider reported an error: ")
}

func retryAfter(header http.Header) time.Duration {
	if wait := duration(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	when, err := http.ParseTime(value)
	if err != nil {
		return duration(value, time.Second)
	}
	now, err := http.ParseTime(header.Get("Date")) // the server's clock, as ours may differ
	if err != nil {
		now = time.Now()
	}
	return max(when.Sub(now), 0)
}

// duration reads a number of units, which may have a fraction. Nonsense gives 0.
func duration(number string, unit time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(n) || n < 0 {
		return 0
	}
	return time.Duration(min(n*float64(unit), float64(longest)))
}

// Quote makes a provider's words fit for a message: one short line of valid
// text, without the key.
func Quote(text, key string) string {
	const longest = 600 + len("…")
	text = strings.ToValidUTF8(text, "")
	switch {
	case len(key) >= 8:
		text = strings.ReplaceAll(text, key, "[key]")
	case key != "": // so short that it may be part of an ordinary word
		word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(key, "\uFFFD")) + `($|\W)`)
		text = word.ReplaceAllString(text, "${1}[key]${2}")
	}
	words := strings.FieldsFunc(snippet.Shorten(text, longest), func(r rune) bool { return r <= ' ' || 0x7F <= r && r <= 0x9F })
	return strings.Join(words, " ")
}
