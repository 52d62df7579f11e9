package event

import "testing"

func TestSpendingString(t *testing.T) {
	for spent, want := range map[Spending]string{
		{}:                                   "unknown",
		{Unpriced: 2}:                        "unknown",
		{Priced: 1}:                          "$0.00",
		{Priced: 1, Cost: 0.003}:             "$0.003",
		{Priced: 1, Cost: 1e-7}:              "$0.0001",
		{Priced: 1, Cost: 12.3, Unpriced: 1}: "at least $12.30",
	} {
		if got := spent.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
