package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
)

// withhold turns off what a project's files ask for beyond restrictions, unless the user has
// agreed to it, and returns the request; nil if there is none. The hash covers what is asked, so
// a change of layout or comments asks nothing anew.
func withhold(project string, files []file, layers []layer, trusted []string) *Consent {
	each := func(visit func(name string, e *entry)) {
		for i, f := range files {
			name, _ := filepath.Rel(project, f.path)
			for j := range layers[i].entries {
				if e := &layers[i].entries[j]; f.inProject && !e.narrows {
					visit(name, e)
				}
			}
		}
	}
	hash, oldHash := sha256.New(), sha256.New()
	fmt.Fprintln(hash, "2") // so that no consent given now can pass for an old one
	each(func(name string, e *entry) {
		if !e.off {
			fmt.Fprintf(hash, "%q %s %s\n", name, e.name, e.value)
		}
		if !e.recent || e.oldValue != nil {
			fmt.Fprintf(oldHash, "%q %s %s\n", name, e.name, cmp.Or(e.oldValue, e.value))
		}
	})
	consent := Consent{Hash: hex.EncodeToString(hash.Sum(nil))}
	if slices.Contains(trusted, consent.Hash) {
		return nil
	}
	// A consent given to version 0.1.0 holds for what that version saw, and only the rest is asked.
	oldHolds := slices.Contains(trusted, hex.EncodeToString(oldHash.Sum(nil)))
	each(func(name string, e *entry) {
		if !e.off && (e.recent || !oldHolds) {
			e.off = true
			consent.Items = append(consent.Items, fmt.Sprintf("%s: %s (%s)", e.name, masked(e.value, looksSecret), tree.Quote(filepath.ToSlash(name))))
		}
	})
	if consent.Items == nil {
		return nil
	}
	return &consent
}

// memoryPath is the file, outside the project, that holds what the user trusted and granted there.
func (s Source) memoryPath(project string) string {
	sum := sha256.Sum256([]byte(project))
	return under(s.ConfigDir(), filepath.Join(projectsName, fmt.Sprintf("%x.yaml", sum[:12])))
}

// memories lists the folders under which a project's answers are kept. They are added to the
// first, which a repository's worktrees share; version 0.1.0 kept each worktree's by itself.
func memories(project string) []string {
	return slices.Compact([]string{repositoryOf(project), project})
}

func (d *decoder) memory(root *tree.Node) {
	d.fields(root, "project", "trusted", "allow")
	for _, hash := range d.items(root.Get("trusted")) {
		d.trusted = append(d.trusted, d.raw(hash))
	}
	d.rules(root.Get("allow"))
}

// Trust records the user's consent to what [Settings.Untrusted] lists under hash.
// Earlier consents stand, so that switching branches does not ask again.
func (l *Live) Trust(hash string) error { return l.remember("trusted", hash) }

// Trusts reports whether [Live.Trust] has recorded a hash. Any hash will do, so a consent may be to something else in the project.
func (l *Live) Trusts(hash string) bool {
	return slices.ContainsFunc(l.refresh().layers, func(from layer) bool { return slices.Contains(from.trusted, hash) })
}

// TrustForNow is [Live.Trust] for this Live alone: nothing is stored.
func (l *Live) TrustForNow(hash string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.consents, l.last = append(l.consents, hash), nil
}

// Grant remembers allow rules, such as Bash(touch one), for this project and its other worktrees.
func (l *Live) Grant(rules []string) error {
	for _, rule := range rules {
		if _, err := parseRule(rule); err != nil {
			return err
		}
	}
	return l.remember("allow", rules...)
}

// Forget takes back rules that were granted, as [Live.Rules] spells them.
func (l *Live) Forget(rules []string) error {
	for _, project := range memories(l.project) {
		err := l.editMemory(project, func(root tree.Editable) {
			for _, rule := range rules {
				root.List("allow").Remove(rule)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A RuleInForce is a permission rule, and where it came from.
type RuleInForce struct {
	// List is "allow", "ask" or "deny".
	List, Text string
	// Origin is a file and a line.
	Origin string
	// Answer marks a rule that the user added by answering "always".
	Answer bool
}

// Rules lists the permission rules in force.
func (l *Live) Rules() (rules []RuleInForce) {
	for _, e := range l.refresh().entries {
		if list, ok := strings.CutPrefix(e.name, rulePrefix); ok {
			rules = append(rules, RuleInForce{List: list, Text: e.value.Text, Origin: e.origin, Answer: e.answer})
		}
	}
	return rules
}

func (l *Live) remember(list string, values ...string) error {
	return l.editMemory(repositoryOf(l.project), func(root tree.Editable) {
		for _, value := range values {
			root.List(list).Add(value)
		}
	})
}

func (l *Live) editMemory(project string, change func(root tree.Editable)) error {
	memory := file{path: l.src.memoryPath(project), format: memoryFormat}
	return l.src.locked(func() error {
		text, err := memory.edited(nil, func(root tree.Editable) {
			root.Set("project", project) // for people: the file's name is a hash
			change(root)
		})
		if err != nil {
			return err
		}
		return memory.replace(text)
	})
}
