package mapping

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

// A receipt is one small card, so it names only the first few of anything.
const (
	maxReceiptFiles  = 8
	maxReceiptErrors = 3
)

// showReceipt puts the gist in the title, which is all that some editors draw.
func (t *thread) showReceipt(receipt event.Receipt, turn string) {
	c := t.aside("receipt-"+turn, receiptTitle(receipt))
	c.setContent(markdown("- " + strings.Join(receiptWriter{t.m.cwd, escape, snippet.Code}.lines(receipt), "\n- "))...)
	status := wire.ToolCompleted
	if !proven(receipt) {
		status = wire.ToolFailed
	}
	c.look.status = status // so that it is announced whole
	c.close(status, wire.TerminalMeta{})
}

// proven reports whether the card may bear an editor's mark of success, which would say "done" as loudly as a model does.
// That takes a check that passed, unless all that changed is prose.
func proven(r event.Receipt) bool {
	needsProof := slices.ContainsFunc(r.Files, func(file event.ChangedFile) bool { return !isProse(file.Path) })
	return countChecks(r, event.CheckFailed)+countErrors(r) == 0 && (!needsProof || countChecks(r, event.CheckPassed) > 0)
}

func isProse(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	builds := name == "cmakelists.txt" || strings.Contains(name, "requirements") && filepath.Ext(name) == ".txt"
	return !builds && slices.Contains([]string{".md", ".txt", ".rst", ".adoc"}, filepath.Ext(name))
}

// ReceiptText gives the title and the lines of a receipt's card, as plain text.
func ReceiptText(receipt event.Receipt, cwd string) (title string, lines []string) {
	asIs := func(s string) string { return s }
	return receiptTitle(receipt), receiptWriter{cwd, asIs, asIs}.lines(receipt)
}

// receiptTitle is such as "2 files changed · 1 check passed · $0.04".
func receiptTitle(r event.Receipt) string {
	parts := []string{"Files may have changed"}
	if files := len(r.Files) + r.MoreFiles; files > 0 {
		parts[0] = counted(files, "file") + " changed"
	}
	failed, passed := countChecks(r, event.CheckFailed), countChecks(r, event.CheckPassed)
	unknown := countChecks(r, event.CheckUnknown)
	var checks []string
	for _, kind := range []struct {
		count int
		words string
	}{{failed, "failed"}, {passed, "passed"}, {unknown, "with no known result"}, {len(r.Checks) - failed - passed - unknown, "not run since"}} {
		if kind.count > 0 && checks == nil {
			checks = append(checks, counted(kind.count, "check")+" "+kind.words)
		} else if kind.count > 0 {
			checks = append(checks, fmt.Sprint(kind.count, " ", kind.words))
		}
	}
	switch {
	case failed+passed+unknown > 0:
		parts = append(parts, strings.Join(checks, ", "))
	case countChecks(r, event.CheckStale) > 0:
		parts = append(parts, "not checked since the last change")
	default:
		parts = append(parts, "nothing was checked")
	}
	if errors := countErrors(r); errors > 0 {
		parts = append(parts, counted(errors, "error")+" open")
	}
	if r.Spent.Priced > 0 {
		parts = append(parts, r.Spent.String())
	}
	return strings.Join(parts, " · ")
}

func countChecks(r event.Receipt, status event.CheckStatus) int {
	return len(slices.DeleteFunc(slices.Clone(r.Checks), func(check event.Check) bool { return check.Status != status }))
}

func countErrors(r event.Receipt) int {
	count := r.MoreErrors
	for _, file := range r.Errors {
		count += len(file.Errors) + file.More
	}
	return count
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// A receiptWriter writes lines of Markdown or of plain text.
type receiptWriter struct {
	cwd         string
	prose, code func(string) string
}

func (w receiptWriter) lines(r event.Receipt) (lines []string) {
	var files, commands []string
	for _, file := range r.Files {
		files = append(files, w.path(file.Path)+map[string]string{"added": " (new)", "deleted": " (deleted)"}[file.Action])
	}
	if len(files) > 0 {
		lines = append(lines, "Files: "+someOf(files, r.MoreFiles))
	}
	for _, command := range r.Unrecorded {
		commands = append(commands, w.code(oneLine(command)))
	}
	if len(commands) > 0 {
		lines = append(lines, "May have changed others: "+someOf(commands, 0))
	}
	for _, check := range r.Checks {
		lines = append(lines, w.check(check))
	}
	lines = append(lines, w.errors(r)...)
	return append(lines, fmt.Sprintf("Cost: %s, for %d tokens in and %d out", r.Spent, r.Spent.Input, r.Spent.Output))
}

func (w receiptWriter) path(path string) string { return w.code(oneLine(relative(w.cwd, path))) }

func (w receiptWriter) check(check event.Check) string {
	label, known := map[event.CheckStatus]string{
		event.CheckPassed: "Passed: ", event.CheckFailed: "Failed: ", event.CheckStale: "Not run since the last change: ", event.CheckNotRun: "Not run: ",
	}[check.Status]
	if !known {
		label = "Result unknown: "
	}
	if check.Detail == "" {
		return label + w.code(oneLine(check.Command))
	}
	return label + w.code(oneLine(check.Command)) + " (" + w.prose(oneLine(check.Detail)) + ")"
}

func (w receiptWriter) errors(r event.Receipt) (lines []string) {
	var unchecked []string
	for _, file := range r.Errors {
		for _, found := range file.Errors[:min(len(file.Errors), maxReceiptErrors-len(lines))] {
			lines = append(lines, fmt.Sprintf("Error in %s: %s", w.path(fmt.Sprint(file.Path, ":", found.Line)), w.prose(oneLine(found.Message))))
		}
		if file.Unchecked {
			unchecked = append(unchecked, w.path(file.Path))
		}
	}
	if more := countErrors(r) - len(lines); more > 0 {
		lines = append(lines, "And "+counted(more, "more error"))
	}
	if len(unchecked) > 0 {
		lines = append(lines, "No answer yet from the language server: "+someOf(unchecked, 0))
	}
	return lines
}

// someOf lists the first few names, and counts the rest along with some more.
func someOf(names []string, more int) string {
	shown := names[:min(len(names), maxReceiptFiles)]
	if more += len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
