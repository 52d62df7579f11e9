package event

import (
	"maps"
	"slices"
)

// Types lists the types that this release knows, sorted.
func Types() []Type { return slices.Sorted(maps.Keys(decoders)) }
