package event

import (
	"reflect"

	"github.com/tidwall/gjson"

	"sluice/engine/event/snippet"
)

// Traits are what a tool says of itself, so that nothing else knows it by name.
// The model never sees them. Any may be left out.
type Traits struct {
	Kind   ToolKind `json:"kind,omitempty"`
	Effect Effect   `json:"effect,omitempty"`
	// Family makes the pattern of a rule for this tool mean what it does in the
	// family's rules. Without one, the pattern is matched against the subject.
	Family Family `json:"family,omitempty"`
	// Aliases are other agents' names for the tool. Rules may use any; hooks are given the first.
	Aliases []string `json:"aliases,omitempty"`
	// ArgAliases leads from the name by which hooks know an argument to the
	// tool's own, or to "" for an argument that the tool lacks.
	ArgAliases map[string]string `json:"argAliases,omitempty"`
	// Spellings are for a model's calls alone. Rules and hooks never see or match them.
	Spellings Spellings `json:"spellings,omitzero"`
	// Retained results are given to the model again after a compaction.
	Retained bool `json:"retained,omitempty"`
	// Pinned, with Retained, keeps only the latest result, and keeps it however little room there is.
	Pinned bool `json:"pinned,omitempty"`
	// Title goes before the subject in a call's title, as in "Read".
	Title string `json:"title,omitempty"`
	// Titles replace Title, by the value of the argument [ArgRoles.Title].
	Titles map[string]string `json:"titles,omitempty"`
	Args   ArgRoles          `json:"args,omitzero"`
	Result ResultFormat      `json:"result,omitempty"`
}

// Spellings are what a model that learnt on other agents may call a tool and its
// arguments. A call that uses them, in any case and punctuation, is mended.
type Spellings struct {
	// Names are taken for the tool's, as its aliases are.
	Names []string `json:"names,omitempty"`
	// Args lists the other names of each argument. A live preview finds only these exact ones.
	Args map[string][]string `json:"args,omitempty"`
}

// ArgRoles names the argument that plays each role in a tool's calls.
type ArgRoles struct {
	// Subject is what a call is about: its file, command, pattern or URL.
	Subject string `json:"subject,omitempty"`
	// Title picks one of [Traits.Titles] or, if there are none, is itself the title.
	Title string `json:"title,omitempty"`
	// Path is the file or folder of the call's first need. Line is a place in
	// the file, and Glob narrows the folder.
	Path string `json:"path,omitempty"`
	Line string `json:"line,omitempty"`
	Glob string `json:"glob,omitempty"`
	// Folder is where a command runs, if not in the session's.
	Folder string `json:"folder,omitempty"`
	// New is text that replaces Old in the file, or all of it. They are shown as a live diff.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Patch is a patch to any number of files, in the form that apply_patch takes.
	Patch string `json:"patch,omitempty"`
	// Text is Markdown for the user to read. It is shown as it is written.
	Text string `json:"text,omitempty"`
	// Script is JavaScript. It is shown as it is written, and stays above the result.
	Script string `json:"script,omitempty"`
}

// A ToolKind says what sort of work a tool does, by which an editor picks its icon.
type ToolKind string

// The kinds of tool. The subject of a [ToolExecute] is a shell command.
const (
	ToolRead       ToolKind = "read"
	ToolEdit       ToolKind = "edit"
	ToolSearch     ToolKind = "search"
	ToolExecute    ToolKind = "execute"
	ToolFetch      ToolKind = "fetch"
	ToolThink      ToolKind = "think"
	ToolSwitchMode ToolKind = "switch_mode"
)

// An Effect says what a tool's calls may change outside the conversation.
type Effect string

// The effects. A tool that states none is taken to have [EffectUnrecorded].
const (
	// EffectNone changes nothing by itself.
	EffectNone Effect = "none"
	// EffectRecorded changes only the files that its result lists, which an undo restores.
	EffectRecorded Effect = "recorded"
	// EffectUnrecorded may change anything, and cannot be undone.
	EffectUnrecorded Effect = "unrecorded"
)

// A Family is the permission rules that govern one kind of need, whichever tool has it.
type Family string

// The families, whose patterns are paths to read, paths to change, commands and hosts.
const (
	FamilyRead  Family = "read"
	FamilyEdit  Family = "edit"
	FamilyBash  Family = "bash"
	FamilyFetch Family = "fetch"
)

// A ResultFormat says how a successful result's text is shown, if not in a code block.
type ResultFormat string

// The formats.
const (
	ResultMarkdown ResultFormat = "markdown"
	ResultHidden   ResultFormat = "hidden" // another event shows what the call did
)

// Subject returns the subject of a call, or "" if it has none that is a string.
func (t Traits) Subject(arguments string) string {
	if t.Args.Subject == "" {
		return ""
	}
	subject := gjson.Get(arguments, gjson.Escape(t.Args.Subject)).Str
	if t.Args.Folder != "" {
		subject = snippet.Cd(gjson.Get(arguments, gjson.Escape(t.Args.Folder)).Str) + subject
	}
	return subject
}

// Script returns the script of a call, or "" if it has none.
func (t Traits) Script(arguments string) string {
	if t.Args.Script == "" {
		return ""
	}
	return gjson.Get(arguments, gjson.Escape(t.Args.Script)).Str
}

// OrBuiltin returns t, unless it is empty and the named tool is one of [BuiltinTraits].
func (t Traits) OrBuiltin(name string) Traits {
	if reflect.ValueOf(t).IsZero() {
		return builtinTraits()[name]
	}
	return t
}

// A Toolset remembers the traits of each tool that a session has been briefed
// on, since a tool's calls outlast its place in the briefing. The zero value is ready to use.
type Toolset struct{ traits map[string]Traits }

// Add notes the tools of a briefing.
func (s *Toolset) Add(briefing Briefing) {
	if s.traits == nil {
		s.traits = map[string]Traits{}
	}
	for _, tool := range briefing.Tools {
		s.traits[tool.Name] = tool.Traits
	}
}

// Traits returns those of the named tool, as [Traits.OrBuiltin] completes them.
func (s *Toolset) Traits(name string) Traits { return s.traits[name].OrBuiltin(name) }
