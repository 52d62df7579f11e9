package builtin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
	"sluice/tools/internal/mend"
)

const defaultReadLines = 2000

var (
	errNoFile     = tools.Advise(errors.New("no such file"), "glob can find its path")
	errBinaryFile = errors.New("is a binary file, not text")
)

// JSON Schema's integers include 2.0 and 1e3, which Go's do not.
type readArgs struct {
	FilePath string  `json:"file_path"`
	Offset   float64 `json:"offset,omitempty" type:"integer" minimum:"0" description:"First line, from 1"`
	Limit    float64 `json:"limit,omitempty" type:"integer" minimum:"0" description:"Number of lines"`
}

func (f *Files) readTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: "read",
			Description: "Read a text file as numbered lines, view an image, or list a folder. Paths are absolute or relative to the working folder. " +
				"A long file comes in pages. Read the files that you need together, in one reply.",
			Schema: tools.SchemaOf[readArgs](),
			Traits: event.Traits{
				Kind: event.ToolRead, Effect: event.EffectNone, Family: event.FamilyRead, Aliases: []string{"Read"},
				Title: "Read", Args: event.ArgRoles{Subject: "file_path", Path: "file_path", Line: "offset"},
				Spellings: event.Spellings{
					Names: []string{"read_file", "view", "view_file", "view_image", "cat", "ls", "list", "list_dir", "list_directory", "list_files"},
					Args: map[string][]string{
						"file_path": append([]string{"dir_path", "target_directory", "relative_workspace_path"}, pathSpellings...),
						"offset":    {"start_line", "start_line_one_indexed"},
					},
				},
			},
		},
		Mending:    mend.Rules{Translate: translateRead},
		Concurrent: true,
		Prepare: tools.Typed(func(args readArgs) (tools.Action, error) {
			path, err := f.workspace.Find(args.FilePath)
			call := reading{Path: path, first: max(wholeNumber(args.Offset), 1), count: wholeNumber(args.Limit)}
			return tools.Action{
				Needs: []tools.Need{path.Need(tools.Read)},
				Run: func(ctx context.Context, run tools.Runtime) (tools.Output, error) {
					output, err := f.read(ctx, run, call)
					if err == nil && path.Respelled && !run.Nested {
						output.Text = strings.TrimSuffix(output.Text, "\n")
						output.Advise(fmt.Sprintf("\n[A command needs the exact name, which is %+q.]", path.Short))
					}
					return output, err
				},
			}, err
		}),
	}
}

func wholeNumber(n float64) int { return int(min(max(n, 0), 1<<31-1)) }

// A reading is the part of a file that a call asks for.
type reading struct {
	workspace.Path
	first, count int  // a count of 0 is the default
	plain        bool // the text is for a script: whole, and without numbers or remarks
	redact       func(string) string
}

func (f *Files) read(ctx context.Context, run tools.Runtime, call reading) (tools.Output, error) {
	call.redact, call.plain = redactor(run), run.Nested
	file, err := f.workspace.Load(ctx, call.Path)
	switch {
	case errors.Is(err, workspace.ErrFolder):
		return call.folder(ctx, run)
	case errors.Is(err, text.ErrTooLarge):
		return call.hugeFile(ctx)
	case err != nil:
		return tools.Output{}, err
	case !file.Exists:
		return tools.Output{}, call.Fault(errNoFile)
	}
	output, err := call.file(ctx, file)
	// A binary file counts as seen, or the model could never go on to replace it.
	if err == nil || errors.Is(err, errBinaryFile) {
		output.Files = call.location(file.Hash())
		if call.plain && call.redact(output.Text) != output.Text { // a script would write the key back as ***
			output.Files = call.location("")
		}
		f.Remember(output.Files)
	}
	return output, err
}

func (r reading) location(hash string) []event.File {
	if r.first == 1 {
		return []event.File{{Path: r.Known, Hash: hash}}
	}
	return []event.File{{Path: r.Known, Line: r.first, Hash: hash}}
}

func (r reading) file(ctx context.Context, file workspace.File) (tools.Output, error) {
	// The bytes say what a file is; its name may lie.
	kind := http.DetectContentType([]byte(file.Content[:min(len(file.Content), 512)]))
	s, form, isText := text.Decode(file.Content, file.Encoding)
	switch kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if !isText || !utf8.ValidString(file.Content) {
			return r.image(kind, file.Content)
		}
	}
	if !isText {
		return tools.Output{}, r.Fault(fmt.Errorf("%w (%s, %d bytes)", errBinaryFile, kind, len(file.Content)))
	}
	total := strings.Count(strings.TrimSuffix(s, "\n"), "\n") + 1
	page, err := r.page(ctx, strings.NewReader(s), fmt.Sprintf(" of %d", total))
	if form.Opaque {
		page.remark(form.Advice(), "")
	}
	if file.Unsaved {
		page.remark("This is the editor's unsaved text", "; commands and grep see the saved file.")
	}
	return page.Output, err
}

