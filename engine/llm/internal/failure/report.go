package failure

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// A report is what a provider said about a failure, whatever its shape.
type report struct {
	status  int    // the response's, or one named in the body, or 0
	message string // fit to show
	words   string // the message in lower case
	codes   string // the type, code and the like, in lower case
	param   string // the field that is at fault
	// window and tokens are llama.cpp's figures for an overflow.
	window, tokens int
	wait           time.Duration
}

func read(body []byte, key string) report {
	var r report
	if text := strings.TrimSpace(string(body)); isJSON(text) {
		r.take(gjson.Parse(text))
		if r.message == "" && r.codes == "" {
			r.message = text
		}
	} else {
		r.message = pageTitle(text)
	}
	r.message = Quote(cmp.Or(r.message, r.codes), key)
	r.words, r.codes = strings.ToLower(r.message), strings.ToLower(r.codes)
	r.wait = cmp.Or(r.wait, statedWait(r.words))
	return r
}

func isJSON(text string) bool { return rawjson.Check(text) == nil && gjson.Valid(text) }

// take reads an error object and then those inside it, so the innermost message wins.
func (r *report) take(v gjson.Result) {
	switch {
	case v.IsArray():
		r.take(v.Get("0"))
		return
	case v.Type == gjson.String:
		// Gateways pass the upstream body on as a string.
		if text := strings.TrimSpace(v.Str); (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && isJSON(text) {
			r.take(gjson.Parse(text))
		} else {
			r.message = cmp.Or(text, r.message)
		}
		return
	case !v.IsObject():
		return
	}
	for _, name := range []string{"type", "code", "status", "status_code"} {
		field := v.Get(name)
		if n := field.Int(); 400 <= n && n < 600 {
			r.status = int(n)
		} else if field.Str != "" && field.Str != "error" {
			r.codes += field.Str + " "
		}
	}
	r.window = cmp.Or(int(v.Get("n_ctx").Int()), r.window)
	r.tokens = cmp.Or(int(v.Get("n_prompt_tokens").Int()), r.tokens)
	r.param = cmp.Or(v.Get("param").Str, r.param)
	if code := v.Get("details.error_code").Str; code != "" {
		r.codes += code + " "
	}
	for _, path := range []string{"details.#.retryDelay|0", "retry_after", "retry_after_seconds", "metadata.retry_after_seconds"} {
		r.wait = cmp.Or(duration(strings.TrimSuffix(v.Get(path).String(), "s"), time.Second), r.wait)
	}
	if name := v.Get("error"); name.Type == gjson.String && v.Get("message").Str != "" {
		r.codes += name.Str + " " // as in {"error": "Bad Request", "message": ...}
		r.take(v.Get("message"))
		return
	}
	for _, name := range []string{"msg", "detail", "message", "error", "metadata.raw"} {
		r.take(v.Get(name))
	}
	if place := v.Get("loc|@reverse|0").Str; place != "" { // a validator's complaint about a field
		r.message = place + ": " + r.message
	}
}

// statedWait reads a wait from words such as "try again in 1m4.5s" or "retry after 20 seconds".
func statedWait(words string) (wait time.Duration) {
	span := patterns().wait.FindString(words)
	for _, part := range patterns().span.FindAllStringSubmatch(span, -1) {
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour}[part[2][0]]
		if part[2] == "ms" || strings.HasPrefix(part[2], "milli") {
			unit = time.Millisecond
		}
		wait += duration(part[1], unit)
	}
	return wait
}

// pageTitle reduces a gateway's HTML page to its title, and leaves other text alone.
func pageTitle(text string) string {
	if !strings.HasPrefix(text, "<") {
		return text
	}
	_, rest, _ := strings.Cut(text, "<title>")
	title, _, _ := strings.Cut(rest, "<")
	return title
}
