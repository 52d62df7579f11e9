package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
)

var address = &url.URL{Scheme: "https", Host: "site.invalid", Path: "/docs/"}

func TestMarkdown(t *testing.T) {
	for page, want := range map[string]string{
		"<title>T</title><style>p{}</style><script>a<b</script><h2>A &amp;\n B</h2><p>a_b Vec&lt;T&gt; <i>c</i>":           "T\n\n## A & B\n\na_b Vec<T> *c*",
		`<ul><li><a href="x">a b</a>, <a href="#top">c</a> <a href="javascript:go()">d</a><li>use <code>e</code>.</ul>`:    "- [a b](https://site.invalid/docs/x), c d\n- use `e`.",
		"<pre><code>if a {\n\t<a href=x>b</a>\n}</code></pre>after":                                                        "```\nif a {\n\tb\n}\n```\n\nafter",
		`<table><tr><th>a<th>b<tr><td colspan=999999999>1<td>2</table><svg><text>x</text></svg><img src="data:," alt=cat>`: "| a | b\n | 1 | 2\n\ncat",
	} {
		if got, err := markdown(t.Context(), page, address); got != want || err != nil {
			t.Errorf("%.80q gave %q (%v), want %q", page, got, err, want)
		}
	}
	if _, err := markdown(t.Context(), strings.Repeat("<div>", 100_000), address); err == nil {
		t.Error("endless nesting was accepted")
	}
}

func TestMarkdownStaysInProportion(t *testing.T) {
	long := address.JoinPath(strings.Repeat("x", 100<<10), "/")
	for page, most := range map[string]int{
		strings.Repeat("<blockquote><ul><li>", 150) + strings.Repeat("a<br>", 1000): 30 << 10,
		strings.Repeat("<a href=b>c</a>", 1000):                                     2 * MaxBody,
	} {
		if got, err := markdown(t.Context(), page, long); len(got) > most || err != nil {
			t.Errorf("%.30q gave %d bytes (%v)", page, len(got), err)
		}
	}
}

func TestAPageIsDecodedByItsLabel(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=windows-1251", "\xec\xe8\xf0", "мир"},
		{"text/plain; charset=GBK", "\xb6\xa9\xb5\xa5", "订单"},
		{"text/html", "<meta charset=windows-1251>\xec\xe8\xf0", "мир"},
		{"text/html", "<meta charset=windows-1252>caf\xe9", "café"},
		{"text/html; charset=utf-8", "<meta charset=windows-1251>мир", "мир"},
		{"text/plain", "<meta charset=windows-1251>мир", "<meta charset=windows-1251>мир"},
		{"text/plain; charset=windows-1251", "\ufeffмир", "мир"},
		{"text/plain", "\xff\xfe\xe9\x00", "é"},
		{"text/html", padding + "мир", "мир"},
		{"text/html; charset=unheard-of", "caf\xe9", "caf\ufffd"},
	} {
		response := &http.Response{Header: http.Header{"Content-Type": {c.contentType}}, Request: &http.Request{URL: address}}
		if got, err := render(t.Context(), c.body, response); got != c.want || err != nil {
			t.Errorf("%s, %.50q gave %q (%v), want %q", c.contentType, c.body, got, err, c.want)
		}
	}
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
		if _, err := Get(t.Context(), http.Client{Transport: silence{}}, address, ""); err == nil || !strings.Contains(err.Error(), "in 30s") {
			t.Errorf("got %v", err)
		}
	})
}
