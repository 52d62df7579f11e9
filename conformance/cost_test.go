package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// pricedSettings make a thousand tokens of input cost a dollar with the model fake, and leave other unpriced.
func pricedSettings(m *model.Server) string {
	return providerSettings(m.URL, m.Dialect, "{fake: {price: {input: 1000, output: 0, cache_read: 100}}, other: {}}")
}

// presetSettings reach the fake model as they would a gateway to a preset.
func presetSettings(m *model.Server, preset, models string) string {
	return fmt.Sprintf("providers:\n  box: {preset: %s, base_url: %q, dialect: %s, models: %s}\n", preset, m.URL, m.Dialect, models)
}

func TestCostCountsSubagentsAndCompactionsAndOutlivesTheProcess(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	dollar := model.Usage(1000, 0, 10)
	m.ReplyTo("Delegate.", delegate("Child."), dollar)
	m.ReplyTo("Child.", delegate("Grandchild."), dollar)
	m.ReplyTo("Grandchild.", model.Text("Found."), model.Usage(1000, 1000, 10))
	m.Always(model.Text("Done."), dollar)
	e := editor.Start(t, editor.Config{Settings: pricedSettings(m)})
	s := e.NewSession()
	equal(t, "the cost of five requests, one of them cached", s.Run("Delegate.").Usage.Cost, "4.1 USD")
	contains(t, "the status", s.Run("/status").Answer(), "5000 in, 50 out", "$4.10")
	equal(t, "the cost with a compaction", s.Run("/compact").Usage.Cost, "5.1 USD")

	e.Settings(strings.Replace(pricedSettings(m), "1000", "2000", 1)) // past requests keep their price
	e = e.Restart()
	equal(t, "the cost after a load", e.Load(s.ID).View().Usage.Cost, "5.1 USD")
	e = e.Restart()
	s = e.Resume(s.ID)
	equal(t, "the cost after a resume and a request", s.Run("More.").Usage.Cost, "7.1 USD")
	contains(t, "the list", e.Sluice(nil, "", "sessions").Stdout, "  $7.10")

	s.Set("model", "box/other")
	equal(t, "the cost with a part unknown", s.Run("More.").Usage.Cost, "")
	contains(t, "the status", s.Run("/status").Answer(), "at least $7.10", "1 of 8 requests")
	contains(t, "the list", e.Sluice(nil, "", "sessions").Stdout, "at least $7.10")
	contains(t, "the list as JSON", e.Sluice(nil, "", "sessions", "--json").Stdout, `"cost":7.1,"unpriced":1`)
}

func TestWhatASubagentSpentOutlivesACrash(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.ReplyTo("Delegate.", delegate("Child."), model.Usage(1000, 0, 10))
	m.ReplyTo("Child.", model.Read("missing.txt"), model.Usage(2000, 0, 10))
	m.ReplyTo("missing.txt", gate)
	e := editor.Start(t, editor.Config{Settings: pricedSettings(m), Binary: true})
	s := e.NewSession()
	s.Prompt("Delegate.")
	gate.Reached()
	s.Wait("the subagent's cost, while it runs", func(v editor.View) bool { return v.Usage.Cost == "3 USD" })
	e.Kill()
	equal(t, "the subagent's requests on record", len(editor.Payloads[event.SubagentUsage](s.Journal())), 1)
}

func TestBudgetEndsATurnAndItsSubagents(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.ReplyTo("Delegate.", delegate("Child."), model.Usage(100, 0, 10))
	m.ReplyTo("Child.", model.Read("."), model.Usage(2000, 0, 10))
	m.ReplyTo("Go on.", model.Text("Done."), model.Usage(100, 0, 10))
	s := editor.Start(t, editor.Config{Settings: pricedSettings(m) + "max_cost: $1.50\n"}).NewSession()
	equal(t, "the reason", s.Prompt("Delegate.").Result().Get("stopReason").Str, "max_turn_requests")
	contains(t, "the remark", s.View().Answer(), "limit of 1.5 US dollars")
	equal(t, "the requests", len(m.Requests()), 2)
	equal(t, "the next turn's answer", s.Run("Go on.").Answer(), "Done.")
}

func TestMaxCostFlag(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Read("."), model.Usage(1000, 0, 10))
	place := editor.NewPlace(t)
	place.Settings(pricedSettings(m))
	out := place.Sluice(nil, "", "run", "--max-cost", "0.5", "Go.")
	equal(t, "the status", out.Status, 3)
	contains(t, "the output", out.Stdout+out.Stderr, "having spent $1.00")
	for _, bad := range []string{"-1", "1,5", "NaN"} {
		contains(t, "the error", place.Sluice(nil, "", "run", "--max-cost", bad, "Go.").Stderr, "--max-cost", "US dollars")
	}
}

func TestUnknownPriceIsNeverZero(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	s := editor.Start(t, editor.Config{Model: m, Settings: "max_cost: 1", Offers: editor.Offers{Notices: true}}).NewSession()
	s.Run("One.")
	equal(t, "the cost", s.Run("Two.").Usage.Cost, "")
	equal(t, "the warnings", strings.Count(noticesShown(s), "budget cannot be kept"), 1)
	contains(t, "the status", s.Run("/status").Answer(), "**Cost so far:** unknown")
}

func TestProvidersOwnCostIsPreferred(t *testing.T) {
	for _, c := range []struct{ preset, usage, want string }{
		{"openrouter", `"cost":0.25`, "0.25 USD"},
		{"openrouter", `"cost":0`, "0 USD"},
		{"openrouter", `"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`, "5.25 USD"},
		{"openrouter", `"cost":1e999`, "1 USD"},
		{"vllm", `"cost":0.25`, "1 USD"}, // in who knows what
	} {
		t.Run(c.preset+c.usage, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Raw(`data: {"choices":[{"delta":{"content":"Hi."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000,` + c.usage + "}}\n\ndata: [DONE]\n\n"))
			e := editor.Start(t, editor.Config{Settings: presetSettings(m, c.preset, "{fake: {price: {input: 1000, output: 0}}}")})
			equal(t, "the cost", e.NewSession().Run("Go.").Usage.Cost, c.want)
		})
	}
}

func TestSilenceCostsWhatTheProviderCounted(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Read("f"))
		m.Reply()
		m.Reply(model.Text("Done."))
		s := editor.Start(t, editor.Config{Model: m}).NewSession()
		s.Run("Go.")
		counts := editor.Payloads[event.Usage](s.Journal())
		equal(t, "requests that were counted", len(counts), 3)
		equal(t, "one is an estimate", slices.ContainsFunc(counts, func(u event.Usage) bool { return u.Estimated }), false)
	})
}
