package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	maxName = 64
	// maxLabel is the most of a server's name that is kept, so that a tool's has room.
	maxLabel = 40
	// suffixLength is that of an underscore and a hash.
	suffixLength = 9
)

// serverPrefixes returns each server's mcp__name__. No prefix starts another,
// so tools of two servers never share a name, whichever starts first, and a
// permission rule for one server never covers another.
func serverPrefixes(servers []Server) []string {
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.Name
	}
	labels := fit(names, maxLabel, func(name string) string {
		return strings.Join(strings.FieldsFunc(plain(name), func(r rune) bool { return r == '_' }), "_")
	})
	for i, label := range labels {
		labels[i] = "mcp__" + label + "__"
	}
	return labels
}

// fit makes distinct names clean and at most limit long. One that would be too
// long, or like another, ends in a hash of the original.
func fit(names []string, limit int, clean func(string) string) []string {
	fitted, uses := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		fitted[i] = clean(name)
		uses[fitted[i]]++
	}
	for i, name := range fitted {
		if name != "" && len(name) <= limit && (uses[name] == 1 || name == names[i]) {
			continue
		}
		stem := strings.TrimRight(name[:min(len(name), limit-suffixLength)], "_")
		for sum := sha256.Sum256([]byte(names[i])); ; sum = sha256.Sum256(sum[:]) {
			fitted[i] = strings.TrimPrefix(stem+"_"+hex.EncodeToString(sum[:suffixLength/2]), "_")
			if uses[fitted[i]]++; uses[fitted[i]] == 1 {
				break
			}
		}
	}
	return fitted
}

// plain replaces the characters that providers refuse in a name.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, name)
}
