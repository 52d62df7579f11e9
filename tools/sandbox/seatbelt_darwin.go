package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// In a profile, the last rule that matches decides.
const baseProfile = `(version 1)
(allow default)
(deny network*)
(deny file-write*)
(allow file-write*
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

// seatbeltArgs gives sandbox-exec its profile. It has not been run on a Mac.
//
// macOS has no private network. A command with any ports may listen on localhost,
// but connect only to those, since a server of its own cannot be told from the user's.
func seatbeltArgs(l layout, ports []int) (args []string) {
	profile := []string{baseProfile}
	// As a parameter, no path can be mistaken for a part of the profile.
	add := func(rule, filter string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(profile))
			args = append(args, "-D", name+"="+path)
			profile = append(profile, fmt.Sprintf("(%s (%s (param %q)))", rule, filter, name))
		}
	}
	add("allow file-write*", "subpath", l.Writable...)
	add("deny file-write-unlink", "literal", l.Pinned...)
	add("deny file-write*", "subpath", l.Protected...)
	for _, absent := range l.Absent {
		add("deny file-write*", "subpath", filepath.Join(absent.Folder, absent.Rest))
	}
	add("deny file-read-data file-write*", "subpath", slices.Concat(l.Hidden, l.Secret)...)
	if len(ports) > 0 {
		profile = append(profile, `(allow network-bind network-inbound (local ip "localhost:*"))`)
	}
	for _, port := range ports {
		profile = append(profile, fmt.Sprintf(`(allow network-outbound (remote ip "localhost:%d"))`, port))
	}
	return append(args, "-p", strings.Join(profile, "\n"))
}