func (r reading) image(kind, content string) (tools.Output, error) {
	image, remark, err := tools.FitImage([]byte(content))
	if err != nil {
		return tools.Output{}, r.Fault(tools.Advise(fmt.Errorf("%w: %w", errBinaryFile, err), "read a smaller copy"))
	}
	return tools.Output{
		Text:   strings.TrimSpace(fmt.Sprintf("%s is an image (%s, %d bytes). %s", r.Short, kind, len(content), remark)),
		Images: []event.Part{image},
	}, nil
}

// hugeFile pages a file straight from the disk. It has no hash, as no tool will change it.
func (r reading) hugeFile(ctx context.Context) (tools.Output, error) {
	file, _, err := workspace.Open(r.Real)
	if err != nil {
		return tools.Output{}, r.Fault(err)
	}
	defer file.Close()
	stream, isText := text.Stream(file, r.Encoding)
	if !isText {
		return tools.Output{}, r.Fault(errBinaryFile)
	}
	page, err := r.page(ctx, stream, "")
	if page.stray && r.Encoding == "" {
		page.remark(text.Form{}.Advice(), "")
	}
	page.Files = r.location("")
	return page.Output, err
}

func (r reading) folder(ctx context.Context, run tools.Runtime) (tools.Output, error) {
	entries, err := os.ReadDir(r.Real)
	if err != nil {
		return tools.Output{}, r.Fault(err)
	}
	var list strings.Builder
	mayRead := readableIn(r.Path, run)
	for _, entry := range entries {
		if mayRead(filepath.Join(r.Real, entry.Name())) {
			list.WriteString(entry.Name())
			if entry.IsDir() {
				list.WriteByte('/')
			}
			list.WriteByte('\n')
		}
	}
	page, err := r.page(ctx, strings.NewReader(list.String()), "")
	if !r.plain {
		page.Text = r.Short + " is a folder:\n" + page.Text
	}
	return page.Output, err
}

// A shownPage is a page with the remarks on it.
type shownPage struct {
	tools.Output
	stray bool // as in [text.Page]
	plain bool
}

// remark adds a line in brackets. Its advice is for the model alone.
func (p *shownPage) remark(fact, advice string) {
	if p.plain {
		return
	}
	p.Text += "[" + fact
	p.Advise(advice)
	p.Text += "]\n"
}

// page shows the lines asked for, and says how to get what it leaves out.
func (r reading) page(ctx context.Context, source io.Reader, ofTotal string) (shownPage, error) {
	if r.plain {
		return r.lines(ctx, source)
	}
	page, err := text.ReadPage(ctx, source, r.first, cmp.Or(r.count, defaultReadLines), pageSize, r.redact)
	shown := shownPage{Output: tools.Output{Text: page.Text}, stray: page.Stray}
	switch {
	case err != nil:
		return shown, r.Fault(err)
	case page.Last == 0:
		shown.remark("It is empty.", "")
	case page.Last < r.first:
		return shown, r.Fault(fmt.Errorf("offset %d is past the end, which is line %d", r.first, page.Last))
	}
	if page.Clipped {
		shown.remark(fmt.Sprintf("Lines over %d bytes are clipped", text.MaxLine), "; grep shows the part around a match.")
	}
	if page.More {
		shown.remark(fmt.Sprintf("Lines %d-%d%s.", r.first, page.Last, ofTotal), fmt.Sprintf(" Go on with offset=%d.", page.Last+1))
	}
	return shown, nil
}

var errTooLong = tools.Advise(fmt.Errorf("is over the limit of %d MiB for one read", tools.MaxNestedResult>>20), "give an offset and a limit")

// lines gives those asked for as they stand. Past the end there are none.
func (r reading) lines(ctx context.Context, source io.Reader) (shownPage, error) {
	var out strings.Builder
	lines, count := bufio.NewReader(source), cmp.Or(r.count, math.MaxInt)
	for number, more := 1, true; more && number-r.first < count; {
		piece, err := lines.ReadSlice('\n')
		if number >= r.first {
			out.Write(piece)
		}
		switch {
		case ctx.Err() != nil:
			return shownPage{plain: true}, ctx.Err()
		case out.Len() > tools.MaxNestedResult:
			return shownPage{plain: true}, r.Fault(errTooLong)
		case err == nil:
			number++
		case errors.Is(err, io.EOF):
			more = false
		case !errors.Is(err, bufio.ErrBufferFull):
			return shownPage{plain: true}, r.Fault(err)
		}
	}
	return shownPage{Output: tools.Output{Text: text.Show(out.String())}, plain: true}, nil
}
