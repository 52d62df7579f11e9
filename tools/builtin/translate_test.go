package builtin

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/internal/mend"
)

func declaredTools() []tools.Tool {
	return slices.Concat(new(Files).Tools(), NewShell(ShellConfig{Cwd: "/work"}).Tools(), []tools.Tool{Todo(nil), Fetch("", nil)})
}

const deletion = `*** Begin Patch\n*** Delete File: $a\n*** End Patch`

// Each call is a name and arguments. What is wanted is the mended call or, after "!", a part of the refusal.
var otherAgentsCalls = [][2]string{
	// Claude Code
	{`Bash {"command":"ls","timeout":5000,"description":"List","run_in_background":true}`, `bash {"command":"ls","background":true,"timeout_ms":5000}`},
	{`Grep {"pattern":"a","-i":true,"-n":true,"-C":"2","output_mode":"content","multiline":false}`, `grep {"pattern":"(?i)a","context":2}`},
	{`Grep {"pattern":"a","-A":1,"-B":1,"output_mode":"files_with_matches"}`, `grep {"pattern":"a","files_only":true,"context":1}`},
	{`Grep {"pattern":"a","-A":1}`, `!grep has no argument "-A"; use context`},
	{`Grep {"pattern":"a","output_mode":"count"}`, `!no argument "output_mode"`},
	{`Grep {"pattern":"a","multiline":true}`, `!no argument "multiline"`},
	{`MultiEdit {"file_path":"f","edits":[{"old_string":"a","new_string":""}]}`, `edit {"file_path":"f","old_string":"a","new_string":""}`},
	{`MultiEdit {"file_path":"f","edits":[{"old_string":"a"},{"old_string":"b"}]}`, `!one call for each edit`},
	{`TodoWrite {"todos":[{"content":"a","status":"pending","activeForm":"A","id":"1"}]}`, `todo {"todos":[{"content":"a","status":"pending"}]}`},
	{`WebFetch {"url":"u","prompt":"Sum up"}`, `fetch {"url":"u"}`},
	{`KillShell {"shell_id":"2"}`, `job {"id":2,"action":"stop"}`},
	{`BashOutput {"bash_id":"2"}`, `job {"id":2,"action":"read"}`},
	// Codex
	{`shell {"command":["bash","-lc","a | b"],"workdir":"/work/"}`, `bash {"command":"a | b"}`},
	{`container.exec {"cmd":["a=b","it's","$x *","","c=d"]}`, `bash {"command":"'a=b' 'it'\\''s' '$x *' '' c=d"}`},
	{`shell {"command":"[\"ls\",\"-l\"]","sandbox_permissions":"require_escalated","justification":"x"}`, `bash {"command":"ls -l","unsandboxed":true}`},
	{`shell {"command":["ls","|","wc"]}`, `!"command" must be a string`},
	{`exec_command {"cmd":"rm x","workdir":"/work/sub"}`, `bash {"command":"rm x","workdir":"/work/sub"}`},
	{`bash {"command":"rm x","cwd":"sub"}`, `bash {"command":"rm x","workdir":"sub"}`},
	{`shell {"command":["apply_patch","` + deletion + `"],"timeout_ms":9}`, `apply_patch {"patch":"` + deletion + `"}`},
	{`bash {"command":"cd /work && apply_patch <<'EOF'\n` + deletion + `\nEOF\n"}`, `apply_patch {"patch":"` + deletion + `"}`},
	{`bash {"command":"cd sub && apply_patch <<EOF\n` + deletion + `\nEOF"}`, `!paths from the working folder`},
	{`bash {"command":"apply_patch <<EOF\nx\nEOF\nmake"}`, `bash {"command":"apply_patch <<EOF\nx\nEOF\nmake"}`},
	{`bash {"command":"apply_patch 'x'; echo 'y'"}`, `bash {"command":"apply_patch 'x'; echo 'y'"}`},
	{"apply_patch *** Begin Patch\n*** Delete File: $a\n*** End Patch", `apply_patch {"patch":"` + deletion + `"}`},
	{`apply_patch {"input":"--- a/$a\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"}`, `apply_patch {"patch":"` + deletion + `"}`},
	{`update_plan {"explanation":"x","plan":[{"step":"a","status":"completed"}]}`, `todo {"todos":[{"content":"a","status":"completed"}]}`},
	// Gemini CLI
	{`read_file {"file_path":"f","start_line":3,"end_line":"5","limit":null}`, `read {"file_path":"f","offset":3,"limit":3}`},
	{`read_file {"file_path":"f","start_line":3,"end_line":5,"limit":9}`, `!no argument "end_line"`},
	{`replace {"file_path":"f","instruction":"x","old_string":"a","new_string":"b","allow_multiple":true}`, `edit {"file_path":"f","old_string":"a","new_string":"b","replace_all":true}`},
	{`grep_search {"pattern":"a.b","dir_path":"d","include_pattern":"*.go","case_sensitive":false,"fixed_strings":true}`, `grep {"pattern":"(?i)a\\.b","path":"d","glob":"*.go"}`},
	{`default_api:list_directory {"dir_path":"d"}`, `read {"file_path":"d"}`},
	// opencode and pi
	{`edit {"filePath":"f","oldString":"a","newString":"b","replaceAll":"false"}`, `edit {"file_path":"f","old_string":"a","new_string":"b","replace_all":false}`},
	{`edit {"path":"f","oldText":"a","newText":"b"}`, `edit {"file_path":"f","old_string":"a","new_string":"b"}`},
	{`read {"path":"f","file_path":"g"}`, `!no argument "path"`},
	{`ls {}`, `read {"file_path":"."}`},
	{`bash {"command":"ls","timeout":30}`, `bash {"command":"ls","timeout_ms":30000}`},
	{`bash {"command":"ls","timeout":"2m"}`, `bash {"command":"ls","timeout_ms":120000}`},
	{`bash {"command":"ls","timeout":500}`, `!give timeout_ms, in milliseconds`},
	// Cline and Cursor
	{`search_files {"path":".","regex":"a","file_pattern":"*.c"}`, `grep {"path":".","pattern":"a","glob":"*.c"}`},
	{`execute_command {"command":"ls","requires_approval":false}`, `bash {"command":"ls"}`},
	{`execute_command {"command":"ls","requires_approval":true}`, `!no argument "requires_approval"`},
	{`read_file {"target_file":"f","should_read_entire_file":true,"start_line_one_indexed":5,"end_line_one_indexed_inclusive":9}`, `read {"file_path":"f"}`},
	{`write_to_file {"path":"f","content":"x","append":true}`, `!no argument "append"`},
	// Anthropic's text editor
	{`str_replace_based_edit_tool {"command":"view","path":"f","view_range":[2,-1]}`, `read {"file_path":"f","offset":2}`},
	{`str_replace_editor {"command":"create","path":"f","file_text":""}`, `write {"file_path":"f","content":""}`},
	{`str_replace_editor {"command":"str_replace","path":"f","old_str":"a","new_str":"b"}`, `edit {"file_path":"f","old_string":"a","new_string":"b"}`},
	{`str_replace_editor {"command":"insert","path":"f","insert_line":1,"new_str":"b"}`, `!to insert, repeat`},
}

