package coalesce

import "sluice/engine/event"

// Drain is [Queue.Take] for a consumer that must not wait: it is empty if nothing is waiting.
func (q *Queue) Drain() []event.Event {
	q.mu.Lock()
	empty := len(q.waiting) == 0
	q.mu.Unlock()
	if empty {
		return nil
	}
	return q.Take()
}
