package rule

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"sluice/tools"
)

// special are the characters that mean something in a path pattern.
const special = `\*?[]{}`

// Anchors are the folders that path patterns start from.
type Anchors struct {
	Cwd, Home string
	// Base is where a pattern such as /src/** starts; if empty, Cwd.
	Base string
	// Roots are where a pattern such as *.pem starts, at any depth.
	Roots []string
}

// A Path is a gitignore pattern. What covers a folder covers all beneath it.
type Path struct {
	// dirs are the folders that glob starts from, each ending in a slash.
	dirs []string
	// glob is empty if the dirs themselves are what is covered.
	glob string
	// floating marks a pattern for any depth, and broad one that restricts.
	floating, broad bool
	// also are other readings of the same pattern.
	also []Path
}

// Granting reads the pattern of an allow rule, to match resolved paths. A link
// that it names is not followed, or a new link would widen the rule.
func Granting(pattern string, a Anchors) Path {
	p, start, fixed := parsePath(pattern, a)
	for _, dir := range start {
		p.dirs = append(p.dirs, composed(folder(filepath.Join(Real(dir), fixed))))
	}
	return p
}

// Restricting reads the pattern of a deny or ask rule. It errs towards covering
// too much: it follows links, ignores case, and if it is for any depth it holds
// outside the roots too.
func Restricting(pattern string, a Anchors) Path {
	p := broadly(pattern, a)
	if strings.Contains(pattern, "[") {
		// Whoever writes app/[id] most likely means the folder of that name.
		// And in lower case a class such as [!a-z] would cover less, not more.
		p.also = []Path{broadly(strings.ReplaceAll(pattern, "[", `\[`), a), Granting(pattern, a)}
	}
	for _, form := range spellings(pattern)[1:] { // a link is found only under its own spelling
		p.also = append(p.also, broadly(form, a))
	}
	return p
}

func broadly(pattern string, a Anchors) Path {
	p, start, fixed := parsePath(pattern, a)
	for _, dir := range start {
		p.dirs = append(p.dirs, new(Resolver).Tree(filepath.Join(dir, fixed)).dirs...)
	}
	p.glob, p.broad = strings.ToLower(p.glob), true
	return p
}

// Tree covers the given files or folders, as broadly as [Restricting] would.
func (r *Resolver) Tree(paths ...string) Path {
	p := Path{broad: true}
	for _, path := range paths {
		if path != "" {
			p.dirs = append(p.dirs, strings.ToLower(composed(folder(filepath.Clean(path)))), strings.ToLower(composed(folder(r.Real(path)))))
		}
	}
	p.dirs = slices.Compact(p.dirs)
	return p
}

// parsePath splits a pattern into where it starts, the names that follow
// without a wildcard, and the glob for the rest.
func parsePath(pattern string, a Anchors) (p Path, start []string, fixed string) {
	pattern = strings.TrimSuffix(pattern, "/")
	switch first, rest, nested := strings.Cut(pattern, "/"); {
	case strings.HasPrefix(pattern+"/", "//"):
		var top string
		top, pattern = topFolder(strings.TrimPrefix(rest, "/"))
		start = []string{top}
	case first == "~":
		start, pattern = []string{a.Home}, rest
	case first == "" && a.Base != "":
		start, pattern = []string{a.Base}, rest
	case first == "**" || !nested && strings.Trim(first, ".") != "":
		start, pattern, p.floating = a.Roots, "**/"+strings.TrimPrefix(pattern, "**/"), true
	default:
		start = []string{a.Cwd}
	}
	for pattern != "" {
		segment, rest, _ := strings.Cut(pattern, "/")
		name, ok := plainName(segment)
		if !ok {
			break
		}
		fixed, pattern = filepath.Join(fixed, name), rest
	}
	if !doublestar.ValidatePattern(pattern) {
		pattern = escape(pattern)
	}
	p.glob = composed(pattern)
	return p, slices.DeleteFunc(slices.Clone(start), func(dir string) bool { return dir == "" }), fixed
}

