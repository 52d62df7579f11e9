package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/repo"
	"sluice/tools/process"
)

const (
	// In a small repository a request waits this long for git, so that one note says it all.
	statusWait    = 250 * time.Millisecond
	statusTimeout = 30 * time.Second
	maxListed     = 15 // uncommitted files
	surroundsLead = "Today is "
)

// surroundings is what a session has told its model of when and where it works.
type surroundings struct {
	day  string
	head repo.Head
	told string // the latest note

	late    <-chan string // what is uncommitted, if git had not said so in time
	stop    context.CancelFunc
	running sync.WaitGroup
}

// noteSurroundings tells the model the date, the shell, the branch and what is uncommitted.
// It does so again on another day, branch or commit, and if a summary or an undo has dropped the note.
func (t *Turn) noteSurroundings() {
	s, tree := &t.session.surroundings, repo.Find(t.scope.Cwd, t.scope.Source.Home())
	day, head, known := time.Now().Format("Monday, 2006-01-02"), tree.Head(), t.ledger.Noted(s.told)
	if known && day == s.day && head == s.head {
		select {
		case text := <-s.late:
			t.ledger.Note(text)
		default:
		}
		return
	}
	s.close()
	s.day, s.head, s.late = day, head, nil
	text := describeSurroundings(day, tree, head)
	if tree.Root != "" {
		text = strings.TrimSpace(text + "\n" + t.startStatus(tree))
	}
	if !known || text != s.told {
		s.told = text
		t.ledger.Note(text)
	}
}

func describeSurroundings(day string, tree repo.Repo, head repo.Head) string {
	text := surroundsLead + day + "."
	if shell, err := process.ShellPath(); err == nil {
		text += " Shell: " + strings.TrimSuffix(filepath.Base(shell), ".exe") + "."
	}
	switch {
	case tree.Root == "":
		text += " This is not a git repository."
	case head.Branch != "":
		text += " Git branch: " + inert(head.Branch) + "."
	case head.Commit != "":
		text += " Git's HEAD is detached."
	}
	return text
}

// startStatus asks git what is uncommitted, and returns that in words unless it would have to wait.
func (t *Turn) startStatus(tree repo.Repo) string {
	s, status := &t.session.surroundings, make(chan string, 1)
	ctx, stop := context.WithTimeout(context.Background(), statusTimeout)
	s.stop, s.late = stop, status
	s.running.Go(func() {
		defer stop()
		changes, err := tree.Status(ctx, t.scope.Cwd, t.scope.Roots())
		if err != nil { // the model can ask git itself, and will then see why
			status <- ""
			return
		}
		text := describeChanges(changes, t.scope.Cwd, t.session.readable())
		if tree.Root != t.scope.Cwd {
			text += " (Outside the working folder, git was not asked.)"
		}
		status <- text
	})
	if !tree.Large() {
		select {
		case text := <-status:
			return text
		case <-time.After(statusWait):
		case <-t.ctx.Done():
		}
	}
	return ""
}

func describeChanges(changes []repo.Change, cwd string, mayRead func(path string) bool) string {
	if len(changes) == 0 {
		return "Nothing is uncommitted."
	}
	var listed []string
	for _, change := range changes {
		if len(listed) == maxListed {
			break
		}
		if name, err := filepath.Rel(cwd, change.Path); err == nil && mayRead(change.Path) {
			if change.Folder {
				name += "/"
			}
			listed = append(listed, change.Code+" "+inert(filepath.ToSlash(name)))
		}
	}
	if rest := len(changes) - len(listed); rest > 0 {
		listed = append(listed, fmt.Sprint(rest, " not listed"))
	}
	return "Uncommitted: " + strings.Join(listed, ", ")
}

// inert writes a name that anybody may have chosen so that it cannot pass for sluice's words, or end the note.
func inert(name string) string {
	name = snippet.Ends(name, 160)
	if quoted := strconv.Quote(name); strings.ContainsAny(name, " ,<") || len(quoted) > len(name)+2 {
		return strings.ReplaceAll(quoted, "<", `\x3c`)
	}
	return name
}

// resume recalls the latest note in a stored session, so that the same is not said twice.
func (s *surroundings) resume(stored []event.Event) {
	for _, e := range slices.Backward(stored) {
		if message, ok := e.Payload.(event.UserMessage); ok && message.Source == event.FromContext && len(message.Content) == 1 {
			if _, text, _ := strings.Cut(message.Content[0].Text, "\n"); strings.HasPrefix(text, surroundsLead) {
				s.told = text[:max(strings.LastIndexByte(text, '\n'), 0)] // without the tags around it
				return
			}
		}
	}
}

// close ends git, if it is still running.
func (s *surroundings) close() {
	if s.stop != nil {
		s.stop()
	}
	s.running.Wait()
}
