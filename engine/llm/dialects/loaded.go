package dialects

import (
	"context"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/quirks"
)

// windows holds context sizes by model.
type windows map[string]int

func (w windows) window(model string) int {
	return max(w[model], w[model+":latest"]) // Ollama's tag for a name that has none
}

// loaded returns the context size that a local server gave each model when it loaded it,
// which may be far below the model's own. It sends nothing to a server that has no such route.
func loaded(ctx context.Context, e llm.Endpoint) windows {
	server := quirks.Of(e)
	if server.LoadedPath == "" {
		return nil
	}
	_, list, _ := fetch(ctx, e, server.LoadedPath) // an older server lacks the route
	sizes := windows{}
	for _, entry := range list {
		sizes[readModel(e, entry).ID] = max(int(entry.Get(server.LoadedField).Int()), 0)
	}
	return sizes
}