func mendText(offered []tools.Tool, call string) event.ToolCall {
	name, arguments, _ := strings.Cut(call, " ")
	return tools.Mend(offered, event.ToolCall{Name: name, Arguments: arguments})
}

func TestOtherAgentsCallsAreMendedOrRefused(t *testing.T) {
	offered := declaredTools()
	for _, c := range otherAgentsCalls {
		call := mendText(offered, c[0])
		tool := offered[slices.IndexFunc(offered, func(tool tools.Tool) bool { return tool.Name == call.Name })]
		err := mend.Check(mend.Tool{ToolSpec: tool.ToolSpec, Rules: tool.Mending}, []byte(call.Arguments))
		got := call.Name + " " + call.Arguments
		if refusal, refused := strings.CutPrefix(c[1], "!"); refused && (err == nil || !strings.Contains(err.Error(), refusal)) || !refused && (err != nil || got != c[1]) {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestACallIsNotHandedToAToolThatIsNotOffered(t *testing.T) {
	written := `bash {"command":"apply_patch <<EOF\n` + deletion + `\nEOF"}`
	if call := mendText(NewShell(ShellConfig{}).Tools(), written); call.Name != "bash" || call.Written != (event.WrittenCall{}) {
		t.Errorf("got %+v", call)
	}
}

func FuzzTranslate(f *testing.F) {
	for _, c := range otherAgentsCalls {
		f.Add(c[0])
	}
	offered := declaredTools()
	f.Fuzz(func(t *testing.T, written string) {
		call := mendText(offered, written)
		if call.Written == (event.WrittenCall{}) {
			return
		}
		if call.Written.Name+" "+call.Written.Arguments != written && call.Written.Name != written {
			t.Errorf("%q is kept as %+v", written, call.Written)
		}
		if call.Arguments != call.Written.Arguments && !json.Valid([]byte(call.Arguments)) {
			t.Errorf("%q became %q, which is not JSON", written, call.Arguments)
		}
	})
}

func BenchmarkMendAMegabyte(b *testing.B) {
	offered, call := declaredTools(), `write_file {"path":"f","content":"`+strings.Repeat(`abcdef\n`, 1<<17)+`"}`
	b.ReportAllocs()
	for b.Loop() {
		mendText(offered, call)
	}
}
