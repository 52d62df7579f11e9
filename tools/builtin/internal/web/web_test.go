package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
)

var base = &url.URL{Scheme: "https", Host: "site.invalid", Path: "/docs/"}

func TestMarkdown(t *testing.T) {
	for page, want := range map[string]string{
		"<title>T</title><style>p{}</style><script>a<b</script><h2>A &amp;\n B</h2><p>one<b>two</b> <i>three</i>": "T\n\n## A & B\n\nonetwo three",
		`<ul><li><a href="x">a b</a>, <a href="#top">c</a><li></li><li><p>use <code>d</code>.</ul>`:               "- [a b](https://site.invalid/docs/x), c\n\n- use `d`.",
		"<pre><code>if a {\n\t<a href=x>b</a>\n}</code></pre>after":                                               "```\nif a {\n\tb\n}\n```\n\nafter",
		"<table><tr><th>a<th>b<tr><td>1<td>2</table><svg/><img alt=cat>":                                          "| a | b\n| 1 | 2\n\ncat",
		strings.Repeat("<div>", 100_000) + "deep":                                                                 "deep",
	} {
		if got := markdown(page, base); got != want {
			t.Errorf("%.80q gave %q, want %q", page, got, want)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("<h1><a href=x><pre></a></code>")
	f.Fuzz(func(t *testing.T, page string) {
		if got := markdown("<p>first</p>"+page, base); !strings.HasPrefix(got, "first") {
			t.Errorf("got %q", got)
		}
	})
}

func TestSameSite(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"http://a/", "https://A/x"}: true, {"https://a", "http://a"}: false, {"http://a", "http://a:81"}: false, {"http://a", "http://b.a"}: false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if sameSite(from, to) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

// silence is a transport that never answers.
type silence struct{}

func (silence) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestGetGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := Get(t.Context(), http.Client{Transport: silence{}}, base, ""); err == nil || !strings.Contains(err.Error(), "in 30s") {
			t.Errorf("got %v", err)
		}
	})
}
