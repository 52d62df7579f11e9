package config

import (
	"errors"
	"strconv"
	"strings"

	"sluice/engine/config/internal/tree"
)

// A Choice is what the settings say of a choice of model. Its fields are as in [llm.Endpoint].
type Choice struct {
	Provider, BaseURL, Flavor, Model string
	// Price is nil unless the user has stated one.
	Price *Price
}

// A Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Describe says what a choice of model names; "" is the default. Unlike [Settings.Endpoint], it reads no file.
func (s Settings) Describe(choice string) Choice {
	p, id := s.resolve(choice)
	return Choice{Provider: p.id, BaseURL: p.baseURL, Flavor: p.flavor, Model: id, Price: p.model(id).price}
}

// price decodes a model's price. The cache costs what input does, unless it has prices of its own.
func (d *decoder) price(n *tree.Node) *Price {
	if len(d.fields(n, "input", "output", "cache_read", "cache_write")) == 0 {
		return nil
	}
	if d.text(n.Get("input")) == "" || d.text(n.Get("output")) == "" {
		d.fail(n, "a price needs both input and output, in dollars for a million tokens")
	}
	read := func(name string, amount float64) float64 {
		d.parse(n.Get(name), func(text string) error { return dollars(&amount, text) })
		return amount
	}
	input := read("input", 0)
	return &Price{input, read("output", 0), read("cache_read", input), read("cache_write", input)}
}

func dollars(to *float64, text string) (err error) {
	*to, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if inRange := *to >= 0 && *to <= 1e9; err != nil || !inRange {
		return errors.New("must be an amount in US dollars, such as 5 or 0.25")
	}
	return nil
}
