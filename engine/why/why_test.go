package why

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// A project has files, and sessions that record changes as version 0.1.0 did: whole, with no line or order.
type project struct {
	testing.TB
	dir     string
	store   journal.Store
	clock   int64
	session []event.Event
}

func newProject(t testing.TB) *project {
	return &project{TB: t, dir: t.TempDir(), store: journal.Store{Dir: t.TempDir()}}
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// put gives a file its content, as the user would, and returns that as a change. An empty file is removed.
func (p *project) put(name, content string) event.Change {
	path := filepath.Join(p.dir, name)
	old, _ := os.ReadFile(path)
	if p.check(os.WriteFile(path, []byte(content), 0o600)); content == "" {
		p.check(os.Remove(path))
	}
	hash := func(text string) string { return strings.TrimPrefix(fmt.Sprint(len(text)), "0") }
	return event.Change{Path: path, Before: hash(string(old)), After: hash(content), Old: event.Bytes(old), New: event.Bytes(content)}
}

func (p *project) emit(turn string, payloads ...event.Payload) {
	if len(p.session) == 0 {
		payloads = append([]event.Payload{event.Meta{Cwd: p.dir}}, payloads...)
	}
	for _, payload := range payloads {
		p.clock++
		p.session = append(p.session, event.Event{Seq: int64(len(p.session) + 1), TurnID: turn, Time: p.clock, Payload: payload})
	}
}

// turn's prompt is its id too.
func (p *project) turn(prompt string, changes ...event.Change) {
	p.emit(prompt, event.TurnStart{}, event.UserMessage{Source: event.FromPrompt, Content: []event.Part{{Kind: event.PartText, Text: prompt}}},
		event.AssistantMessage{Reasoning: true, Text: "Because of " + prompt}, event.ToolCall{ToolCallID: "c", Name: "edit", Arguments: "{}"},
		event.Approval{ToolCallID: "c", Allowed: true, By: event.ByUser}, event.ToolResult{ToolCallID: "c", Changes: changes})
}

func (p *project) save(id string, compress bool) {
	w := p.store.Create(id, compress)
	for _, e := range p.session {
		e.SessionID = id
		w.Append(e)
	}
	p.check(errors.Join(w.Flush(), w.Close()))
	p.session = nil
}

func (p *project) origin(name string, line int) *Origin {
	p.Helper()
	answer, err := Find(p.store, filepath.Join(p.dir, name), line)
	p.check(err)
	return answer.Origin
}

// blames checks the turn of each line of a file. Nobody's is "-".
func (p *project) blames(name, want string) {
	p.Helper()
	if p.session != nil {
		p.save(journal.NewID(), false)
	}
	var got []string
	for i := range strings.Fields(want) {
		if o := p.origin(name, i+1); o != nil {
			got = append(got, o.TurnID)
		} else {
			got = append(got, "-")
		}
	}
	if strings.Join(got, " ") != want {
		p.Errorf("%s: got %v, want [%s]", name, got, want)
	}
}

func function(name string) string {
	return fmt.Sprintf("func %s(first, second int) int {\n\treturn %sOf(first, second)\n}\n", name, name)
}

var sum, gap, mine = function("sum"), function("gap"), function("mine")

func TestALineIsFollowed(t *testing.T) {
	for name, test := range map[string]func(p *project){
		"past later turns and sessions": func(p *project) {
			p.put("f", mine)
			p.turn("a", p.put("f", mine+sum))
			p.save("one", true)
			p.turn("b", p.put("f", gap+mine+sum))
			p.turn("c", p.put("f", gap+mine+strings.Replace(sum, "sumOf", "total", 1)))
			p.blames("f", "b b b - - - a c a")
		},
		"past the user's edits": func(p *project) {
			p.turn("a", p.put("f", sum+gap))
			p.put("f", mine+sum+function("more")+gap+function("last"))
			p.blames("f", "- - - a a a - - - a a a - - -")
		},
		"not into a longer line": func(p *project) {
			p.turn("a", p.put("f", "start\ntotal = count + 1\nend\n"))
			p.put("f", "start\ntotal = count\nend\n")
			p.blames("f", "a - a")
		},
		"past the user's formatter": func(p *project) {
			p.turn("a", p.put("f", "const sum = add('one', 'two')\nreturn sum\n"))
			p.put("f", "\uFEFFconst sum = add(\r\n  \"one\",\r\n  \"two\",\r\n);\r\nreturn sum;\r\n")
			p.blames("f", "a a a a a")
		},
		"past a session's formatter": func(p *project) {
			p.put("f", "x=1\n")
			p.turn("a", p.put("f", "x=1\nif(x){go()}\n"))
			p.turn("b", p.put("f", "x = 1\nif (x) {\n\tgo()\n}\n"))
			p.blames("f", "- a a a")
		},
		"past a session's move": func(p *project) {
			p.put("f", mine)
			p.turn("a", p.put("f", mine+sum))
			p.turn("b", p.put("f", ""), p.put("g", mine+sum+gap))
			p.blames("g", "- - - a a a b b b")
		},
		"past the user's move": func(p *project) {
			p.turn("a", p.put("f", sum))
			p.put("f", "")
			p.put("g", mine+sum)
			p.blames("g", "- - - a a a")
		},
		"not into a copy": func(p *project) {
			p.turn("a", p.put("f", sum))
			p.put("g", sum)
			p.blames("g", "- - -")
		},
		"not into an undone turn": func(p *project) {
			p.turn("a", p.put("f", ";; note\n"+sum))
			p.turn("b", p.put("f", ";; note\n"+sum+gap))
			p.emit("c", event.Rewind{Turns: []string{"b"}})
			p.blames("f", "a a a a - - -")
		},
	} {
		t.Run(name, func(t *testing.T) { test(newProject(t)) })
	}
}

func TestAForkNamesItsSource(t *testing.T) {
	p := newProject(t)
	p.turn("a", p.put("f", sum))
	events := p.session
	p.save("source", false)
	p.check(p.store.Copy("source", "fork", events, false))
	o := p.origin("f", 2)
	if o.SessionID != "source" || o.Approval.By != event.ByUser || !slices.Equal(o.Prompts, []string{"a"}) || !slices.Equal(o.Reasoning, []string{"Because of a"}) {
		t.Errorf("got %+v", o)
	}
	p.check(p.store.Delete("source"))
	if o := p.origin("f", 2); o.SessionID != "fork" {
		t.Errorf("without the source, got %+v", o)
	}
}

func TestDroppedContentsAreADoubt(t *testing.T) {
	p := newProject(t)
	change := p.put("f", sum)
	change.New, change.Stored.New = "", strings.Repeat("0", 32)
	p.turn("a", change)
	p.save("one", false)
	if answer, err := Find(p.store, change.Path, 1); err != nil || answer.Origin != nil || len(answer.Doubts) != 1 {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func FuzzTakeBack(f *testing.F) {
	f.Add(mine+sum, mine, sum, 4)
	f.Add("a,\n,\n);\n", "a)\n", "a\n,)", 1)
	f.Fuzz(func(t *testing.T, now, old, fresh string, index int) {
		lines := strings.SplitAfter(now, "\n")
		if index < 0 || index >= len(lines) {
			return
		}
		line := lineOf(lines, index)
		for _, sides := range [][2]string{{old, fresh}, {fresh, now}, {now, old}} {
			if line.own() == "" {
				return
			}
			before, _ := takeBack(line, newText(sides[0]), newText(sides[1]))
			if before.own() != line.own() {
				t.Fatalf("%q became %q", line.own(), before.own())
			}
			line = before
		}
	})
}

// Each session has 130 KB: it reads ten files, and edits five, of which one is the file in question.
func BenchmarkAmong1000Sessions(b *testing.B) {
	p := newProject(b)
	source := func(version int) (text string) {
		for i := range 60 {
			text += function(fmt.Sprintf("step%dv%d", i, (version+i)/60))
		}
		return text
	}
	p.put("f.go", mine)
	for i := range 1000 {
		content := source(i)
		for n := range 10 {
			p.emit("read", event.ToolResult{ToolCallID: "c", Text: content + content[:3000], Files: []event.File{{Path: fmt.Sprint(p.dir, "/", n)}}})
		}
		for n := range 4 {
			p.turn("other", p.put(fmt.Sprint(n, ".txt"), content))
		}
		p.turn("edit", p.put("f.go", mine+sum+content))
		p.save(fmt.Sprint("s", i), false)
	}
	for name, line := range map[string]int{"nobody's": 2, "the first session's": 5, "a bracket": 3} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if o := p.origin("f.go", line); (o != nil) != (line == 5) {
					b.Fatalf("got %+v", o)
				}
			}
		})
	}
}

