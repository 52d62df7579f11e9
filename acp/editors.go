package acp

import (
	"fmt"
	"slices"

	"sluice/acp/internal/methods"
	"sluice/mapping"
)

// quirks are what an editor does that its capabilities do not say. The zero value is the protocol as written.
type quirks struct {
	// display is how it draws updates. What it offers to draw is added from its capabilities.
	display mapping.Client
	// plainEditTitlesSince is its first version that does not read an edit's title as Markdown.
	plainEditTitlesSince version
	// unsafeFiles says that its fs methods read the disk and write over the buffer, which loses unsaved text.
	unsafeFiles bool
	// noReload says that it stops to ask the user when an open file has changed on the disk.
	noReload bool
	// unescapedURIs says that a file URI of its is file:// and then the path as it stands.
	unescapedURIs bool
	// missesCommands says that it can miss the list of commands, which then comes with each turn too.
	missesCommands bool
	// mixesProjects says that it lists every project's threads together, by title alone.
	mixesProjects bool
	// keepsOldProcess says that it reopens a thread in a new process while the old one still has the session.
	keepsOldProcess bool
}

// editors is all that sluice does differently for one editor, by its name in clientInfo.
var editors = map[string]quirks{
	"zed": {
		display: mapping.Client{InlineAsks: true, WholeAsks: true, UnnamedDiffs: true}, plainEditTitlesSince: version{0, 230},
		missesCommands: true, mixesProjects: true, keepsOldProcess: true,
	},
	"CodeCompanion.nvim": {
		display:     mapping.Client{PlainTitles: true, InlineAsks: true, OnePartAsks: true, OneOptionPerKind: true, FoldedCards: true},
		unsafeFiles: true, unescapedURIs: true,
	},
	"agent-shell": {display: mapping.Client{FoldedCards: true}, noReload: true, unescapedURIs: true},
}

// A client is the editor on this connection: what it offers that is safe to use, and its quirks.
type client struct {
	methods.ClientCapabilities
	quirks
}

func newClient(params methods.InitializeParams) *client {
	c := &client{params.ClientCapabilities, editors[params.ClientInfo.Name]}
	if c.unsafeFiles {
		c.FS.ReadTextFile, c.FS.WriteTextFile = false, false
	}
	c.display.Terminal, c.display.Subagents = bool(c.Meta.TerminalOutput), bool(c.Subagents)
	c.display.Notices, c.display.Compaction = bool(c.Session.Notices), bool(c.Session.Compaction)
	c.display.MarkdownEditTitles = parseVersion(fmt.Sprint(params.ClientInfo.Version)).before(c.plainEditTitlesSince)
	return c
}

// A version is a major and a minor number.
type version [2]uint

func parseVersion(text string) (v version) {
	_, _ = fmt.Sscanf(text, "%d.%d", &v[0], &v[1]) // what cannot be read counts as the oldest
	return v
}

func (v version) before(other version) bool { return slices.Compare(v[:], other[:]) < 0 }
