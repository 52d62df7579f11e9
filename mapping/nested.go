package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// A script may make a thousand calls. The first few of each kind get cards, as does
// any that the user is asked about. The rest are folded into the script's own card.
const (
	maxNestedCards = 20
	// maxListed is how many changed files, and how many failures, of folded calls are named.
	maxListed = 20
)

// A tally is what a card knows of the calls that its call has made.
type tally struct {
	cards   map[event.ToolKind]int
	folded  []toolCount // in the order of each tool's first call
	latest  string      // a folded call that started lately
	changed []string
	failed  []string
}

type toolCount struct {
	name  string
	count int
}

// A foldedCall is a nested call that has no card, and no result yet.
type foldedCall struct {
	event.ToolCall
	parent *card
}

// fold reports whether an event is about a call that has no card, and if so takes it in.
// Only stored events decide that, so a replay folds the same calls.
func (t *thread) fold(e event.Event) bool {
	switch p := e.Payload.(type) {
	case event.ToolCall:
		parent := t.open[p.ParentID]
		if parent == nil || parent.tally.admit(t.m.tools.Traits(p.Name).Kind) {
			return false
		}
		t.folded[p.ToolCallID] = foldedCall{p, parent}
		return true
	case event.Waiting:
		if p.ChildID == "" {
			t.unfold(p.ToolCallID)
		}
	case event.AskOpened: // a subagent's, which is not replayed
		t.unfold(p.ToolCallID)
	case event.Approval:
		call, ok := t.folded[p.ToolCallID]
		if ok {
			call.Arguments = cmp.Or(p.Arguments, call.Arguments)
			t.folded[p.ToolCallID] = call
		}
		return ok
	case event.ToolUpdated:
		call, ok := t.folded[p.ToolCallID]
		if ok && p.Kind == event.ToolStarted {
			call.parent.showLatest(call, e.Time)
		}
		return ok
	case event.ToolResult:
		call, ok := t.folded[p.ToolCallID]
		if ok {
			delete(t.folded, p.ToolCallID)
			call.parent.tally.add(t.m, call, p)
		}
		return ok
	}
	return false
}

// unfold gives a folded call a card after all.
func (t *thread) unfold(id string) {
	if call, ok := t.folded[id]; ok {
		delete(t.folded, id)
		t.commit(id, call.Name, call.Arguments)
	}
}

func (f foldedCall) title(m *Mapper) string {
	return TitleWith(m.tools.Traits(f.Name), f.Name, f.Arguments, m.cwd)
}

// admit reports whether a call of that kind gets a card, and books it.
func (y *tally) admit(kind event.ToolKind) bool {
	if y.cards == nil {
		y.cards = map[event.ToolKind]int{}
	}
	y.cards[kind]++
	return y.cards[kind] <= maxNestedCards
}

func (y *tally) add(m *Mapper, call foldedCall, result event.ToolResult) {
	i := slices.IndexFunc(y.folded, func(c toolCount) bool { return c.name == call.Name })
	if i < 0 {
		i, y.folded = len(y.folded), append(y.folded, toolCount{name: call.Name})
	}
	y.folded[i].count++
	if result.Outcome != event.OutcomeOK {
		y.failed = append(y.failed, fmt.Sprintf("%s (%s)", call.title(m), result.Outcome))
	}
	for _, change := range result.Changes {
		if change.Kind != event.KindFolder {
			y.changed = append(y.changed, flat(relative(m.cwd, change.Path)))
		}
	}
}

// showLatest brings a script's card up to date as a folded call starts. One that
// only looks is soon over, so it is shown only if the card has been still for a while.
func (c *card) showLatest(call foldedCall, now int64) {
	m := c.thread.m
	brief := m.tools.Traits(call.Name).Effect == event.EffectNone && now-c.output.paidAt < intervalMs
	if c.isOpen() && !brief && c.output.afford(shortPiece+1, now) {
		c.tally.latest = call.title(m)
		c.setContent(c.running()...)
		c.flush()
	}
}

// running is the content of a card whose call is under way.
func (c *card) running() []wire.ToolContent {
	var latest []wire.ToolContent
	if c.tally.latest != "" {
		latest = plainText("Latest: " + c.tally.latest)
	}
	script := stretch(c.args().soFar(c.traits.Args.Script), 0, window)
	c.output.beside = len(script)
	return slices.Concat(codeBlock(scriptLanguage, script), plainText(c.tally.counts()), latest, plainText(c.output.status), codeBlock("", c.output.tail))
}

// counts says how many calls have ended without a card, or is empty if none has.
func (y *tally) counts() string {
	var parts []string
	for _, c := range y.folded {
		parts = append(parts, fmt.Sprintf("%d × %s", c.count, oneLine(c.name)))
	}
	if parts == nil {
		return ""
	}
	return "More calls, without cards: " + strings.Join(firstOf(parts), ", ")
}

// content is all that a finished card says of them.
func (y *tally) content() []wire.ToolContent {
	slices.Sort(y.changed)
	var lines []string
	for _, name := range firstOf(slices.Compact(y.changed)) {
		lines = append(lines, "Changed "+name)
	}
	lines = append(lines, firstOf(y.failed)...)
	return append(plainText(y.counts()), codeBlock("", strings.Join(lines, "\n"))...)
}

func firstOf(items []string) []string {
	if more := len(items) - maxListed; more > 0 {
		return append(items[:maxListed:maxListed], fmt.Sprintf("%d more", more))
	}
	return items
}
