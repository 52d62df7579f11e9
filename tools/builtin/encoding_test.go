package builtin

import (
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

// The words 订单 and 金额 in GBK.
const gbkOrder, gbkAmount = "\xb6\xa9\xb5\xa5", "\xbd\xf0\xb6\xee"

func (f *filesFixture) declare(glob, name string) {
	f.config.Encodings = func() tools.Encodings { return tools.Encodings{{Glob: glob, Name: name}} }
	f.restart()
}

func TestEveryToolHonoursADeclaredEncoding(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		f.declare("*.c", "gbk")
		filler := numberedLines(2000)
		f.put("a.c", "// "+gbkOrder+"\n"+filler)
		f.put("marked.c", "\ufeff订单\n")
		before := f.tree()
		f.says("read", toRead("marked.c"), "1\t订单\n")
		f.says("grep", fileArgs{"pattern": "订."}, "a.c\n1:// 订单\n\nmarked.c\n1:订单\n")
		f.refuses("edit", toEdit("a.c", "订单", "a😀"), "its encoding, gbk, cannot hold '😀'")
		f.refuses("write", toWrite("b.c", filler+"😀"), "cannot hold '😀'")
		f.refuses("apply_patch", toPatch("*** Add File: b.c", "+😀"), "cannot hold '😀'")

		var changes []event.Change
		call := func(tool string, args fileArgs) { changes = append(changes, f.must(tool, args).Changes...) }
		call("edit", toEdit("a.c", "订单", "金额"))
		call("apply_patch", toPatch("*** Update File: a.c", " // 金额", "+// 订单", "*** Add File: b.c", "+订单"))
		call("write", toWrite("c.c", "谢")) // its bytes are valid UTF-8 too
		f.holds("a.c", "// "+gbkAmount+"\n// "+gbkOrder+"\n"+filler)
		f.holds("b.c", gbkOrder+"\n")
		f.holds("c.c", "\xd0\xbb")
		f.says("read", toRead("b.c"), "1\t订单\n")
		if was, now := changes[0].Text(); !strings.HasPrefix(was, "// 订单\n") || !strings.HasPrefix(now, "// 金额\n") {
			f.Errorf("the diff is from %q to %q", was, now)
		}
		f.Revert(f.Context(), changes)
		f.treeIs(before)
	})
}

func TestAFileInAnUnknownEncodingKeepsItsBytes(t *testing.T) {
	for _, declared := range []string{"", "euc-kr"} { // none, and the wrong one
		f := newFilesFixture(t, nil)
		f.declare("*", declared)
		const comment = "// \x83\x41\x95\x5c\x83\x40\n" // ア表ァ in Shift-JIS, with the trail bytes A, \ and @
		f.put("f", comment+"A \\ old\n")
		for _, output := range []tools.Output{f.must("read", toRead("f")), f.must("grep", fileArgs{"pattern": "//"})} {
			if !strings.Contains(output.Text, "encodings") {
				t.Errorf("the setting is not named in %q", output.Text)
			}
		}
		f.refuses("edit", toEdit("f", "@", "at"), "may be one character")
		f.refuses("edit", fileArgs{"file_path": "f", "old_string": `\`, "new_string": `\\`, "replace_all": true}, "may be one character")
		f.refuses("edit", toEdit("f", "old", "é"), "not ASCII")
		f.refuses("edit", toEdit("f", "// \ufffd", ""), "encodings")
		f.refuses("apply_patch", toPatch("*** Update File: f", `-A \ old`, "+é"), "not ASCII")
		f.refuses("write", toWrite("f", "// \ufffd\n"), "would destroy")
		f.must("edit", toEdit("f", `A \ old`, "new"))
		f.must("apply_patch", toPatch("*** Update File: f", "-new", "+newer"))
		f.holds("f", comment+"newer\n")
	}
}
