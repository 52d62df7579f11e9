package event

import (
	"fmt"
	"strings"
)

// SubagentUsage repeats the [Usage] of a subagent at any depth, so that a session's own journal has all that it spent.
type SubagentUsage Usage

// Spending is the sum of requests' [Usage].
type Spending struct {
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
	// Cost is in US dollars. It covers the Priced requests, and not the Unpriced.
	Cost     float64 `json:"cost"`
	Priced   int     `json:"priced"`
	Unpriced int     `json:"unpriced"`
}

// Add counts a [Usage] or a [SubagentUsage], and reports whether the payload was one.
func (s *Spending) Add(payload Payload) bool {
	switch p := payload.(type) {
	case SubagentUsage:
		return s.Add(Usage(p))
	case Usage:
		s.Input, s.Cached, s.Output = s.Input+p.Input, s.Cached+p.Cached, s.Output+p.Output
		if p.Priced {
			s.Cost, s.Priced = s.Cost+p.Cost, s.Priced+1
		} else {
			s.Unpriced++
		}
		return true
	}
	return false
}

// String gives the cost: "$0.42", "at least $0.42" or "unknown".
func (s Spending) String() string {
	amount := fmt.Sprintf("$%.2f", s.Cost)
	if s.Cost > 0 && s.Cost < 0.01 { // which must not read as free
		amount = strings.TrimRight(fmt.Sprintf("$%.4f", max(s.Cost, 0.0001)), "0")
	}
	switch {
	case s.Priced == 0:
		return "unknown"
	case s.Unpriced > 0:
		return "at least " + amount
	}
	return amount
}
