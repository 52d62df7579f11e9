package acp

import (
	"sluice/acp/internal/methods"
	"sluice/mapping"
)

// quirks are what an editor does that its capabilities do not say. The zero value is the protocol as written.
type quirks struct {
	// display is how it draws updates. What it offers to draw is added from its capabilities.
	display mapping.Client
	// unsafeFiles says that its fs methods read the disk and write over the buffer, which loses unsaved text.
	unsafeFiles bool
	// noReload says that it stops to ask the user when an open file has changed on the disk.
	noReload bool
	// unescapedURIs says that a file URI of its is file:// and then the path as it stands.
	unescapedURIs bool
}

// editors is all that sluice does differently for one editor, by its name in clientInfo.
var editors = map[string]quirks{
	"zed":                {},
	"CodeCompanion.nvim": {unsafeFiles: true, unescapedURIs: true},
	"agent-shell":        {noReload: true},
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
	return c
}
