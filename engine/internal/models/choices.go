package models

import (
	"context"
	"regexp"
	"slices"

	"sluice/engine/config"
	"sluice/engine/internal/models/catalog"
	"sluice/engine/llm/dialects"
)

// DefaultEffort is the choice that leaves reasoning effort to the provider.
const DefaultEffort = "default"

// maxOffered is how many of one server's models the picker shows.
const maxOffered = 50

// cannotChat matches the names of models that are made for other work. Few lists say what a model is for.
const cannotChat = `(?i)embed|rerank|moderation|transcribe|whisper|realtime|dall-e|davinci|babbage|minilm|` +
	`\b(tts|audio|speech|live|image|imagen|imagine|video|sora|veo|ocr|guard|bge|aqa)\b`

// offer picks the ids for the picker, in the server's order. Of too many, it keeps those that the catalog has.
func offer(provider string, listed []dialects.Model) (ids []string) {
	if len(listed) < 2 { // a lone model is served under any name, so it is the one in use
		return nil
	}
	var known []string
	unfit := regexp.MustCompile(cannotChat)
	for _, model := range listed {
		if unfit.MatchString(model.ID) || len(known) == maxOffered {
			continue
		}
		ids = append(ids, model.ID)
		if _, found := catalog.Find(provider, model.ID); found {
			known = append(known, model.ID)
		}
	}
	if len(ids) > maxOffered && known != nil {
		return known
	}
	return ids[:min(len(ids), maxOffered)]
}

// List has the server of a choice asked for its models, unless they are known, and does not wait.
// It leaves a server whose key comes from a command to the first request, since the command may prompt.
func (s Source) List(settings config.Settings, choice string) {
	if s.Dialect != nil || settings.Window(choice) > 0 {
		return
	}
	if endpoint, err := settings.Endpoint(choice); err == nil && endpoint.KeySource == nil {
		l := s.Listings.of(endpoint.BaseURL)
		if l.ask(endpoint); l.latest().down {
			l.askAgain(endpoint)
		}
	}
}

// AwaitList is [Source.List], and gives the list a moment to arrive.
func (s Source) AwaitList(ctx context.Context, settings config.Settings, choice string) {
	s.List(settings, choice)
	if l := s.Listings.of(settings.Describe(choice).BaseURL); l.request.Load() != nil {
		l.await(ctx)
	}
}

// Choices lists the settings' models, then what their servers and that of the current choice have offered so far.
func (s Source) Choices(settings config.Settings, current string) []string {
	choices := settings.Choices()
	var servers []config.Choice
	listed := map[string]bool{}
	for _, choice := range append(slices.Clip(choices), current) {
		c := settings.Describe(choice)
		if !slices.ContainsFunc(servers, func(other config.Choice) bool { return other.Provider == c.Provider }) {
			servers = append(servers, c)
		}
		if slices.Contains(choices, choice) {
			listed[c.Provider+"/"+c.Model] = true
		}
	}
	for _, server := range servers {
		for _, id := range s.Listings.of(server.BaseURL).latest().offered {
			if choice := server.Provider + "/" + id; !listed[choice] {
				choices = append(choices, choice)
			}
		}
	}
	if current != "" && !slices.Contains(choices, current) {
		choices = append(choices, current)
	}
	return choices
}

// AllEfforts lists the efforts that may be asked of any model.
func AllEfforts() []string { return append([]string{DefaultEffort}, config.Efforts()...) }

// Efforts lists what a choice of model takes: all for one that is unknown, and none for one that does not reason.
func (s Source) Efforts(settings config.Settings, choice string) []string {
	switch entry, found := s.entry(settings.Describe(choice)); {
	case !found:
		return AllEfforts()
	case entry.Efforts == nil:
		return nil
	default:
		return append([]string{DefaultEffort}, entry.Efforts...)
	}
}

// NearestEffort returns the first of a model's efforts from wanted upwards, or else its highest.
func NearestEffort(wanted string, efforts []string) string {
	all := AllEfforts()
	nearest := DefaultEffort
	for _, nearest = range efforts {
		if slices.Index(all, nearest) >= slices.Index(all, wanted) {
			break
		}
	}
	return nearest
}