// Sessions and the user add, change and remove functions. A session's changes are hunks, with three lines of context.
func TestEachLineHasItsAuthor(t *testing.T) {
	for seed := range uint64(15) {
		p, random := newProject(t), rand.New(rand.NewPCG(seed, 0))
		var lines, authors []string
		for step := range 14 {
			author, at := fmt.Sprint("t", step), 3*random.IntN(len(lines)/3+1)
			end, fresh := at, slices.Collect(strings.Lines(function(fmt.Sprintf("name%dx", step))))
			if kind := random.IntN(5); at < len(lines) && kind == 0 {
				end, fresh = at+3, nil
			} else if at < len(lines) && kind == 1 {
				at, end, fresh = at+1, at+2, fresh[1:2]
			}
			above, below := lines[max(at-3, 0):at], lines[end:min(end+3, len(lines))]
			old, hunk := slices.Concat(above, lines[at:end], below), slices.Concat(above, fresh, below)
			lines = slices.Replace(lines, at, end, fresh...)
			p.put("f", "\n")
			change := p.put("f", strings.Join(lines, ""))
			change.Old, change.New = event.Bytes(strings.Join(old, "")), event.Bytes(strings.Join(hunk, ""))
			if random.IntN(3) == 0 {
				author = "-"
			} else {
				p.turn(author, change)
			}
			authors = slices.Replace(authors, at, end, slices.Repeat([]string{author}, len(fresh))...)
		}
		p.blames("f", strings.Join(authors, " "))
	}
}
