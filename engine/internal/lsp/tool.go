package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/internal/realpath"
	"sluice/engine/internal/textfile"
	"sluice/tools"
)

const (
	toolName = "lsp"
	// maxPlaces is how many places a call lists.
	maxPlaces = 100
)

type toolArgs struct {
	Action  string  `json:"action" enum:"definition,references,rename"`
	Path    string  `json:"file_path"`
	Line    float64 `json:"line,omitempty" type:"integer"`
	Symbol  string  `json:"symbol"`
	NewName string  `json:"new_name,omitempty"`
}

// Tools returns the lsp tool, if a server fits the project. The tool itself only
// reads: a rename is made as a patch, and so is judged, shown and undone as one.
func (s *Session) Tools() []tools.Tool {
	if !s.family.fits() {
		return nil
	}
	return []tools.Tool{{
		ToolSpec: event.ToolSpec{
			Name: toolName, Description: "Ask a language server about a symbol. A rename needs its line; x#2 is the second x there.",
			Schema: tools.SchemaOf[toolArgs](), Traits: traits(),
		},
		MakesCalls: true,
		Untimed:    true, // the patch may wait for the user
		Prepare:    tools.Typed(s.prepare),
	}}
}

// OnlyLooks reports whether a call is of the lsp tool, and no rename.
func OnlyLooks(name, arguments string) bool {
	return name == toolName && gjson.Get(arguments, "action").Str != "rename"
}

func traits() event.Traits {
	t := event.Traits{}.OrBuiltin(toolName)
	t.Spellings.Args = map[string][]string{"action": {"operation"}, "file_path": {"path", "file"}, "symbol": {"name"}}
	return t
}

func (s *Session) prepare(args toolArgs) (tools.Action, error) {
	args.Symbol, args.NewName = strings.TrimSpace(args.Symbol), strings.TrimSpace(args.NewName)
	switch {
	case args.Path == "" || args.Symbol == "":
		return tools.Action{}, errors.New("file_path and symbol must not be empty")
	case args.Action == "rename" && (args.NewName == "" || args.Line == 0):
		return tools.Action{}, errors.New("a rename needs new_name and line")
	}
	named := filepath.Clean(args.Path)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(named), "~/"); ok {
		named = filepath.Join(s.scope.Source.Home(), rest)
	} else if !filepath.IsAbs(named) {
		named = filepath.Join(s.scope.Cwd, named)
	}
	path := realpath.Of(named)
	return tools.Action{
		Needs: []tools.Need{{Kind: tools.Read, Target: path, Named: named}},
		Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
			return s.run(ctx, runtime, path, args)
		},
	}, nil
}

// run answers a call. Lines move as the model edits, so a look-up makes do with the nearest one; a rename does not guess.
func (s *Session) run(ctx context.Context, runtime tools.Runtime, path string, args toolArgs) (tools.Output, error) {
	q, err := s.newQuery(ctx, path, args)
	if err != nil {
		return tools.Output{}, err
	}
	line := q.at.Line + 1
	if args.Action == "rename" {
		if line != int(args.Line) {
			return tools.Output{}, tools.Advise(fmt.Errorf("%q is not on line %d", args.Symbol, int(args.Line)), fmt.Sprint("the nearest that has it is line ", line))
		}
		return q.rename(ctx, runtime, args.NewName)
	}
	out, err := q.places(ctx, runtime, args.Action)
	if err == nil && line != int(args.Line) && !runtime.Nested {
		out.Text = fmt.Sprintf("[Taken from line %d: %s]\n%s", line, q.quote(linesOf(*q.open[0].after).at(q.at.Line)), out.Text)
	}
	return out, err
}

// A query is a question to a server about one place.
type query struct {
	*Session
	link *link
	// open are the files that the server is to have as the user has them. The first holds the place.
	open []change
	at   position
}

func (s *Session) newQuery(ctx context.Context, path string, args toolArgs) (*query, error) {
	s.submit(ctx) // the reply's earlier edits
	q := &query{Session: s}
	err := q.include(ctx, path)
	if err != nil {
		return nil, err
	}
	if q.at, err = locate(linesOf(*q.open[0].after), int(args.Line), args.Symbol); err != nil {
		return nil, err
	}
	if q.link, err = s.family.linkFor(ctx, s.ledger, path); err != nil {
		return nil, tools.Advise(fmt.Errorf("%s: %w", args.Path, err), "use grep")
	}
	return q, nil
}

