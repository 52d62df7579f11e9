package conformance

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	headingText = regexp.MustCompile(`(?m)^#+ +(.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestManualLinksResolve(t *testing.T) {
	root := os.DirFS("..")
	pages, err := fs.Glob(root, "docs/*.md")
	must(t, err)
	equal(t, "there are pages", len(pages) > 0, true)
	for _, page := range append(pages, "README.md") {
		for _, link := range brokenLinks(t, root, page) {
			t.Errorf("%s: the link to %s leads nowhere", page, link)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"b.md": {Data: []byte("# `Who's` there?\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/a.md": {Data: []byte("# Own\n[a](#own) [`b`](../b.md#whos-there) [c](../b.md#twice-1) [d](https://example.com) `[e](code)`\n" +
			"[f](#gone) ![g](gone.png) [h](../b.md#comment) [i](b.md)\n")},
	}
	equal(t, "the broken links", brokenLinks(t, root, "docs/a.md"), []string{"#gone", "gone.png", "../b.md#comment", "b.md"})
}

// brokenLinks returns a page's relative links whose file or heading is missing.
func brokenLinks(t *testing.T, root fs.FS, page string) (broken []string) {
	for _, match := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(proseOf(t, root, page), ""), -1) {
		link, target := match[1], page
		if strings.Contains(link, ":") {
			continue
		}
		file, anchor, _ := strings.Cut(link, "#")
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		if _, err := fs.Stat(root, target); err != nil || anchor != "" && !slices.Contains(anchorsOf(proseOf(t, root, target)), anchor) {
			broken = append(broken, link)
		}
	}
	return broken
}

// proseOf returns a page without its fenced code, where a comment would pass for a heading.
func proseOf(t *testing.T, root fs.FS, page string) string {
	text, err := fs.ReadFile(root, page)
	must(t, err)
	return fencedCode.ReplaceAllString(string(text), "")
}

// anchorsOf names each heading as GitHub does.
func anchorsOf(prose string) (anchors []string) {
	seen := map[string]int{}
	for _, match := range headingText.FindAllStringSubmatch(prose, -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprint(name, "-", seen[name]-1)
		}
		anchors = append(anchors, name)
	}
	return anchors
}
