package mapping

import (
	"strings"

	"sluice/engine/event/patchline"
)

// A section is the part of a patch that concerns one file.
type section struct {
	fileChange     // without its texts
	start, end int // of its hunks, in the patch
}

// sections lists the files whose header lines have arrived whole. It takes any
// text, since a patch is shown before it is finished and before it is checked.
func sections(patch string) (list []section) {
	for at := 0; ; {
		i := strings.Index(patch[at:], "*** ")
		if i < 0 {
			return list
		}
		start := at + i
		line, _, whole := strings.Cut(patch[start:], "\n")
		if !whole {
			return list
		}
		at = start + len(line) + 1
		header, path := patchline.Parse(line)
		last := len(list) - 1
		switch {
		case start > 0 && patch[start-1] != '\n':
		case strings.HasPrefix(line, "*** End Patch") && last >= 0: // a fence may follow
			list[last].end = start
			return list
		case path == "":
		case header != patchline.MoveTo:
			if last >= 0 {
				list[last].end = start
			}
			list = append(list, section{fileChange{action: headerActions[header], path: path}, at, len(patch)})
		case last >= 0 && list[last].action == edits:
			list[last].fileChange, list[last].start = fileChange{action: moves, source: list[last].path, path: path}, at
		}
	}
}

var headerActions = map[patchline.Header]action{patchline.Add: adds, patchline.Delete: deletes, patchline.Update: edits}

// patchPreview gives the hunks from an offset on as old and new text, file by file.
func patchPreview(patch string, list []section, from int) (files []fileChange) {
	for _, s := range list {
		if s.end <= from {
			continue
		}
		var before, after strings.Builder
		hunks := patch[max(s.start, from):s.end]
		if from > s.start {
			before.WriteString(omission)
			after.WriteString(omission)
			if start := strings.LastIndexByte(patch[:from], '\n') + 1; start < from { // the line's mark was cut off
				hunks = patch[start:start+1] + hunks
			}
		}
		for line := range strings.Lines(hunks) {
			switch line[0] {
			case '*': // a mark of the patch, or a header that is not whole yet
			case '+':
				after.WriteString(line[1:])
			case '-':
				before.WriteString(line[1:])
			case '@':
				if after.Len()+before.Len() > 0 {
					before.WriteString(omission)
					after.WriteString(omission)
				}
			default:
				before.WriteString(strings.TrimPrefix(line, " "))
				after.WriteString(strings.TrimPrefix(line, " "))
			}
		}
		if s.after = strings.ToValidUTF8(after.String(), ""); s.action != adds {
			s.before = strings.ToValidUTF8(before.String(), "")
		}
		if s.before != "" || s.after != "" {
			files = append(files, s.fileChange)
		}
	}
	return files
}
