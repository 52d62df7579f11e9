package recovery

import (
	"strings"
	"testing"

	"sluice/engine/llm"
)

func TestObserve(t *testing.T) {
	type step struct{ bytes, tokens int }
	for name, c := range map[string]struct {
		steps []step
		want  int
	}{
		"an honest server":          {[]step{{8000, 2000}, {16000, 4000}, {30000, 7500}}, 0},
		"the oldest are dropped":    {[]step{{8000, 2000}, {16000, 4000}, {22000, 3300}}, 4000},
		"cut to the window":         {[]step{{16000, 4000}, {24000, 4096}, {26000, 4096}}, 4096},
		"a compaction":              {[]step{{80000, 20000}, {9000, 1400}}, 0},
		"old reasoning is let go":   {[]step{{16000, 9000}, {17000, 4300}}, 0},
		"only the uncached counted": {[]step{{16000, 4000}, {24000, 2000}, {30000, 1500}, {30020, 30}}, 0},
		"a made-up count":           {[]step{{16000, 2500}, {17000, 2500}}, 0},
		"no count":                  {[]step{{16000, 4000}, {17000, 0}}, 0},
	} {
		var d detector
		for i, s := range c.steps {
			got := d.observe(llm.Request{System: strings.Repeat("x", s.bytes)}, s.tokens)
			if last := i == len(c.steps)-1; last && got != c.want || !last && got != 0 {
				t.Errorf("%s, step %d: got %d", name, i, got)
			}
		}
	}
}

func TestTextOfFewTokensIsNoSignWhenReasoningIsLetGo(t *testing.T) {
	for _, line := range []string{"Здравствуйте, программисты! ", "name" + strings.Repeat(" ", 40) + "|\n"} {
		var d detector
		text := strings.Repeat(line, 80_000/len(line))
		d.observe(llm.Request{System: text}, 15_000)
		if got := d.observe(llm.Request{System: text + "Next."}, 10_000); got != 0 {
			t.Errorf("%q: got %d", line, got)
		}
	}
}
