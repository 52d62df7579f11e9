// Package catalog knows hosted models: their limits, efforts and prices.
//
// Its table is generated from the source that NOTICE names, and is searched where it
// lies in the binary, so it costs nothing at launch. The table's first lines name its columns.
package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"time"

	"sluice/engine/event"
)

//go:generate go run ./generate

//go:embed models.txt
var table string

// A Model is a line of the table.
type Model struct {
	// Window is the most tokens that a request may hold, and MaxOutput the most in a reply.
	Window, MaxOutput int
	Images            bool
	// Efforts are the reasoning efforts that it takes, least first.
	Efforts []string
	// Tiers are its prices, for the smallest requests first. There are none if the price is unknown.
	Tiers []Tier
}

// A Tier is the prices, in US dollars for a million tokens, of a request with more than Above tokens of input.
type Tier struct {
	Above                                int
	Input, Output, CacheRead, CacheWrite float64
}

// Find looks for a model by its id, and then by its id without a date.
// The provider is a preset's id or, for one that has no preset, its host.
func Find(provider, id string) (Model, bool) {
	key := [2]string{provider, id}
	result, known := searches.Load(key)
	if !known {
		result, _ = searches.LoadOrStore(key, search(provider, id))
	}
	if m := result.(*Model); m != nil {
		return *m, true
	}
	return Model{}, false
}

// searches has what each search found, since every step and call asks about the same model.
var searches sync.Map

func search(provider, id string) *Model {
	if _, rest, found := strings.Cut(table, "\n"+provider+" "+id+"\t"); found {
		line, _, _ := strings.Cut(rest, "\n")
		return new(parse(line))
	}
	for _, layout := range []string{"-2006-01-02", "-20060102"} {
		end := max(len(id)-len(layout), 0)
		if _, err := time.Parse(layout, id[end:]); err == nil {
			return search(provider, id[:end])
		}
	}
	return nil
}

// parse checks nothing, since a test reads every line back.
func parse(line string) (m Model) {
	fields := strings.Fields(line)
	_, _ = fmt.Sscan(line, &m.Window, &m.MaxOutput)
	m.Images = fields[2] == "images"
	if fields[3] != "-" {
		m.Efforts = strings.Split(fields[3], ",")
	}
	for _, field := range fields[4:] {
		var t Tier
		_, _ = fmt.Sscanf(field, "%d:%g,%g,%g,%g", &t.Above, &t.Input, &t.Output, &t.CacheRead, &t.CacheWrite)
		m.Tiers = append(m.Tiers, t)
	}
	return m
}

// Cost returns what a request cost in US dollars, if the price is known. One tier applies to all its tokens.
func (m Model) Cost(u event.Usage) (dollars float64, known bool) {
	if len(m.Tiers) == 0 {
		return 0, false
	}
	price := m.Tiers[0]
	for _, tier := range m.Tiers {
		if u.Input > tier.Above {
			price = tier
		}
	}
	uncached := max(u.Input-u.Cached-u.CacheWrite, 0)
	return (float64(uncached)*price.Input + float64(u.Cached)*price.CacheRead +
		float64(u.CacheWrite)*price.CacheWrite + float64(u.Output)*price.Output) / 1e6, true
}
