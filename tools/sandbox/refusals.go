package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxRefusals is how many are told at once.
const maxRefusals = 8

// The system's words for a refusal, in lower case, as programs pass them on.
var (
	fileErrors = []string{
		"permission denied", "read-only file system", "operation not permitted", "resource busy", "eacces", "erofs", "ebusy",
		"unsupported file type", "can only add regular files", // git's, for a hidden file
	}
	networkErrors = []string{
		"network is unreachable", "enetunreach", "could not resolve host", "name resolution", "eai_again", "enotfound",
		"unknownhostexception", "socket: permission denied",
	}
	portErrors = []string{"connection refused", "econnrefused", "failed to connect to"}
)

// Refusals returns a sentence for each thing that the sandbox has refused since
// the last call. It knows of hosts from the proxy. The kernel does not say what it
// refuses, so files are known by an error in the output that names one under a rule.
func (c *Command) Refusals(output string) []string {
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		says := func(phrases []string) bool {
			return slices.ContainsFunc(phrases, func(phrase string) bool { return beginsAWord(lower, phrase) })
		}
		switch {
		case c.Offline() && (says(networkErrors) || says(portErrors)):
			c.refuse("The sandbox has no network, not even localhost.")
		case says(networkErrors):
			c.refuse("The sandbox reaches the network only through the proxy in HTTPS_PROXY, which ssh, Java and some other programs ignore.")
		case says(portErrors) && c.kind == Seatbelt:
			c.refuse("The sandbox reaches only those ports of localhost that the user lists in sandbox.ports.")
		case says(portErrors):
			c.explainPort(line)
		case c.kind != Seatbelt && strings.Contains(lower, "kill") && strings.Contains(lower, "operation not permitted"):
			c.refuse("The sandbox lets a command signal only what it started itself. The job tool stops a job, and all else ends with the session.")
		case says(fileErrors):
			c.explainFile(line)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	told := c.refusals
	c.refusals = nil
	if len(c.pending) > 0 {
		told = append(told, fmt.Sprintf("The user has not yet said whether it may reach %s.", strings.Join(c.pending, ", ")))
	}
	return told
}

// Offline reports whether the command has no network at all. A program may then
// retry in silence until it is killed.
func (c *Command) Offline() bool { return c.rules.ReadOnly || !c.kind.GuardsFiles() }

// explainPort looks in an error for a port on which something listens outside the sandbox.
func (c *Command) explainPort(line string) {
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	sockets := string(v4) + string(v6)
	for _, number := range strings.FieldsFunc(line, func(r rune) bool { return r < '0' || r > '9' }) {
		// In these tables a listener is an address whose peer is all zeros.
		port, _ := strconv.Atoi(number)
		if port > 0 && strings.Contains(sockets, fmt.Sprintf(":%04X 00000000", port)) && !slices.Contains(c.rules.Ports, port) {
			c.refuse(fmt.Sprintf("Port %d is served outside the sandbox, and closed to it unless the user lists it in sandbox.ports.", port))
		}
	}
}

// explainFile looks in an error for a path that the rules forbid.
func (c *Command) explainFile(line string) {
	names := func(path string) bool {
		relative, _ := filepath.Rel(c.dir, path)
		return strings.Contains(line, path) || strings.Contains(line, relative) && relative != "."
	}
	if i := slices.IndexFunc(c.layout.Hidden, names); i >= 0 {
		c.refuse(fmt.Sprintf("The sandbox hides %s, which holds credentials or is under a deny rule.", c.layout.Hidden[i]))
		if strings.HasPrefix(line, "error: ") {
			c.refuse("Git takes a hidden file for changed, and stops at it; the pathspec ':!PATH' leaves it out.")
		}
		return
	}
	if c.rules.ReadOnly {
		c.refuse("This was taken for a command that only reads, so it ran where nothing can be written.")
		return
	}
	if i := slices.IndexFunc(c.layout.Protected, names); i >= 0 {
		c.refuse(fmt.Sprintf("The sandbox keeps %s from being changed.", c.layout.Protected[i]))
		return
	}
	for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:,'\"`‘’()", r) }) {
		path := filepath.Clean(word)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.dir, path)
		}
		real, rest := new(resolver).resolve(path)
		switch {
		case rest == "" && slices.Contains(c.layout.Pinned, real) && strings.Contains(strings.ToLower(line), "busy"):
			c.refuse(fmt.Sprintf("The sandbox keeps %s in place, as it holds a file that must not be changed.", real))
		case !within(c.layout.Writable, real) && !isProgram(real):
			c.refuse(fmt.Sprintf("The sandbox allows no writes to %s, outside the workspace.", path))
		}
	}
}

// isProgram tells apart the name with which a program begins its errors.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func (c *Command) refuseHost(host string, why error) {
	c.refuse(fmt.Sprintf("The sandbox refused to connect to %s: %v.", host, why))
}

func (c *Command) refuse(sentence string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.refusals) < maxRefusals && !slices.Contains(c.refusals, sentence) {
		c.refusals = append(c.refusals, sentence)
	}
}

// beginsAWord reports whether a phrase is in a lower-case line, and not as ENOTFOUND is in ModuleNotFoundError.
func beginsAWord(line, phrase string) bool {
	for {
		before, after, found := strings.Cut(line, phrase)
		if !found || before == "" || strings.TrimRightFunc(before, unicode.IsLower) == before {
			return found
		}
		line = after
	}
}
