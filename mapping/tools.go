package mapping

import (
	"cmp"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/mapping/partialjson"
)

// Title describes a call in one short line of plain text, safe to print on a
// terminal. The arguments may be unfinished or invalid.
func Title(name, arguments, cwd string) string {
	return TitleWith(event.Traits{}, name, arguments, cwd)
}

// TitleWith is [Title] for a tool whose traits are known.
func TitleWith(traits event.Traits, name, arguments, cwd string) string {
	var fields partialjson.Parser
	fields.Feed(arguments)
	return args{new(traits.OrBuiltin(name)), name, cwd, &fields}.label().plain()
}

// The methods below show a call as its tool's traits say. They must make
// sense of arguments of which any part is still missing.

func (a args) kind() wire.ToolKind {
	switch a.Kind {
	case event.ToolRead, event.ToolEdit, event.ToolSearch, event.ToolExecute, event.ToolFetch, event.ToolThink, event.ToolSwitchMode:
		return wire.ToolKind(a.Kind)
	}
	return wire.KindOther
}

// wholeRoles counts the roles whose argument has all arrived.
func (a args) wholeRoles() (count int) {
	r := a.Args
	for _, key := range [...]string{r.Subject, r.Title, r.Path, r.Line, r.Glob, r.Folder, r.Old, r.New, r.Patch, r.Text, r.Script} {
		if a.field(key).Whole {
			count++
		}
	}
	return count
}

func (a args) label() label {
	l := label{words: a.words()}
	if subject := a.field(a.Args.Subject); subject.Whole { // a string or a number
		l.subject = subject.Text
	}
	path := relative(a.cwd, a.whole(a.Args.Path))
	switch {
	case a.Kind == event.ToolExecute && strings.TrimSpace(a.soFar(a.Args.Subject)) != "":
		return label{subject: a.cd() + a.soFar(a.Args.Subject)}
	case a.Kind == event.ToolExecute:
		l.subject = ""
	case a.Args.Patch != "":
		return a.patchLabel()
	case a.aboutFile():
		l.subject = path
	case path == "" || path == ".":
		l.place = a.whole(a.Args.Glob)
	default:
		l.place = path
	}
	if l.words == "" && l.subject == "" {
		return nameLabel(a.tool)
	}
	l.words = cmp.Or(l.words, a.tool)
	return l
}

// words are what a title starts with, or "" if the tool does not say.
func (a args) words() string {
	value := a.whole(a.Args.Title)
	if a.Titles != nil {
		value = a.Titles[value]
	}
	return cmp.Or(strings.TrimSpace(value), a.Title)
}

// cd is shown before a command that runs in another folder.
func (a args) cd() string { return snippet.Cd(relative(a.cwd, a.whole(a.Args.Folder))) }

func (a args) aboutFile() bool { return a.Args.Path != "" && a.Args.Path == a.Args.Subject }

// nameLabel is for a call of which only the tool's name is known.
func nameLabel(tool string) label {
	if rest, ok := strings.CutPrefix(tool, "mcp__"); ok {
		if server, name, ok := strings.Cut(rest, "__"); ok {
			return label{words: server + ":", subject: name}
		}
	}
	return label{words: "Call", subject: cmp.Or(tool, "tool")}
}

// locations gives the file being worked on, which is where an editor follows to.
func (a args) locations() []wire.Location {
	if files := a.patchFiles(); len(files) > 0 {
		last := files[len(files)-1]
		return appendLocation(nil, a.cwd, cmp.Or(last.source, last.path), 0)
	}
	if a.aboutFile() {
		return appendLocation(nil, a.cwd, a.whole(a.Args.Path), a.line(a.Args.Line))
	}
	return nil
}

func (a args) hasPreview() bool { return a.Args.Patch != "" || a.Args.New != "" }

func (a args) patchLabel() label {
	files := a.patchFiles()
	if len(files) == 0 {
		return label{words: "Apply a patch"}
	}
	return filesLabel(a.cwd, cmp.Or(a.words(), a.tool), files...)
}

// patchFiles says what the call's patch does to which files, without their texts.
func (a args) patchFiles() (files []fileChange) {
	for _, s := range sections(a.soFar(a.Args.Patch)) {
		files = append(files, s.fileChange)
	}
	return files
}
