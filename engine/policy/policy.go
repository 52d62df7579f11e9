// Package policy decides, from the mode and the permission rules, whether a
// call runs, asks or is denied.
//
// Each thing that a call needs is judged in two steps. First comes what
// restricts it: deny rules, ask rules, protected and secret files. These match
// broadly and nothing overrides them. Then comes what grants it: the mode and
// the allow rules, which match narrowly. What neither settles is left to the
// user. docs/permissions.md is the manual.
package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// A Policy is the mode and the rules at one moment. It costs nothing to make.
type Policy struct {
	Mode      event.Mode
	Rules     config.Permissions
	Cwd, Home string
	// Roots are the workspace: Cwd and the additional directories.
	Roots []string
	// Readable are further folders whose files may be read as if in the workspace.
	Readable []string
	// Protected are files and folders that, like anything in a .git folder, are
	// not written unasked in any mode but full.
	Protected []string
	// Secret are files that are not read unasked in any mode but full.
	Secret []string
	// Sealed are folders among those whose files are denied in every mode.
	Sealed []string
	// Checks are the commands of the `check` setting.
	Checks []string
	// Sandbox says why there is no sandbox, or returns nil. It is called only in auto.
	Sandbox func() error
	// SandboxKind says what the sandbox can enforce. If it is nil, no verdict is
	// ReadOnly, and no file is left to the sandbox to hide.
	SandboxKind func() sandbox.Kind
	// Project, if set, is where the rules that the user's answers add start from,
	// so that they hold in its other worktrees.
	Project string

	call tools.Call // the one being judged
}

// Judge gives the strictest verdict on the call's tool and on each of its needs. It never abstains.
func (p Policy) Judge(call tools.Call) tools.Verdict {
	p = p.forCall(call)
	verdict := p.byMode(tools.Allow, "")
	if found := p.restricted(p.namesCall); found.Ruling != tools.Abstain {
		verdict = found.verdict("the " + call.Name + " tool")
	}
	files := p.files()
	for _, need := range call.Needs {
		var next tools.Verdict
		switch need.Kind {
		case tools.Read, tools.Write:
			next = files.judge(need)
		case tools.Execute:
			next = files.judgeCommand(need)
		case tools.Fetch:
			next = p.judgeFetch(need.Target)
		default:
			next = p.judgeExternal(need.Target)
		}
		verdict = stricter(verdict, next)
	}
	return verdict
}

// stricter joins the verdicts on two things that must both be allowed. Here,
// unlike between two opinions on one thing, Unsure outweighs Allow.
func stricter(a, b tools.Verdict) tools.Verdict {
	outweighs := strictness(b.Ruling) > strictness(a.Ruling)
	saysMore := b.Ruling == a.Ruling && b.By == event.ByRule && a.By == event.ByMode
	if outweighs || saysMore {
		a, b = b, a
	}
	a.Sandboxed, a.ReadOnly = a.Sandboxed || b.Sandboxed, a.ReadOnly || b.ReadOnly
	// The user is asked once, so must hear of everything that a yes would allow.
	if a.Ruling != tools.Deny && len(a.Reason) < maxReason && !strings.Contains(a.Reason, b.Reason) {
		a.Reason = strings.TrimSpace(a.Reason + " " + b.Reason)
	}
	if a.Ruling == tools.Unsure && b.Ruling == tools.Unsure {
		if a.Family = nil; a.Always == nil || b.Always == nil {
			a.Always = nil
		} else if !slices.Contains(a.Always, b.Always[0]) {
			a.Always = append(a.Always, b.Always...)
		}
	}
	return a
}

func strictness(r tools.Ruling) int {
	return slices.Index([]tools.Ruling{tools.Abstain, tools.Allow, tools.Unsure, tools.Ask, tools.Deny}, r)
}

// maxReason is the length, in bytes, past which no more is added to a reason.
const maxReason = 1000

func (p Policy) byMode(ruling tools.Ruling, reason string) tools.Verdict {
	return tools.Verdict{Ruling: ruling, By: event.ByMode, Detail: string(p.Mode), Reason: reason}
}

// unsure leaves a need to the user, and offers the rule that would settle it
// from now on, provided that the rule survives being written down and read back.
func (p Policy) unsure(reason string, always config.Rule) tools.Verdict {
	verdict := p.byMode(tools.Unsure, reason)
	if utf8.ValidString(always.Pattern) && always.Pattern == strings.TrimSpace(always.Pattern) && always.Tool != "" {
		verdict.Always = []string{always.String()}
	}
	return verdict
}

func allowedBy(r config.Rule) tools.Verdict {
	return tools.Verdict{Ruling: tools.Allow, By: event.ByRule, Detail: r.String()}
}

func deniedInPlan(what string) tools.Verdict {
	return denial(event.ByMode, "Plan mode does not allow "+what+".",
		"Read and search with the file tools, or with plain commands such as ls, grep and git log, then present your plan.")
}

// denial tells the user and the model the fact, and the model alone the advice.
func denial(by event.Decider, fact, advice string) tools.Verdict {
	return tools.Verdict{Ruling: tools.Deny, By: by, Detail: fact + " " + advice, Advice: []string{" " + advice}}
}

// A restriction is the deny or ask rule that covers something. The zero restriction abstains.
type restriction struct {
	tools.Ruling
	rule config.Rule
}

// restricted finds the first deny rule that matches, or else the first ask rule.
func (p Policy) restricted(matches func(config.Rule) bool) restriction {
	if i := slices.IndexFunc(p.Rules.Deny, matches); i >= 0 {
		return restriction{tools.Deny, p.Rules.Deny[i]}
	}
	if i := slices.IndexFunc(p.Rules.Ask, matches); i >= 0 {
		return restriction{tools.Ask, p.Rules.Ask[i]}
	}
	return restriction{}
}

// verdict explains the restriction on what, such as "reading /a/b".
func (r restriction) verdict(what string) tools.Verdict {
	switch r.Ruling {
	case tools.Deny:
		return denial(event.ByRule, fmt.Sprintf("The user's rule %s forbids %s.", r.rule, what),
			"Do not look for a way around it; if you cannot do without, tell the user.")
	case tools.Ask:
		return tools.Verdict{Ruling: tools.Ask, By: event.ByRule, Detail: r.rule.String(),
			Reason: fmt.Sprintf("The rule %s asks before %s.", r.rule, what)}
	}
	return tools.Verdict{}
}

// mayApply asks about something that the rule might cover.
func (r restriction) mayApply(because string) tools.Verdict {
	if r.Ruling == tools.Abstain {
		return tools.Verdict{}
	}
	return tools.Verdict{Ruling: tools.Ask, By: event.ByRule, Detail: r.rule.String(),
		Reason: fmt.Sprintf("The rule %s may apply: %s.", r.rule, because)}
}

// granted gives the verdict of the first allow rule that matches.
func (p Policy) granted(matches func(config.Rule) bool) (tools.Verdict, bool) {
	if i := slices.IndexFunc(p.Rules.Allow, matches); i >= 0 {
		return allowedBy(p.Rules.Allow[i]), true
	}
	return tools.Verdict{}, false
}
