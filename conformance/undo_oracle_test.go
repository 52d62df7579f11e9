//go:build unix

package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// A world holds each file's content. One that is not there has none.
type world map[string]string

// An oracleTurn is a prompt, and the world before it and after each change that is on record.
type oracleTurn struct {
	prompt string
	worlds []world
}

// An oracleThread is a session in a process of its own.
type oracleThread struct {
	*undoable
	standing, undone []oracleTurn
}

// An oracle does things at random in one workspace, and knows what must come of them.
type oracle struct {
	*rand.Rand
	t     *testing.T
	place *editor.Place
	now   world
	count int
}

var oracleFiles = []string{"a", "b", "d/c", "d/e f"}

func TestUndoAgreesWithAnOracle(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			o := &oracle{Rand: rand.New(rand.NewPCG(seed, 17)), t: t, place: editor.NewPlace(t), now: world{}}
			threads := []*oracleThread{o.open(), o.open()}
			for step := range 70 {
				did := o.step(threads[o.IntN(2)])
				t.Log(step, did)
				for _, name := range oracleFiles {
					if exists := o.place.Exists(name); exists != (o.now[name] != "") || exists && o.place.Read(name) != o.now[name] {
						t.Fatalf("%s (which exists: %v) should hold %.20q", name, exists, o.now[name])
					}
				}
			}
		})
	}
}

func (o *oracle) open() *oracleThread {
	m := model.New(o.t, model.Chat)
	m.AllowRewrites()
	e := editor.Start(o.t, editor.Config{Model: m, Place: o.place, Mode: event.ModeFull, Binary: true, Env: windowOf(1_000_000)})
	return &oracleThread{undoable: &undoable{o.t, m, e, e.NewSession()}}
}

func (o *oracle) step(th *oracleThread) string {
	switch n := o.IntN(20); {
	case n < 2:
		name := o.pick()
		o.now[name] = o.content()
		o.place.Write(name, o.now[name])
		return "the user saves " + name
	case n < 3 && len(th.standing)+len(th.undone) > 0: // a session is stored from its first prompt
		th.restart()
		return "restart"
	case n < 8:
		if th.s.Run("/undo"); len(th.standing) > 0 {
			turn := pop(&th.standing)
			th.undone = append(th.undone, turn)
			backward := slices.Clone(turn.worlds)
			slices.Reverse(backward)
			o.restore(backward)
		}
		return "undo"
	case n < 11:
		if th.s.Run("/redo"); len(th.undone) > 0 {
			turn := pop(&th.undone)
			th.standing = append(th.standing, turn)
			o.restore(turn.worlds)
		}
		return "redo"
	}
	return o.prompt(th)
}

func pop(turns *[]oracleTurn) oracleTurn {
	last := (*turns)[len(*turns)-1]
	*turns = (*turns)[:len(*turns)-1]
	return last
}

// restore moves each file that is as it was at some point of the turn. Any other is somebody else's work.
// A file that cannot be moved to its other name for that reason is not removed.
func (o *oracle) restore(worlds []world) {
	from, to := worlds[0], worlds[len(worlds)-1]
	fits := func(name string) bool {
		return slices.ContainsFunc(worlds, func(w world) bool { return w[name] == o.now[name] })
	}
	unplaced := map[string]bool{}
	for _, name := range oracleFiles {
		for i, w := range worlds[1:] {
			if !fits(name) && to[name] != "" && worlds[i][name] == "" && w[name] != "" {
				unplaced[w[name]] = true
			}
		}
	}
	for _, name := range oracleFiles {
		if !fits(name) {
			continue
		}
		result := to[name]
		for i, w := range worlds[1:] {
			if o.now[name] != "" && to[name] == "" && w[name] == "" && unplaced[worlds[i][name]] {
				result = from[name]
			}
		}
		o.now[name] = result
	}
}

func (o *oracle) pick() string { return oracleFiles[o.IntN(len(oracleFiles))] }

