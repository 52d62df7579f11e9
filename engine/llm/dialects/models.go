package dialects

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/failure"
	"sluice/engine/llm/internal/quirks"
	"sluice/engine/llm/internal/stream"
	"sluice/engine/llm/internal/transport"
)

// A Model is an entry of a provider's list.
type Model struct {
	ID string
	// Window is the context's size in tokens, or 0 where the server does not say.
	Window int
	// MaxOutput is the longest reply, or 0 where the server does not say.
	MaxOutput int
}

// Every dialect that [For] returns is an authenticator.
type authenticator interface {
	Header(llm.Endpoint) http.Header
}

// maxPages stops a server that always has more.
const maxPages = 50

// Models lists the models at e's base URL, in the server's order.
// Its error is an [*llm.Error], or the context's.
func Models(ctx context.Context, e llm.Endpoint) ([]Model, error) {
	var models []Model
	seen, path := map[string]bool{}, "models"
	for range maxPages {
		page, list, err := fetch(ctx, e, path)
		if err != nil {
			return nil, err
		}
		before := len(models)
		for _, entry := range list {
			if model := readModel(e, entry); model.ID != "" && !seen[model.ID] {
				models, seen[model.ID] = append(models, model), true
			}
		}
		if !page.Get("has_more").Bool() || len(models) == before {
			break
		}
		path = "models?after_id=" + url.QueryEscape(models[len(models)-1].ID)
	}
	sizes := loaded(ctx, e)
	for i, model := range models {
		models[i].Window = cmp.Or(sizes.window(model.ID), model.Window)
	}
	return models, nil
}

// fetch gets one page and finds the list in it.
func fetch(ctx context.Context, e llm.Endpoint, path string) (page gjson.Result, list []gjson.Result, err error) {
	api, err := For(e.Dialect)
	if err != nil {
		return page, nil, failure.Permanent(llm.Rejected, err.Error())
	}
	response, err := transport.Send(ctx, e, path, api.(authenticator).Header, nil)
	if err != nil {
		return page, nil, err
	}
	defer response.Close()
	data, err := stream.ReadAll(response)
	if err != nil {
		return page, nil, err
	}
	if text := string(data); body.IsJSON(text, "") {
		page = gjson.Parse(text)
	}
	for _, found := range []gjson.Result{page.Get("data"), page.Get("models"), page} {
		if found.IsArray() {
			return page, found.Array(), nil
		}
	}
	switch {
	case page.Get("object").Str == "list": // Ollama, before any model is pulled
		return page, nil, nil
	case page.Get("error").Exists():
		return page, nil, failure.InStream(data, response.Key())
	}
	return page, nil, failure.Permanent(llm.Malformed, "The provider's answer is not a list of models. Check the base URL, which usually ends in /v1.")
}

func readModel(e llm.Endpoint, entry gjson.Result) Model {
	first := func(paths ...string) int {
		for _, path := range paths {
			if n := entry.Get(path).Int(); n > 0 {
				return int(n)
			}
		}
		return 0
	}
	model := Model{
		ID: strings.TrimPrefix(cmp.Or(entry.Get("id").Str, entry.Get("name").Str, entry.Str), quirks.Of(e).ListPrefix),
		// The size that is being served comes before the size that the model could have.
		Window: first("meta.n_ctx", "loaded_context_length", "max_model_len", "max_input_tokens",
			"context_length", "context_window", "max_context_length"),
		MaxOutput: first("max_completion_tokens", "top_provider.max_completion_tokens", "max_output_tokens"),
	}
	if entry.Get("max_input_tokens").Exists() { // elsewhere, max_tokens may be the window
		model.MaxOutput = cmp.Or(model.MaxOutput, first("max_tokens"))
	}
	return model
}
