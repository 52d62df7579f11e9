package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

func (p Policy) judgeFetch(address string) tools.Verdict {
	var host string
	if u, err := url.Parse(address); err == nil {
		host = normalHost(u.Hostname())
	}
	matches := func(r config.Rule) bool {
		domain := normalHost(strings.TrimPrefix(r.Pattern, "domain:"))
		return p.namesFamily(r, event.FamilyFetch) || p.inFamily(r, event.FamilyFetch) && host != "" && rule.ParseText(domain).Match(host)
	}
	found := p.restricted(matches).verdict("fetching from " + host)
	if utf8.RuneCountInString(host) != len(host) {
		// Such a name is mapped before it is looked up, and may come out as any other.
		some := p.restricted(func(r config.Rule) bool { return p.inFamily(r, event.FamilyFetch) })
		found = stricter(found, some.mayApply("the host's name is not plain ASCII"))
	}
	if found.Ruling != tools.Abstain {
		return found
	}
	if p.Mode == event.ModeFull {
		return p.byMode(tools.Allow, "")
	}
	if verdict, ok := p.granted(matches); ok {
		return verdict
	}
	if host == "" {
		return p.unsure("", config.Rule{})
	}
	return p.unsure("", config.Rule{Tool: "WebFetch", Pattern: "domain:" + rule.QuoteText(host)})
}

// JudgeHost gives the verdict on a sandboxed command's connecting to a host. Listed are the
// settings' patterns for hosts. A rule for the whole of WebFetch is about that tool alone.
func (p Policy) JudgeHost(host string, listed []string) tools.Verdict {
	matches := func(pattern string) bool { return rule.ParseText(normalHost(pattern)).Match(host) }
	names := func(r config.Rule) bool {
		return p.inFamily(r, event.FamilyFetch) && !p.bare(r) && matches(strings.TrimPrefix(r.Pattern, "domain:"))
	}
	switch found := p.restricted(names); found.Ruling {
	case tools.Deny:
		return tools.Verdict{Ruling: tools.Deny, By: event.ByRule, Detail: fmt.Sprintf("the user's rule %s forbids it", found.rule)}
	case tools.Ask:
		return found.verdict("connecting to " + host)
	}
	if verdict, ok := p.granted(names); ok {
		return verdict
	}
	if p.Mode == event.ModeFull || slices.ContainsFunc(listed, matches) {
		return p.byMode(tools.Allow, "")
	}
	return p.unsure("", config.Rule{Tool: "WebFetch", Pattern: "domain:" + rule.QuoteText(host)})
}

func normalHost(host string) string {
	return strings.TrimRight(strings.ToLower(strings.TrimSpace(host)), ".")
}
