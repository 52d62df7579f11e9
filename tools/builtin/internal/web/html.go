package web

import (
	"context"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// markdown converts a page for a model, which reads and searches the result but
// never renders it: nothing is escaped, and an image is its description.
func markdown(ctx context.Context, page string, address *url.URL) (string, error) {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
	))
	for _, tag := range []string{"svg", "select", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	for _, tag := range []string{"head", "title"} { // the library would drop the title
		c.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	c.Register.Renderer(new(renderer).render, converter.PriorityEarly)
	brackets := strings.NewReplacer("&lt;", "<", "&gt;", ">") // escaped in every mode
	c.Register.TextTransformer(func(_ converter.Context, s string) string { return brackets.Replace(s) }, converter.PriorityLate)
	s, err := c.ConvertString(page, converter.WithContext(ctx), converter.WithDomain(address.String()))
	if err != nil {
		return "", err
	}
	return s, ctx.Err()
}

// maxIndent is how deeply lists and quotations nest. The library copies their text again at each level.
const maxIndent = 8

// A renderer sees each element before the library does. It keeps the output in
// proportion to the page, which the library's table plugin does not: that
// allocates whatever a cell's colspan and rowspan ask for.
type renderer struct {
	linkBytes int // links grow as they are made absolute
}

func (r *renderer) render(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	switch {
	case ctx.Err() != nil:
		return converter.RenderSuccess
	case n.Data == "img":
		_, _ = w.WriteString(dom.GetAttributeOr(n, "alt", ""))
	case n.Data == "tr":
		_ = w.WriteByte('\n')
	case n.Data == "td", n.Data == "th":
		_, _ = w.WriteString(" | ")
	case n.Data == "a" && !r.keepsLink(ctx, n), indents(n) && indentOf(n) >= maxIndent:
		// only its content is kept
	default:
		return converter.RenderTryNext
	}
	ctx.RenderChildNodes(ctx, w, n)
	return converter.RenderSuccess
}

// keepsLink picks the links that lead to another page.
func (r *renderer) keepsLink(ctx converter.Context, n *html.Node) bool {
	href := strings.TrimSpace(dom.GetAttributeOr(n, "href", ""))
	if href == "" || href[0] == '#' || r.linkBytes > MaxBody {
		return false
	}
	href = ctx.AssembleAbsoluteURL(ctx, "a", href)
	r.linkBytes += len(href)
	return strings.HasPrefix(href, "http")
}

func indents(n *html.Node) bool { return n.Data == "ul" || n.Data == "ol" || n.Data == "blockquote" }

func indentOf(n *html.Node) (levels int) {
	for parent := range n.Ancestors() {
		if indents(parent) {
			levels++
		}
	}
	return levels
}
