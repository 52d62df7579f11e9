package policy

import (
	"cmp"
	"path/filepath"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// Matches holds a call against one rule, whatever the mode and the other rules. It may match in part,
// as a deny rule would stop the call, and in whole, as an allow rule would let it run.
func (p Policy) Matches(r config.Rule, call tools.Call) (part, whole bool) {
	if p = p.forCall(call); p.namesCall(r) {
		return true, true
	}
	p.Mode, p.Rules = event.ModeAsk, config.Permissions{Allow: []config.Rule{r}, Deny: []config.Rule{r}}
	f := p.files()
	whole = true
	for _, need := range call.Needs {
		denied, allowed := f.matches(need)
		part, whole = part || denied, whole && allowed
	}
	return part, part && whole
}

// matches says whether a deny rule covers the need, and whether an allow rule does.
func (f *files) matches(need tools.Need) (denied, allowed bool) {
	switch need.Kind {
	case tools.Read, tools.Write:
		rules := f.write
		if need.Kind == tools.Read {
			if f.call.Traits.Family == event.FamilyEdit {
				return false, true // an edit reads only what it changes
			}
			rules = f.read
		}
		return first(rules().restricting, filepath.Clean(cmp.Or(need.Named, need.Target)), need.Target).Ruling != tools.Abstain,
			first(rules().allowed, need.Target, need.Target).Ruling != tools.Abstain
	case tools.Execute:
		c := f.parse(need)
		c.files = f
		_, allowed = c.grantByRules()
		return f.inFamily(f.Rules.Deny[0], event.FamilyBash) && f.restrictScript(c.Script, c.text, rule.Trim(need.Target)).Ruling != tools.Abstain, allowed
	case tools.Fetch:
		ruling := f.judgeFetch(need.Target).Ruling
		return ruling >= tools.Ask, ruling == tools.Deny
	}
	return false, false
}
