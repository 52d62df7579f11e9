package dialects

import (
	"context"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/quirks"
)

// LoadedWindow returns the context size that a local server gave e's model when
// it loaded it, which may be far below the model's own. A server loads a model at
// its first request, so ask once a reply has begun. It returns 0 if the server does
// not say, and sends nothing to one that has no such route.
func LoadedWindow(ctx context.Context, e llm.Endpoint) int { return loaded(ctx, e).window(e.Model) }

// windows holds context sizes by model.
type windows map[string]int

func (w windows) window(model string) int {
	return max(w[model], w[model+":latest"]) // Ollama's tag for a name that has none
}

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
