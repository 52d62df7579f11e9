package mapping_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"sluice/engine/event"
	"sluice/mapping"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// A case's first section has events, one a line: [origin/chain:] type payload.
// Each other section has the updates that they give. Its name is "live" or
// "replay", and then what the client offers and how it draws.
func TestCases(t *testing.T) {
	needSlashPaths(t)
	paths, err := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			events := parseEvents(t, string(archive.Files[0].Data))
			for i := 1; i < len(archive.Files); i++ {
				want := &archive.Files[i]
				if got := play(t, want.Name, events); *update {
					want.Data = []byte(got)
				} else if got != string(want.Data) {
					t.Errorf("%s: got:\n%swant:\n%s", want.Name, got, want.Data)
				}
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func needSlashPaths(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the events have Unix paths")
	}
}

func play(t *testing.T, how string, events []event.Event) string {
	has := func(word string) bool { return strings.Contains(how, word) }
	ed := newEditor(t, mapping.Client{
		Terminal: has("terminal"), Notices: has("notices"), Compaction: has("compaction"), Subagents: has("subagents"),
		MarkdownEditTitles: has("markdown"), UnnamedDiffs: has("unnamed"), OnePartAsks: has("one-part"),
		WholeAsks: has("whole"), OneOptionPerKind: has("one-option"), FoldedCards: has("folded"), PlainTitles: has("plain"), InlineAsks: has("inline"),
	})
	for _, e := range events {
		switch {
		case has("live"):
			ed.live(e)
		case e.Durable():
			ed.receive(ed.mapper.Replay(e))
		}
	}
	ed.panel()
	return ed.log.String()
}

func parseEvents(t *testing.T, text string) (events []event.Event) {
	for line := range strings.Lines(text) {
		var origin []string
		name, payload, _ := strings.Cut(line, " ")
		if chain, ok := strings.CutSuffix(name, ":"); ok {
			origin = strings.Split(chain, "/")
			name, payload, _ = strings.Cut(payload, " ")
		}
		var e event.Event
		if err := json.Unmarshal(fmt.Appendf(nil, `{"type":%q,"payload":%s}`, name, payload), &e); err != nil {
			t.Fatal(line, err)
		}
		e.SessionID, e.Seq, e.Origin = "s", int64(len(events)+1), origin
		events = append(events, e)
	}
	return events
}

func TestTitle(t *testing.T) {
	needSlashPaths(t)
	for _, c := range []struct{ name, arguments, want string }{
		{"read", `{"file_path":"/p/src/é a.go"}`, "Read src/é a.go"},
		{"read", `{"file_path":"/pq/a.go"}`, "Read /pq/a.go"},
		{"read", `{"file_path":"~/a.go"}`, "Read ~/a.go"},
		{"write", `{"file_path":"unfini`, "Write"},
		{"edit", `{"file_path":7}`, "Edit"},
		{"grep", `{"pattern":"a*","glob":"*.go"}`, "Search a* in *.go"},
		{"bash", `{"command":"\ncd x\nmake"}`, "cd x…"},
		{"bash", `{"command":"a\u001b[2K\u202eb"}`, "a\ufffd[2K\ufffdb"},
		{"bash", `{"command":"` + strings.Repeat("🙂", 200) + `"}`, strings.Repeat("🙂", 160) + "…"},
		{"bash", `not JSON`, "Run a command"},
		{"mcp__db__run_query", `{}`, "db: run_query"},
		{"teleport", ``, "Call teleport"},
	} {
		if got := mapping.Title(c.name, c.arguments, "/p"); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.name, c.arguments, got, c.want)
		}
	}
}