// content is new each time, at both ends. Some is long enough for hunks.
func (o *oracle) content() string {
	o.count++
	return fmt.Sprintf("v%d\n%sv%[1]d\n", o.count, strings.Repeat("line\n", []int{0, 2000}[o.IntN(2)]))
}

// edit scripts a change by a file tool.
func (o *oracle) edit(m *model.Server) {
	name := o.pick()
	m.Reply(model.Call("read", "file_path", name, "limit", 1))
	if first, _, exists := strings.Cut(o.now[name], "\n"); exists && o.IntN(2) == 0 {
		o.count++
		mark := fmt.Sprint("v", o.count, "\n")
		o.now[name] = strings.ReplaceAll(o.now[name], first+"\n", mark)
		m.Reply(model.Call("edit", "file_path", name, "old_string", first+"\n", "new_string", mark, "replace_all", true))
	} else {
		o.now[name] = o.content()
		m.Reply(model.Write(name, o.now[name]))
	}
}

// command returns a script that makes a change.
func (o *oracle) command() string {
	name, other := o.pick(), o.pick()
	switch n := o.IntN(5); {
	case n == 0:
		o.now["d/c"], o.now["d/e f"] = "", ""
		return "rm -rf d"
	case n == 1 && o.now[name] != "" && name != other:
		o.now[other], o.now[name] = o.now[name], ""
		return fmt.Sprintf("mkdir -p d; mv '%s' '%s'", name, other)
	case n == 2: // too large for the journal
		o.count++
		o.now[name] = fmt.Sprintf("v%d\n%s", o.count, strings.Repeat("large\n", 50_000))
		return fmt.Sprintf("mkdir -p d; (echo v%d; yes large | head -n 50000) > '%s'", o.count, name)
	}
	o.now[name] = o.content()
	return fmt.Sprintf("mkdir -p d; printf %%s '%s' > '%s'", o.now[name], name)
}

// prompt runs a turn of a few changes, which ends well, is cancelled or is killed.
func (o *oracle) prompt(th *oracleThread) string {
	o.count++
	turn := oracleTurn{fmt.Sprint("prompt-", o.count), []world{maps.Clone(o.now)}}
	did := turn.prompt
	record := func(what string) { turn.worlds, did = append(turn.worlds, maps.Clone(o.now)), did+", "+what }
	for range 1 + o.IntN(3) {
		child := o.IntN(4) == 0
		if child {
			th.m.Reply(delegate("child"))
		}
		if o.IntN(2) == 0 {
			o.edit(th.m)
			record("edit")
		} else {
			th.m.Reply(model.Bash(fmt.Sprint(o.command(), "; exit ", o.IntN(2))))
			record("command")
		}
		if child {
			th.m.Reply(model.Text("Reported."))
		}
	}
	if ending := o.IntN(6); ending > 1 {
		th.m.Reply(model.Text("Done."))
		th.s.Run(turn.prompt)
	} else {
		script := o.command()
		mark := fmt.Sprint(turn.prompt, " waits")
		th.m.Reply(model.Bash(fmt.Sprintf("%s; echo %s 'waits'; while kill -0 $PPID; do sleep 0.1; done", script, turn.prompt)))
		pending := th.s.Prompt(turn.prompt)
		th.s.WaitCard("the command's change", func(c editor.Card) bool { return c.Shows(mark) })
		if ending == 0 {
			th.s.Cancel()
			pending.Ends("cancelled")
			record("cancelled command")
		} else { // what the command did is not on record, and stays
			th.e.Kill()
			th.restart()
			did += ", killed command"
		}
	}
	th.standing, th.undone = append(th.standing, turn), nil
	var want []string
	for _, turn := range th.standing {
		want = append(want, turn.prompt)
	}
	equal(o.t, "the prompts in context", regexp.MustCompile(`prompt-\d+`).FindAllString(strings.Join(usersWords(th.m.LastRequest()), " "), -1), want)
	return did
}
