package setup

import (
	"sluice/engine/config"
	"sluice/engine/journal"
	"sluice/engine/storage"
)

// storage says what the sessions take on disk, and what bounds each part.
func (c *checkup) storage(dir string, limit config.Size) {
	if dir == "" {
		return
	}
	usage := storage.Measure(journal.Store{Dir: dir})
	journals := -usage.Outputs
	for _, size := range usage.Sessions {
		journals += size
	}
	c.ok("storage", "journals: %s, sessions: %d; `sluice sessions prune` removes old ones", config.Size(journals), len(usage.Sessions))
	bound := "no cap"
	if limit > 0 {
		bound = "max_storage caps them at " + limit.String()
	}
	c.ok("storage", "saved outputs: %s, stored contents: %s, language servers' caches: %s; %s",
		config.Size(usage.Outputs), config.Size(usage.Contents), config.Size(usage.Caches), bound)
}
