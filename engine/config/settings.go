package config

import (
	"slices"
	"time"

	"sluice/engine/event"
	"sluice/tools"
)

// Settings are the layers merged, for one folder at one moment.
type Settings struct {
	// Model is the default choice of model, as [Settings.Endpoint] takes it.
	Model string
	// Effort is the default reasoning effort; empty leaves it to the provider.
	Effort   string
	Mode     event.Mode
	MaxSteps int
	// MaxCost is a turn's budget in US dollars, and MaxContext the most tokens of any model's window to use. 0 is no limit.
	MaxCost    float64
	MaxContext int
	Retry      Retry
	// MaxStorage caps the saved outputs and stored contents of all sessions. 0 is no limit.
	MaxStorage Size
	// CodeMode says whether run_code is offered. If nil, it is wherever find_tools is.
	CodeMode *bool
	// Compress says whether new journals are compressed.
	Compress    bool
	Subagents   Subagents
	Permissions Permissions
	Hooks       []Hook
	Servers     []Server
	// LanguageServers are told of edits, and say what errors those cause.
	LanguageServers LanguageServers
	// Plugins are those that are installed and enabled, in the order of their ids.
	Plugins []Plugin
	// Directories are further folders of the workspace.
	Directories []string
	// FullDisabledBy is the file and line that forbid full mode, if any do.
	FullDisabledBy string
	// Checks are the commands that say whether the work is right.
	Checks []string
	// Writable are further folders that sandboxed commands may write in.
	Writable []string
	// Hosts are those that sandboxed commands reach unasked, in lower case; * stands for any text.
	Hosts []string
	// Ports are the user's own, on localhost, that sandboxed commands may reach.
	Ports []int
	// Encodings say which files are not UTF-8.
	Encodings tools.Encodings
	// Untrusted is what the project asks for and does not get until the user
	// trusts it; nil if there is nothing.
	Untrusted *Consent
	// Project is the git root at or above the folder, or else the folder itself.
	Project string
	// Warnings say what was left out and why, a line each. None stops sluice from working.
	Warnings []string

	providers providers
	silence   time.Duration
	window    int
	childEnv  environ
	// addedEnv is what the settings add to childEnv.
	addedEnv environ
	// ownPath says that children get sluice's PATH as it is.
	ownPath bool
	// secrets are the user's. allSecrets add a project's, which must not take any of the user's variables away.
	secrets, allSecrets secrets
	protected           []string
}

// Protected lists the files and folders that these settings come from or could, and so decide what sluice may do.
func (s Settings) Protected() []string { return slices.Clone(s.protected) }

// Retry is the policy for failed model requests.
type Retry struct {
	// Attempts is the most that one request is sent, the first time included.
	Attempts int
	// The delay doubles from Delay up to MaxDelay.
	Delay, MaxDelay time.Duration
	// MaxWait is the longest Retry-After that is waited out.
	MaxWait time.Duration
}

// Subagents limits how many run at once under one session, and how deeply they nest.
type Subagents struct {
	Parallel, Depth int
}

// Permissions are the rules in force. Allow includes the user's "always" answers.
type Permissions struct {
	Allow, Ask, Deny []Rule
}

// A Rule is a permission rule as written, such as Bash(git status:*).
type Rule struct {
	// Tool is the name before the parentheses and Pattern what is in them, if any.
	Tool, Pattern string
	// Base is the folder that a pattern such as /src/** starts from.
	Base string
}

func (r Rule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// A Hook is a command to run at an event, such as PreToolUse.
type Hook struct {
	Event, Matcher, Command string
	// Timeout is 0 for the default.
	Timeout time.Duration
	// Project is the folder whose settings have the hook; empty for one of the user's own.
	Project string
	// Plugin is the plugin that has the hook, if one does.
	Plugin *Plugin
	// Args, if set, makes Command a program, which is started with them and no shell.
	Args *[]string
	// If, unless it is zero, limits the hook to the calls that it matches.
	If Rule
	// NeverAllows marks a hook whose condition could not be read.
	NeverAllows bool
	// Async marks a hook that nothing waits for.
	Async bool
	// BlockOnFailure makes any failure of the hook a block.
	BlockOnFailure bool
}

// A Server is an MCP server: a Command to start, or a URL.
type Server struct {
	Name string
	// Transport is "stdio", "http" or "sse".
	Transport string
	Command   string
	Args      []string
	Env       map[string]string
	URL       string
	Headers   map[string]string
	// AlwaysLoad keeps its tools in every request, however many there are.
	AlwaysLoad bool
	// ClientID and the rest are for OAuth, where sluice cannot register itself or pick its own port and scopes.
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
}

// A Consent is what a project's own files ask to be trusted with.
type Consent struct {
	// Hash identifies the request, so that a changed one is asked anew.
	Hash string
	// Items say, a line each, what would take effect.
	Items []string
}
