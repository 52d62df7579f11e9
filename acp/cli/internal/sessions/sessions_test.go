package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"sluice/engine/event"
	"sluice/engine/journal"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// fixtures has a session with every durable event type, as v1plain00000 and v1zstd000000.
var fixtures = journal.Store{Dir: "../../../../engine/journal/testdata"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(store journal.Store, args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	err = Run(store, args, &out, &errs)
	return out.String(), errs.String(), err
}

func output(t *testing.T, store journal.Store, args ...string) string {
	t.Helper()
	stdout, _, err := run(store, args...)
	check(t, err)
	return stdout
}

// save stores one turn, as written on the given day, and returns the journal's path.
func save(t *testing.T, store journal.Store, id string, day int, payloads ...event.Payload) string {
	w := store.Create(id, false)
	for i, payload := range payloads {
		w.Append(event.Event{SessionID: id, Seq: int64(i + 1), TurnID: "t1", Payload: payload})
	}
	when := time.Date(2026, 1, day, 9, 30, 0, 0, time.Local)
	check(t, errors.Join(w.Flush(), w.Close(), os.Chtimes(w.Path(), when, when)))
	return w.Path()
}

func prompt(text string) event.UserMessage {
	return event.UserMessage{Source: event.FromPrompt, Content: []event.Part{{Kind: event.PartText, Text: text}}}
}

func threeSessions(t *testing.T) journal.Store {
	store := journal.Store{Dir: t.TempDir()}
	save(t, store, "abc111", 1, event.Meta{Cwd: "/one"}, event.Title{Title: "Otters"},
		prompt("Hello.\nWhere do sea otters sleep?"), event.AssistantMessage{Text: "Otters sleep at SEA."})
	save(t, store, "abc222", 2, event.Meta{Cwd: "/project/two"}, prompt("--force the sea"))
	check(t, os.WriteFile(save(t, store, "def333", 3, event.TurnStart{}), []byte("rubbish"), 0o600))
	when := time.Date(2026, 1, 3, 9, 30, 0, 0, time.Local)
	check(t, os.Chtimes(filepath.Join(store.Folder("def333"), "session.v1.jsonl"), when, when))
	return store
}

func TestList(t *testing.T) {
	store := threeSessions(t)
	want := `ID      UPDATED           FOLDER        COST     TITLE
def333  2026-01-03 09:30  ?             unknown  (cannot be read: the start of its journal is missing or damaged)
abc222  2026-01-02 09:30  /project/two  unknown  (no title)
abc111  2026-01-01 09:30  /one          unknown  Otters
`
	if got := output(t, store); got != want || output(t, store, "list") != want {
		t.Errorf("got\n%s", got)
	}
	if got := output(t, store, "list", "--limit", "1"); strings.Count(got, "\n") != 2 {
		t.Errorf("a limit of 1 gave\n%s", got)
	}
	here, err := os.Getwd()
	check(t, err)
	save(t, store, "here", 1, event.Meta{Cwd: here}, event.Title{Title: "Here"})
	var got listed
	check(t, json.Unmarshal([]byte(output(t, store, "--cwd", ".", "--json")), &got))
	if got.SessionID != "here" || got.Cwd != here || got.Title != "Here" || got.UpdatedAt.Local().Day() != 1 {
		t.Errorf("got %+v", got)
	}
	if stdout, stderr, err := run(journal.Store{Dir: filepath.Join(t.TempDir(), "none")}); stdout != "" || stderr != "No sessions.\n" || err != nil {
		t.Errorf("an empty store gave %q, %q, %v", stdout, stderr, err)
	}
}

func TestSearch(t *testing.T) {
	store := threeSessions(t)
	check(t, os.WriteFile(filepath.Join(store.Folder("def333"), "session.v9.jsonl"), nil, 0o600))
	stdout, stderr, err := run(store, "search", "sea OTTERS")
	check(t, err)
	if stdout != "abc111  2026-01-01 09:30  Otters\n  You: Where do sea otters sleep?\n  Agent: Otters sleep at SEA.\n" || !strings.Contains(stderr, "def333") {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
	if got := output(t, store, "search", "--", "sea", "--force"); !strings.HasPrefix(got, "abc222") {
		t.Errorf("got\n%s", got)
	}
	if stdout, stderr, _ := run(store, "search", "gannet"); stdout != "" || !strings.Contains(stderr, "No prompt or answer") {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
}

func TestShowAndExport(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the fixture has Unix paths")
	}
	for command, name := range map[string]string{"show": "testdata/show.txt", "export": "testdata/export.md"} {
		got := output(t, fixtures, command, "v1plain")
		if *update {
			check(t, os.WriteFile(name, []byte(got), 0o644))
		}
		want, err := os.ReadFile(name)
		check(t, err)
		if got != string(want) {
			t.Errorf("%s differs from %s; see how with -update:\n%s", command, name, got)
		}
	}
	if got := output(t, fixtures, "show", "v1zstd000000.reviewer"); !strings.Contains(got, "It is fair.") {
		t.Errorf("the subagent's session is\n%s", got)
	}
}

func TestExportJSONLIsThePlainJournal(t *testing.T) {
	want, err := os.ReadFile(filepath.Join(fixtures.Folder("v1plain00000"), "session.v1.jsonl"))
	check(t, err)
	if got := output(t, fixtures, "export", "v1z", "--format", "jsonl"); strings.ReplaceAll(got, "v1zstd000000", "v1plain00000") != string(want) {
		t.Errorf("got\n%s", got)
	}
}

func TestUndoneTurnsAreMarked(t *testing.T) {
	store := journal.Store{Dir: t.TempDir()}
	save(t, store, "s", 1, prompt("Go."), event.ToolCall{ToolCallID: "c", Name: "bash"}, event.Rewind{Turns: []string{"t1"}})
	for _, command := range []string{"show", "export"} {
		if got := output(t, store, command, "s"); strings.Count(got, "(undone)") != 2 || !strings.Contains(got, "no result yet") {
			t.Errorf("%s gave\n%s", command, got)
		}
	}
}

func TestShowCutsLongResultsAndReportsDamage(t *testing.T) {
	store := journal.Store{Dir: t.TempDir()}
	path := save(t, store, "s", 1, event.ToolCall{ToolCallID: "c", Name: "bash"},
		event.ToolResult{ToolCallID: "c", Text: strings.Repeat("🦦", 500) + "\n2\n3\n4\n5\n6\n7\n"})
	data, err := os.ReadFile(path)
	check(t, errors.Join(err, os.WriteFile(path, append(data, `{"torn`...), 0o600)))
	stdout, stderr, err := run(store, "show", "s")
	check(t, err)
	if !strings.HasSuffix(stdout, "| "+strings.Repeat("🦦", resultWidth)+"…\n  | 2\n  | 3\n  | 4\n  | 5\n  | … and 2 more\n") || !strings.Contains(stderr, "torn") {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
}

func TestControlCharactersNeverGoOutRaw(t *testing.T) {
	const controls = "\x1b\a\r\b\x00\x7f\u009b\u202e"
	const text = "word " + controls + " end"
	store := journal.Store{Dir: t.TempDir()}
	save(t, store, "s", 1, event.Meta{Cwd: text}, event.Title{Title: text}, prompt(text),
		event.AssistantMessage{Text: text}, event.AssistantMessage{Reasoning: true, Text: text}, event.Remark{Text: text},
		event.ToolCall{ToolCallID: "c", Name: text, Arguments: text}, event.Approval{ToolCallID: "c", Arguments: text}, event.Subagent{ChildID: text},
		event.ToolResult{ToolCallID: "c", Outcome: text, Text: text, Changes: []event.Change{{Path: text, New: text + "\x9b"}}},
		event.TurnEnd{Reason: text}, event.TurnEnd{Failure: &event.Failure{Message: text}})
	stored, err := store.Read("s")
	check(t, err)
	for i, line := range bytes.Split([]byte(output(t, store, "export", "--format=jsonl", "s")), []byte("\n"))[:len(stored.Events)] {
		var e event.Event
		if err := e.UnmarshalJSON(line); err != nil || !reflect.DeepEqual(e, stored.Events[i]) {
			t.Errorf("escaping changed the meaning of %s: %v", line, err)
		}
	}
	for _, args := range []string{"list", "list --json", "show s", "search word", "export s", "export s --format jsonl", "delete s"} {
		got := output(t, store, strings.Fields(args)...)
		if strings.ContainsAny(got, controls) || strings.ToValidUTF8(got, "") != got || !strings.Contains(got, `\u001b`) {
			t.Errorf("%s gave %q", args, got)
		}
	}
}

func TestMarkdownStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"**Bold**, a < b\r\n\r\n```go": "\n> **Bold**, a < b\n>\n> ```go\n",
		"<script>x</script> ````":      "\n`````markdown\n<script>x</script> ````\n`````\n",
		"![](https://example.com/x)":   "\n```markdown\n![](https://example.com/x)\n```\n",
	} {
		if got := quoted(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	if got, want := literal("<b>*a*\n# [x](y)"), `\<b\>\*a\* \# \[x\](y)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDelete(t *testing.T) {
	store := threeSessions(t)
	left := func() int { return strings.Count(output(t, store, "list", "--json"), "\n") }
	for _, bad := range []string{"abc", "", "nope", "../abc111"} {
		if _, _, err := run(store, "delete", "def", bad); err == nil || left() != 3 {
			t.Fatalf("deleting %q gave %v and left %d", bad, err, left())
		}
	}
	w, _, err := store.Open("abc222")
	check(t, err)
	defer w.Close()
	stdout, _, err := run(store, "delete", "abc2", "abc1", "def333")
	if !errors.Is(err, journal.ErrLocked) || !strings.HasPrefix(stdout, "Deleted abc111  Otters\n") || left() != 1 {
		t.Errorf("got %q and %v, with %d left", stdout, err, left())
	}
}

func TestMisuse(t *testing.T) {
	store := threeSessions(t)
	for args, want := range map[string]string{
		"remove x":                `no command "remove"`,
		"list x":                  `does not take "x"`,
		"list --limit -1":         "negative",
		"list --what":             "-what",
		"show":                    "one session id",
		"show a b":                "one session id",
		"show abc":                "2 ids start with",
		"show zzz":                "no such session",
		"export abc1 --format js": "markdown or jsonl",
		"search":                  "words",
		"delete":                  "session id",
	} {
		if stdout, _, err := run(store, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || stdout != "" {
			t.Errorf("%s gave %q and %v, want %q", args, stdout, err, want)
		}
	}
	for _, args := range []string{"-h", "help", "show --help", "delete abc1 -h"} {
		if stdout, _, err := run(store, strings.Fields(args)...); !errors.Is(err, flag.ErrHelp) || stdout != usage {
			t.Errorf("%s gave %q and %v", args, stdout, err)
		}
	}
	_, closed := io.Pipe()
	check(t, closed.Close())
	if err := Run(store, []string{"export", "abc1"}, closed, io.Discard); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a closed output gave %v", err)
	}
}
