package catalog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
)

func TestEveryLineReadsBack(t *testing.T) {
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Fields(line)
		m, _ := Find(fields[0], fields[1])
		again := []string{fields[0], fields[1], fmt.Sprint(m.Window), fmt.Sprint(m.MaxOutput), "text", "-"}
		if m.Images {
			again[4] = "images"
		}
		if m.Efforts != nil {
			again[5] = strings.Join(m.Efforts, ",")
		}
		for _, p := range m.Tiers {
			again = append(again, fmt.Sprintf("%d:%g,%g,%g,%g", p.Above, p.Input, p.Output, p.CacheRead, p.CacheWrite))
		}
		if !slices.Equal(again, fields) {
			t.Errorf("%s reads as %s", fields, again)
		}
	}
}

func TestEveryPresetsDefaultIsKnown(t *testing.T) {
	for _, preset := range config.Presets() {
		if m, found := Find(preset.ID, preset.Model); preset.Model != "" && (!found || m.Tiers == nil && preset.ID != "alibaba") {
			t.Errorf("%s/%s is %+v", preset.ID, preset.Model, m)
		}
		if local := preset.KeyVariables == nil; local && strings.Contains(table, "\n"+preset.ID+" ") {
			t.Errorf("%s is a local server, and is in the table", preset.ID)
		}
	}
}

func TestFind(t *testing.T) {
	for id, want := range map[string]bool{"gpt-5": true, "gpt-5-2025-08-07": true, "gpt-5-20250807": true, "gpt": false, "gpt-5-x": false, "": false} {
		if _, found := Find("openai", id); found != want {
			t.Errorf("%q is found: %v", id, found)
		}
	}
}

func TestCost(t *testing.T) {
	m := Model{Tiers: []Tier{{0, 2, 10, 0.2, 2.5}, {200_000, 4, 15, 0.4, 5}}}
	for usage, want := range map[event.Usage]float64{
		{Input: 100_000, Cached: 70_000, CacheWrite: 20_000, Output: 1000}: 0.02 + 0.014 + 0.05 + 0.01,
		{Input: 200_000}: 0.4,
		{Input: 250_000, Cached: 200_000, Output: 1000}: 0.2 + 0.08 + 0.015,
		{Input: 10, Cached: 1000}:                       0.0002,
	} {
		if got, known := m.Cost(usage); !known || math.Abs(got-want) > 1e-12 {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
	if _, known := (Model{}).Cost(event.Usage{Input: 1}); known {
		t.Error("a model with no prices has a cost")
	}
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		Find("zai", "glm-5.3") // among the last lines
	}
}
