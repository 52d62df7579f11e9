//go:build !linux

package snapshot

import "time"

// bornBefore cannot tell on macOS or Windows, where a copy may be given its source's time of birth.
func bornBefore(string, time.Time) bool { return false }
