package mapping

import (
	"math"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// A meter is how full the context is, and what the session has cost.
type meter struct {
	used, size int
	spent      event.Spending
}

// observe takes one of the root's own events, and reports whether the editor should be told.
func (m *meter) observe(payload event.Payload) bool {
	spent := m.spent.Add(payload)
	switch p := payload.(type) {
	case event.Usage:
		if !p.Summary {
			m.used, m.size = p.Input+p.Output, p.Window
			return true
		}
	case event.CompactionEnd:
		if p.Status == event.StatusCompleted {
			m.used, m.size = p.Used, p.Window
			return true
		}
	case event.Prune:
		m.used, m.size = p.Used, p.Window
		return true
	case event.Rewind:
		if p.Window > 0 {
			m.used, m.size = p.Used, p.Window
			return true
		}
	}
	return spent && m.size > 0 && m.costKnown()
}

// costKnown is false if any part is unknown, since ACP has no way to say "at least".
func (m *meter) costKnown() bool { return m.spent.Priced > 0 && m.spent.Unpriced == 0 }

func (m *meter) update() wire.UsageUpdate {
	update := wire.UsageUpdate{Used: m.used, Size: m.size}
	if dollars := math.Round(m.spent.Cost*1e9) / 1e9; m.costKnown() && !math.IsInf(dollars, 0) {
		update.Cost = wire.Cost{Amount: dollars, Currency: "USD"}
	}
	return update
}

// Resume takes the stored events of a session that is not replayed, so that its cost goes on from theirs.
func (m *Mapper) Resume(stored []event.Event) {
	for _, e := range stored {
		m.meter.observe(e.Payload)
	}
}
