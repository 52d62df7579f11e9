package lsp

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"sluice/engine/config"
	"sluice/engine/internal/wordlist"
)

// A position counts lines from 0, and characters in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type diagnostic struct {
	Range    span   `json:"range"`
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

// isError holds for one with no severity too, as editors show it.
func (d diagnostic) isError() bool { return d.Severity <= 1 }

// A publication replaces all that a server has said of a file.
type publication struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

// A workspaceEdit has one of two forms.
type workspaceEdit struct {
	Changes         map[string][]textEdit `json:"changes"`
	DocumentChanges []struct {
		Kind         string     `json:"kind"` // set if a file is to be made, moved or deleted
		TextDocument document   `json:"textDocument"`
		Edits        []textEdit `json:"edits"`
	} `json:"documentChanges"`
}

type document struct {
	URI string `json:"uri"`
}

// A fileEvent says that a file on the disk was created, changed or deleted.
type fileEvent struct {
	URI  string `json:"uri"`
	Type int    `json:"type"`
}

const (
	fileCreated = iota + 1
	fileChanged
	fileDeleted
)

// object is a message's parameters, which are built once and never read.
type object = map[string]any

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf returns "" for what is not a file. Servers differ in what they escape, and in the case of a drive's letter.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Path == "" {
		return ""
	}
	path := parsed.Path
	if drive := filepath.VolumeName(path[1:]); drive != "" {
		path = strings.ToUpper(drive) + path[1+len(drive):]
	}
	return filepath.Clean(path)
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func serves(server config.LanguageServer, path string) bool {
	_, ok := server.Languages[extensionOf(path)]
	return ok
}

// languageOf returns LSP's id for a file's language, which for most is the extension.
func languageOf(server config.LanguageServer, path string) string {
	extension := extensionOf(path)
	for id, extensions := range map[string]string{
		"typescript": ".ts .mts .cts", "typescriptreact": ".tsx", "javascript": ".js .mjs .cjs", "javascriptreact": ".jsx",
		"python": ".py .pyi", "rust": ".rs", "c": ".h", "cpp": ".cc .cxx .hh .hpp .hxx", "csharp": ".cs", "ruby": ".rb", "kotlin": ".kt .kts",
		"haskell": ".hs", "elixir": ".ex .exs", "ocaml": ".ml .mli", "shellscript": ".sh .bash", "terraform": ".tf", "markdown": ".md", "yaml": ".yml",
	} {
		if wordlist.Has(extensions, extension) {
			return cmp.Or(server.Languages[extension], id)
		}
	}
	return cmp.Or(server.Languages[extension], strings.TrimPrefix(extension, "."))
}

// lines is a text, split at each "\n".
type lines []string

func linesOf(text string) lines { return strings.Split(text, "\n") }

// at returns a line by its index, or "" if there is none.
func (l lines) at(i int) string {
	if i < 0 || i >= len(l) {
		return ""
	}
	return l[i]
}

// byteAt returns where in a line a character is. One past the end means the end.
func byteAt(line string, character int) int {
	for i, r := range line {
		if character <= 0 {
			return i
		}
		character -= utf16.RuneLen(r)
	}
	return len(line)
}

var errBadEdits = errors.New("the server's edits do not fit the file")

// edited returns the text after edits, whose ranges are all of the text as it is.
func edited(text string, edits []textEdit) (string, error) {
	split, starts := linesOf(text), []int{0}
	for _, line := range split {
		starts = append(starts, starts[len(starts)-1]+len(line)+1)
	}
	offset := func(p position) int {
		if p.Line < 0 || p.Line > len(split) {
			return -1
		}
		return min(starts[p.Line]+byteAt(split.at(p.Line), p.Character), len(text))
	}
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b textEdit) int { return offset(a.Range.Start) - offset(b.Range.Start) })
	var out strings.Builder
	done := 0
	for _, edit := range slices.Compact(edits) { // a file in two projects may be given each edit twice
		start, end := offset(edit.Range.Start), offset(edit.Range.End)
		if start < done || end < start {
			return "", errBadEdits
		}
		out.WriteString(text[done:start] + strings.ReplaceAll(edit.NewText, "\r\n", "\n"))
		done = end
	}
	return out.String() + text[done:], nil
}