func (q *query) include(ctx context.Context, path string) error {
	c, err := q.load(ctx, path, nil)
	if err == nil && c.after == nil {
		err = fmt.Errorf("%s: %w", q.scope.Relative(path), fs.ErrNotExist)
	}
	q.open = append(q.open, c)
	return err
}

// ask makes a request about the place, after all the jobs that the server has.
func (q *query) ask(ctx context.Context, method string, params object) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, q.link.timing.load)
	defer cancel()
	params["textDocument"], params["position"] = document{uriOf(q.open[0].path)}, q.at
	var answer json.RawMessage
	j := &job{by: q.author, launch: q.link.launch, changes: q.open, query: func(c *client) error { return c.call(ctx, method, params, &answer) }}
	q.link.submit(j)
	select {
	case <-j.done:
	case <-ctx.Done():
		return nil, tools.Advise(fmt.Errorf("%s did not answer in time", q.link.launch.Name), "use grep")
	}
	if j.err != nil {
		return nil, fmt.Errorf("%s: %s", q.link.launch.Name, q.quote(j.err.Error()))
	}
	return answer, nil
}

// places lists a symbol's definitions or its references.
func (q *query) places(ctx context.Context, runtime tools.Runtime, action string) (tools.Output, error) {
	params := object{}
	if action == "references" {
		params["context"] = object{"includeDeclaration": true}
	}
	answer, err := q.ask(ctx, "textDocument/"+action, params)
	if err != nil {
		return tools.Output{}, err
	}
	found, err := locationsIn(answer)
	if err != nil {
		return tools.Output{}, fmt.Errorf("%s gave an answer that cannot be read: %w", q.link.launch.Name, err)
	}
	var out []string
	texts, hidden, more := map[string]lines{q.open[0].path: linesOf(*q.open[0].after)}, 0, 0
	for _, place := range found {
		switch path := pathOf(place.URI); {
		case path != "" && !runtime.MayRead(q.link.named(path)):
			hidden++
		case len(out) == maxPlaces:
			more++
		default:
			out = append(out, q.describePlace(place, texts))
		}
	}
	if more > 0 {
		out = append(out, fmt.Sprintf("[%d more are not shown.]", more))
	}
	if hidden > 0 {
		out = append(out, fmt.Sprintf("[%d more are in files that the rules do not let you read.]", hidden))
	}
	return tools.Output{Text: cmp.Or(strings.Join(out, "\n"), fmt.Sprintf("%s knows of no %s for that. It may not have loaded the project; grep can tell.", q.link.launch.Name, action))}, nil
}

// describePlace quotes the line only in the workspace, since a server could name any file.
func (q *query) describePlace(place location, texts map[string]lines) string {
	path, line := pathOf(place.URI), place.Range.Start.Line
	name := fmt.Sprintf("%s:%d", cmp.Or(q.scope.Relative(q.link.named(path)), place.URI), line+1)
	if path == "" || !tools.Within(q.link.launch.root, realpath.Of(path)) {
		return name
	}
	if texts[path] == nil {
		text, _ := textfile.Read(path) // then the place alone is given
		texts[path] = linesOf(text)
	}
	return name + ": " + q.quote(texts[path].at(line))
}

// locationsIn reads a list, a single location or null. It returns one for each line, in order.
func locationsIn(answer json.RawMessage) (found []location, err error) {
	if strings.HasPrefix(string(answer), "{") {
		answer = slices.Concat([]byte("["), answer, []byte("]"))
	}
	if len(answer) > 0 {
		err = json.Unmarshal(answer, &found)
	}
	order := func(a, b location) int {
		return cmp.Or(strings.Compare(a.URI, b.URI), a.Range.Start.Line-b.Range.Start.Line)
	}
	slices.SortFunc(found, order)
	return slices.CompactFunc(found, func(a, b location) bool { return order(a, b) == 0 }), err
}