// topFolder splits off where an absolute pattern starts: the drive on Windows,
// elsewhere the first folder, which may be one of the system's links, such as /tmp.
func topFolder(pattern string) (top, rest string) {
	first, rest, _ := strings.Cut(pattern, "/")
	name, ok := plainName(first)
	switch {
	case !ok:
		return string(filepath.Separator), pattern
	case runtime.GOOS == "windows":
		return strings.ToUpper(strings.TrimSuffix(name, ":")) + `:\`, rest
	}
	return "/" + name, rest
}

// plainName returns the one name that a segment matches, unless it has wildcards.
func plainName(segment string) (string, bool) {
	var name []byte
	for i := 0; i < len(segment); i++ {
		if segment[i] == '\\' && i+1 < len(segment) {
			i++
		} else if strings.IndexByte("*?[{", segment[i]) >= 0 {
			return "", false
		}
		name = append(name, segment[i])
	}
	return string(name), true
}

// Covers reports whether the pattern matches a clean absolute path, or a folder above it.
func (p Path) Covers(path string) bool {
	if slices.ContainsFunc(p.also, func(other Path) bool { return other.Covers(path) }) {
		return true
	}
	if path = composed(folder(path)); p.broad {
		path = strings.ToLower(path)
	}
	inside := false
	for _, dir := range p.dirs {
		if rest, ok := strings.CutPrefix(path, dir); ok {
			if p.matches(rest) {
				return true
			}
			inside = true
		}
	}
	return p.broad && p.floating && !inside && p.matches(strings.TrimPrefix(path, "/"))
}

// matches tries the glob on each leading part of rest, which is empty or ends in a slash.
func (p Path) matches(rest string) bool {
	if p.glob == "" || p.glob == "**" || p.glob == "**/**" {
		return true
	}
	for i := range len(rest) {
		if rest[i] == '/' && doublestar.MatchUnvalidated(p.glob, rest[:i]) {
			return true
		}
	}
	return false
}

// QuotePath returns the pattern for one absolute path. It starts from base, if the path lies beneath that.
func QuotePath(base, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), folder(base)); ok && base != "" && rest != "" {
		return "/" + escape(rest)
	}
	path = filepath.ToSlash(path)
	if runtime.GOOS == "windows" {
		path = "/" + strings.Replace(path, ":", "", 1)
	}
	return "/" + escape(path)
}

func escape(name string) string {
	var out []byte
	for i := range len(name) {
		if strings.IndexByte(special, name[i]) >= 0 {
			out = append(out, '\\')
		}
		out = append(out, name[i])
	}
	return string(out)
}

// Real resolves a path's links. A loop of links leads nowhere, so it is left as it is.
func Real(path string) string {
	if resolved, err := tools.Resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// A Resolver is [Real] for many paths at one moment. It asks the system once about
// each folder that they share. It is safe for concurrent use.
type Resolver struct{ folders sync.Map }

// A place is where a path leads. Nothing beneath one that is absent can be a link.
type place struct {
	path   string
	absent bool
}

// Real resolves a path's links.
func (r *Resolver) Real(path string) string {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) {
		return Real(path)
	}
	return r.find(path).path
}

func (r *Resolver) find(path string) place {
	dir := filepath.Dir(path)
	if dir == path {
		return place{path: path}
	}
	known, ok := r.folders.Load(dir)
	if !ok {
		known = r.find(dir)
		r.folders.Store(dir, known)
	}
	parent := known.(place)
	path = filepath.Join(parent.path, filepath.Base(path))
	if parent.absent {
		return place{path, true}
	}
	_, err := os.Readlink(path)
	if err == nil {
		return place{path: Real(path)}
	}
	return place{path, os.IsNotExist(err)}
}

// composed gives one spelling to names that look the same: é may be typed as one character or as two.
func composed(name string) string { return norm.NFC.String(name) }

// spellings returns a name, and then the other forms that it may have on the disk.
func spellings(name string) []string {
	others := slices.DeleteFunc([]string{composed(name), norm.NFD.String(name)}, func(form string) bool { return form == name })
	return append([]string{name}, slices.Compact(others)...)
}

func folder(path string) string { return strings.TrimSuffix(filepath.ToSlash(path), "/") + "/" }
