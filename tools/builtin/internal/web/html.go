package web

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// markdown keeps what a reader of a page would want: its words, headings, lists,
// code and links. It works from tokens, so no depth of nesting costs it anything.
func markdown(page string, base *url.URL) string {
	w := writer{base: base}
	tokens := html.NewTokenizer(strings.NewReader(page))
	// Links grow as they are made absolute, so the output needs a limit of its own.
	for tokens.Next() != html.ErrorToken && len(w.out) < 2*MaxBody {
		switch token := tokens.Token(); {
		case w.hidden != "":
			if token.Type == html.EndTagToken && token.Data == w.hidden {
				w.hidden = ""
			}
		case token.Type == html.TextToken:
			w.text(token.Data)
		case token.Type == html.EndTagToken:
			w.close(token.Data)
		case token.Type == html.StartTagToken, token.Type == html.SelfClosingTagToken:
			w.open(token)
		}
	}
	return string(bytes.TrimSpace(w.out))
}

type writer struct {
	base   *url.URL
	out    []byte
	hidden string // the element whose content is being left out
	inPre  bool
	// link is where the open link leads, and linkShown whether it has words yet.
	link      string
	linkShown bool
	// space and marker wait for the next word, so that empty elements leave nothing.
	space  bool
	marker string
}

func (w *writer) text(s string) {
	if w.inPre {
		w.out = append(w.out, s...)
		return
	}
	w.space = w.space || strings.TrimLeftFunc(s, unicode.IsSpace) != s
	for word := range strings.FieldsSeq(s) {
		w.word(word)
		w.space = true
	}
	if s != "" {
		w.space = strings.TrimRightFunc(s, unicode.IsSpace) != s
	}
}

func (w *writer) word(word string) {
	if w.space && len(w.out) > 0 && w.out[len(w.out)-1] != '\n' {
		w.out = append(w.out, ' ')
	}
	w.out = append(w.out, w.marker...)
	if w.link != "" && !w.linkShown {
		w.out, w.linkShown = append(w.out, '['), true
	}
	w.out = append(w.out, word...)
	w.space, w.marker = false, ""
}

// breakLine makes sure that the output ends in so many line ends.
func (w *writer) breakLine(ends string) {
	for len(w.out) > 0 && !bytes.HasSuffix(w.out, []byte(ends)) {
		w.out = append(w.out, '\n')
	}
}

func (w *writer) open(tag html.Token) {
	w.separate(tag.Data)
	switch tag.Data {
	case "script", "style", "noscript", "template", "svg", "iframe", "select":
		if tag.Type == html.StartTagToken {
			w.hidden = tag.Data
		}
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.marker = strings.Repeat("#", int(tag.Data[1]-'0')) + " "
	case "li":
		w.marker = "- "
	case "td", "th":
		w.text(" | ")
	case "img":
		w.text(attribute(tag, "alt"))
	case "pre":
		w.out, w.inPre = append(w.out, "```\n"...), true
	case "code":
		if !w.inPre {
			w.word("`")
		}
	case "a":
		w.close("a")
		href := attribute(tag, "href")
		if to, err := w.base.Parse(href); err == nil && !w.inPre && href != "" && href[0] != '#' && strings.HasPrefix(to.Scheme, "http") {
			w.link = to.String()
		}
	}
}

func (w *writer) close(name string) {
	switch name {
	case "h1", "h2", "h3", "h4", "h5", "h6", "li":
		w.marker = ""
	case "pre":
		w.breakLine("\n")
		w.out, w.inPre = append(w.out, "```"...), false
	case "code":
		if !w.inPre {
			w.out = append(w.out, '`')
		}
	case "a":
		if w.linkShown {
			w.out = append(w.out, "]("+w.link+")"...)
		}
		w.link, w.linkShown = "", false
	}
	w.separate(name)
}

// separate sets a block apart from its neighbours.
func (w *writer) separate(name string) {
	switch name {
	case "p", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "table", "blockquote", "hr", "title":
		w.breakLine("\n\n")
	case "br", "div", "ul", "ol", "li", "tr", "dt", "dd", "section", "article", "header", "footer",
		"nav", "main", "aside", "figure", "summary", "form":
		w.breakLine("\n")
	}
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}
