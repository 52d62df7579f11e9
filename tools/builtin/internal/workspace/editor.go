package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/engine/event/rawjson"
	"sluice/tools"
	"sluice/tools/builtin/internal/text"
)

// maxBuffer is the largest file that is read through the editor, and the longest
// line that it is sent. Some editors drop the connection on a message over 10 MiB.
const maxBuffer = 4 << 20

// overlayBuffer lays the editor's buffer over what the disk holds. Editors
// disagree on how they report a missing file, so the disk alone says whether one
// exists. Even then the editor is asked: Zed takes a write as a diff against its last answer.
func (w *Workspace) overlayBuffer(ctx context.Context, file *File) {
	if w.editor.Read == nil || file.Root == "" || len(file.saved) > maxBuffer {
		return
	}
	saved, form, isText := text.Decode(file.saved, file.Encoding)
	if !isText {
		return
	}
	// Such an editor has asked the user to reload, was told no, and would ask at each read.
	if file.Outdated = w.editor.NoReload && w.buffers.foundOutdated(file.Real); file.Outdated {
		return
	}
	buffer, err := w.editor.Read(ctx, file.Known)
	if err != nil || text.Binary(buffer) { // the latter is UTF-16 taken for UTF-8
		return
	}
	file.buffer = &buffer
	shown, saved := plain(buffer), plain(saved)
	// The editor may have taken the file for another encoding.
	if shown != saved && !isUTF8(file.saved, file.Encoding) && plain(sureASCII(buffer)) == plain(sureASCII(file.saved)) {
		shown = saved
	}
	if file.Outdated = w.buffers.outdated(file, shown, saved); file.Outdated || !file.Exists || shown == saved {
		return
	}
	file.Unsaved = true
	if file.Content, err = form.Adopt(buffer); err != nil {
		file.Content, file.Encoding = buffer, ""
	}
}

// plain is text without what editors change on opening a file.
func plain(s string) string {
	s = strings.ReplaceAll(text.LF(strings.TrimPrefix(s, text.BOM)), "\r", "\n")
	return strings.TrimSuffix(s, "\n")
}

// sureASCII is what remains of text whichever encoding it is taken for: its ASCII,
// less any letters that might be the second byte of a character.
func sureASCII(s string) string {
	out := make([]byte, 0, len(s))
	foreign := false
	for _, b := range []byte(s) {
		if foreign = b >= utf8.RuneSelf || foreign && b >= '@'; !foreign {
			out = append(out, b)
		}
	}
	return string(out)
}

func isUTF8(content, declared string) bool {
	return text.IsUTF8(text.EncodingOf(content, declared)) && utf8.ValidString(content)
}

// fitsBuffer reports whether content would come through an editor's buffer unharmed.
func fitsBuffer(content, declared string) bool {
	returns := strings.Count(content, "\r")
	evenEnds := returns == 0 || returns == strings.Count(content, "\r\n") && returns == strings.Count(content, "\n")
	return evenEnds && fitsLine(content) && isUTF8(content, declared) && !strings.Contains(content, "\x00")
}

// fitsLine reports whether content, once it is escaped, leaves room for the rest of a request.
func fitsLine(content string) bool {
	const room = maxBuffer - 16<<10
	return len(content) <= room/len(`\u0000`) || len(content) <= room && len(rawjson.AppendString(nil, content)) <= room
}

// throughEditor reports whether the editor is the one to make a change. It has
// no way to delete a file or to set permissions, and one that it would not read it will not write.
func (w *Workspace) throughEditor(edit Edit) bool {
	from, to := edit.From, edit.To
	switch {
	case w.editor.Write == nil, from.Root == "", from.Outdated, !to.Exists, !fitsBuffer(to.Content, from.Encoding):
		return false
	case !from.Exists:
		return to.Perm == 0
	}
	return fitsBuffer(from.saved, from.Encoding) && (from.buffer != nil || w.editor.Read == nil)
}

var errUnsaved = tools.Advise(errors.New("has unsaved changes in the editor, and this change can only be made on the disk"), "ask the user to save it")

// writeBuffer makes a change through the editor, and returns what the file then
// holds. With exact set, whatever the editor did on saving is taken back, if the editor will follow.
func (w *Workspace) writeBuffer(ctx context.Context, edit Edit, exact bool) (State, error) {
	from, want := edit.From, edit.To
	if err := w.editor.Write(ctx, from.Known, asBuffer(from, want.Content)); err != nil {
		// Not every editor serves the workspace's further roots.
		if ctx.Err() == nil && from.buffer == nil && !tools.Within(w.roots[0], from.Known) {
			return w.writeDisk(edit)
		}
		// An editor may fail after writing, as when its formatter does.
		if now, _ := w.Load(ctx, from.Path); now.equal(want) {
			from = now
		}
		return from.State, fmt.Errorf("the editor did not write it: %w", err)
	}
	now, err := w.Load(ctx, from.Path)
	if err != nil || !now.Exists || w.editor.Read == nil && now.saved == from.saved {
		return want, nil // it cannot be read back, so the editor's word stands
	}
	if !exact {
		want.Content = keepForm(want.Content, now.Content)
	}
	if now.Unsaved || now.equal(want) || w.editor.NoReload {
		return now.State, nil
	}
	return w.writeDisk(Edit{now, want})
}

// asBuffer puts content in the shape in which the editor gave the file. One that
// hides the byte-order mark or CRLF puts them back itself.
func asBuffer(from File, content string) string {
	if from.buffer == nil {
		return content
	}
	if strings.HasPrefix(from.saved, text.BOM) && !strings.HasPrefix(*from.buffer, text.BOM) {
		content = strings.TrimPrefix(content, text.BOM)
	}
	if strings.Contains(from.saved, "\r\n") && !strings.Contains(*from.buffer, "\r\n") {
		content = text.LF(content)
	}
	return content
}

// keepForm gives what an editor saved the byte-order mark and CRLF of what it was sent.
func keepForm(sent, saved string) string {
	_, form, _ := text.Decode(sent, "")
	if !utf8.ValidString(saved) {
		return saved
	}
	kept, _ := form.Adopt(saved) // UTF-8 holds anything
	return kept
}
