package sandbox

// A Kind says how commands are confined on this machine, and so what can be enforced.
// Every kind but None can stop writes and turn the network off.
type Kind uint8

// The kinds of sandbox.
const (
	None       Kind = iota
	Landlock        // Linux, where namespaces are not allowed
	Namespaces      // Linux: namespaces as well as Landlock
	Seatbelt        // macOS
)

// Here returns this machine's kind of sandbox. The first call may start a process to find out.
func Here() Kind {
	if Available() != nil {
		return None
	}
	k, _ := kind()
	return k
}

// Limited says why this machine has a lesser kind of sandbox than its system could, or returns nil.
func Limited() error {
	_, why := kind()
	return why
}

// GuardsFiles reports whether single files can be hidden from a command, or
// kept unchanged inside a folder that it may write in. Such a sandbox also has the
// proxy. Every kind but None hides files from a command that is [Rules.ReadOnly].
func (k Kind) GuardsFiles() bool { return k == Namespaces || k == Seatbelt }
