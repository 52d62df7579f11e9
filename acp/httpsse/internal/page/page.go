// Package page is the inspector: plain HTML, CSS and JavaScript modules,
// embedded as they are written. To follow an event onto the screen, read
// files/feed.js, folds.js and thread.js.
package page

import (
	"cmp"
	"embed"
	"path"
)

//go:embed files
var files embed.FS

// Policy is the page's Content-Security-Policy. It can load only its own files,
// and the browser refuses it every way of turning a string into markup or code.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// File returns one of the page's files; the empty name is the page itself.
func File(name string) (content []byte, contentType string, found bool) {
	name = cmp.Or(name, "index.html")
	content, err := files.ReadFile("files/" + name)
	// Not package mime, which takes the word of the Windows registry.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	return content, types[path.Ext(name)] + "; charset=utf-8", err == nil
}
