package event

import (
	"iter"
	"maps"
	"sync"
)

// BuiltinTraits yields the traits of the built-in tools where no tool is at hand: for
// older journals and streams, which lack them, and for checking the names in rules.
// None has spellings, which only a new call needs.
func BuiltinTraits() iter.Seq2[string, Traits] { return maps.All(builtinTraits()) }

var builtinTraits = sync.OnceValue(func() map[string]Traits {
	return map[string]Traits{
		"read": {Kind: ToolRead, Effect: EffectNone, Family: FamilyRead, Aliases: []string{"Read"},
			Title: "Read", Args: ArgRoles{Subject: "file_path", Path: "file_path", Line: "offset"}},
		"write": {Kind: ToolEdit, Effect: EffectRecorded, Family: FamilyEdit, Aliases: []string{"Write"},
			Title: "Write", Args: ArgRoles{Subject: "file_path", Path: "file_path", New: "content"}},
		"edit": {Kind: ToolEdit, Effect: EffectRecorded, Family: FamilyEdit, Aliases: []string{"Edit", "MultiEdit"},
			Title: "Edit", Args: ArgRoles{Subject: "file_path", Path: "file_path", Old: "old_string", New: "new_string"}},
		"apply_patch": {Kind: ToolEdit, Effect: EffectRecorded, Family: FamilyEdit,
			Title: "Patch", Args: ArgRoles{Patch: "patch"}},
		"grep": {Kind: ToolSearch, Effect: EffectNone, Family: FamilyRead, Aliases: []string{"Grep"},
			Title: "Search", Args: ArgRoles{Subject: "pattern", Path: "path", Glob: "glob"}},
		"glob": {Kind: ToolSearch, Effect: EffectNone, Family: FamilyRead, Aliases: []string{"Glob"},
			Title: "Find", Args: ArgRoles{Subject: "pattern", Path: "path"}},
		"lsp": {Kind: ToolSearch, Effect: EffectNone, Family: FamilyRead,
			Title: "Look up", Titles: map[string]string{"definition": "Find the definition of", "references": "Find references to", "rename": "Rename"},
			Args: ArgRoles{Subject: "symbol", Title: "action", Path: "file_path", Line: "line"}},
		"bash": {Kind: ToolExecute, Effect: EffectUnrecorded, Family: FamilyBash, Aliases: []string{"Bash"},
			ArgAliases: map[string]string{"timeout": "timeout_ms", "run_in_background": "background", "description": ""},
			Title:      "Run a command", Args: ArgRoles{Subject: "command", Folder: "workdir"}},
		"job": {Effect: EffectNone, Aliases: []string{"BashOutput", "KillShell"},
			Title: "Check job", Titles: map[string]string{"wait": "Wait for job", "stop": "Stop job"},
			Args: ArgRoles{Subject: "id", Title: "action"}},
		"fetch": {Kind: ToolFetch, Effect: EffectNone, Family: FamilyFetch, Aliases: []string{"WebFetch"},
			Title: "Fetch", Args: ArgRoles{Subject: "url"}},
		"skill": {Kind: ToolRead, Effect: EffectNone, Aliases: []string{"Skill"}, Retained: true,
			Title: "Use skill", Args: ArgRoles{Subject: "name"}},
		"todo": {Kind: ToolThink, Effect: EffectNone, Aliases: []string{"TodoWrite"},
			Title: "Update the plan", Result: ResultHidden},
		"ask_user": {Effect: EffectNone, Aliases: []string{"AskUserQuestion"}, Retained: true, Title: "Ask a question"},
		"exit_plan": {Kind: ToolSwitchMode, Effect: EffectNone, Aliases: []string{"ExitPlanMode"}, Retained: true, Pinned: true,
			Title: "Approve the plan", Args: ArgRoles{Text: "plan"}},
		"run_code": {Effect: EffectNone, Title: "Run a script", Args: ArgRoles{Script: "code"}},
		"run_subagent": {Kind: ToolThink, Effect: EffectNone, Aliases: []string{"Task", "Agent"},
			Title: "Run a subagent", Args: ArgRoles{Title: "description", Subject: "subagent_type"}, Result: ResultMarkdown},
	}
})
