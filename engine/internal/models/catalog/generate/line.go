package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/config"
)

// An entry is a chat model as the package has it. A field that is not here is an error.
type entry struct {
	ID                       string
	Reasoning                bool
	Input                    []string
	ContextWindow, MaxTokens int
	Cost                     struct {
		prices
		Tiers []prices
	}
	// ThinkingLevelMap has null for a level that the model lacks.
	ThinkingLevelMap map[string]*string
	Compat           map[string]any

	Name, API, Provider, BaseURL, Type, InputLimits, PromptCache, Headers json.RawMessage // not used
}

type prices struct {
	InputTokensAbove                     int
	Input, Output, CacheRead, CacheWrite float64
}

// lines turns a provider's file, which is keyed by API and then by "chat:ID", into lines of the table.
func lines(provider string, file []byte) (found []string, err error) {
	var byAPI map[string]map[string]json.RawMessage
	if err := json.Unmarshal(file, &byAPI); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, entries := range byAPI {
		for key, raw := range entries {
			if !strings.HasPrefix(key, "chat:") {
				continue
			}
			var e entry
			decoder := json.NewDecoder(bytes.NewReader(raw))
			decoder.DisallowUnknownFields()
			if err := cmp.Or(decoder.Decode(&e), e.check()); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if seen[e.ID] {
				return nil, fmt.Errorf("%s comes twice", e.ID)
			}
			found, seen[e.ID] = append(found, e.line(provider)), true
		}
	}
	if len(found) == 0 {
		return nil, errors.New("it has no chat model")
	}
	return found, nil
}

func (e *entry) check() error {
	switch {
	case len(strings.Fields(e.ID)) != 1:
		return errors.New("its id is not one word")
	case e.ContextWindow < 1000 || e.MaxTokens < 1:
		return errors.New("it lacks a limit")
	case !slices.Contains(e.Input, "text"):
		return errors.New("it takes no text")
	}
	for level, sent := range e.ThinkingLevelMap {
		if level != "off" && (!slices.Contains(config.Efforts(), level) || sent != nil && !strings.EqualFold(*sent, level)) {
			return fmt.Errorf("its effort %s is not one that sluice sends", level)
		}
	}
	above := 0
	for _, tier := range e.Cost.Tiers {
		if tier.InputTokensAbove <= above {
			return errors.New("its tiers are out of order")
		}
		above = tier.InputTokensAbove
	}
	return nil
}

func (e *entry) line(provider string) string {
	input := "text"
	if slices.Contains(e.Input, "image") {
		input = "images"
	}
	line := fmt.Appendf(nil, "%s %s\t%d %d %s %s", provider, e.ID, e.window(), e.MaxTokens, input, cmp.Or(strings.Join(e.efforts(), ","), "-"))
	// The package has zero or less for a price that it does not know, and zero for a cache that has no price of its own.
	if e.Cost.Input > 0 && e.Cost.Output > 0 {
		for _, p := range append([]prices{e.Cost.prices}, e.Cost.Tiers...) {
			line = fmt.Appendf(line, " %d:%.6g,%.6g,%.6g,%.6g", p.InputTokensAbove, p.Input, p.Output, cmp.Or(p.CacheRead, p.Input), cmp.Or(p.CacheWrite, p.Input))
		}
	}
	return string(line)
}

// window is the limit on input. OpenAI keeps 128,000 tokens of these two windows for the reply.
func (e *entry) window() int {
	if strings.Contains(e.ID, "gpt-") && (e.ContextWindow == 400_000 || e.ContextWindow == 1_050_000) {
		return e.ContextWindow - 128_000
	}
	return e.ContextWindow
}

func (e *entry) efforts() (taken []string) {
	if !e.Reasoning {
		return nil
	}
	for _, effort := range config.Efforts() {
		sent, stated := e.ThinkingLevelMap[strings.Replace(effort, "none", "off", 1)]
		takes := sent != nil
		switch {
		case effort == "none" && e.ID == "claude-sonnet-5-5": // which the dialect sends as thinking between tools only
			takes = true
		case stated:
		case e.Compat["supportsReasoningEffort"] == false: // its reasoning is only off or on
			takes = effort == "none" || effort == "high"
		default:
			takes = effort != "xhigh" && effort != "max"
		}
		if takes {
			taken = append(taken, effort)
		}
	}
	return taken
}
