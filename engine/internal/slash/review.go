package slash

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/notetag"
	"sluice/tools"
)

const reviewTask = `Review %s. Read the code around it, and find what is wrong: bugs, cases that are not handled, security holes, missing tests, and breaks with the project's conventions.
List the findings, the gravest first, each with its path:line, the input or state that shows it, and a remedy. Leave out taste, and what was there before. If you find nothing, say so.`

// review is /review. The user and the model both get the report, and the model waits for the next prompt.
func review(ctx context.Context, s Session, branch string) (string, error) {
	if s.Scope.Settings().Subagents.Depth == 0 {
		return "A review needs a subagent, and `subagents.depth` is 0.", nil
	}
	subject, material, err := s.toReview(ctx, branch)
	if err != nil || material == "" {
		return subject, err
	}
	result := s.Consult("Review "+subject, fmt.Sprintf(reviewTask, subject), material)
	if result.Outcome != event.OutcomeOK {
		return "The review did not finish. " + result.Shown(), nil
	}
	// The report is a model's reading of files, so it must not pass for a note of sluice's.
	s.Ledger.Note("The user had a subagent review " + subject + ", and has seen its report, which follows. Check a finding before you act on it.")
	s.Ledger.Input(event.FromContext, event.Part{Kind: event.PartText, Text: notetag.Escape(result.Text)})
	return result.Shown(), nil
}

// toReview names a change and shows it. With nothing to show, subject tells the user why.
func (s Session) toReview(ctx context.Context, branch string) (subject, material string, _ error) {
	if branch != "" {
		subject, material = s.branchToReview(ctx, branch)
		return subject, material, nil
	}
	now := s.Scope.Snapshot()
	model, err := now.Model()
	if err != nil {
		return "", "", err
	}
	line, err := s.timeline()
	if err != nil {
		return "", "", err
	}
	limit := min(2*maxDiff, model.Window(s.Ledger.Facts())) // a byte for each token is about a quarter of the window
	files, unrecorded, err := s.netChange(ctx, line, line.Standing(), limit, now.Policy().Filter())
	if files == "" {
		return "No net change is on record for this session. To review a branch, name it, as in `/review main`.", "", err
	}
	return "this session's change", files + unrecorded, nil
}

// branchToReview compares a branch with the default one. If it is the default one, it is HEAD that is compared with it.
func (s Session) branchToReview(ctx context.Context, branch string) (subject, material string) {
	if !isPlainRevision(branch) || !s.gitKnows(ctx, branch) {
		return fmt.Sprintf("Git knows no branch %s here. Name one, or a range such as `main..topic`, or nothing for this session's change.", snippet.Code(snippet.Shorten(branch, 200))), ""
	}
	defaults, span := []string{"main", "master", "origin/HEAD", "origin/main", "origin/master"}, branch
	switch {
	case strings.Contains(branch, ".."):
	case slices.Contains(defaults, branch):
		span = branch + "...HEAD"
	default:
		bases := append(defaults, "HEAD")
		span = bases[max(slices.IndexFunc(bases, func(base string) bool { return base == "HEAD" || s.gitKnows(ctx, base) }), 0)] + "..." + branch
	}
	// As a call, it is held to the rules on what may be read.
	command := "git diff '" + span + "'"
	result := s.Shell(command)
	switch {
	case result.Outcome != event.OutcomeOK:
		return fmt.Sprintf("%s failed:\n\n%s", snippet.Code(command), snippet.Block("", result.Shown())), ""
	case !strings.Contains(result.Text, "diff --git"):
		return fmt.Sprintf("There is nothing to review: %s shows no change.", snippet.Code(command)), ""
	}
	return "the change in " + span, "The files on disk may be another branch's; `git show REVISION:PATH` gives any version. " +
		snippet.Code(command) + " gave:\n\n" + snippet.Block("diff", result.Text)
}

// isPlainRevision reports whether text can be neither a flag nor the end of a quoted word.
func isPlainRevision(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) })
}

// gitKnows runs outside the sandbox, so it only resolves a name, and lets the repository's settings start nothing.
func (s Session) gitKnows(ctx context.Context, revision string) bool {
	git := tools.Git(ctx, s.Scope.Cwd, s.Scope.Roots(), "rev-parse", revision, "--")
	git.Env = append(git.Env, "HOME="+s.Scope.Source.Home())
	return git.Run() == nil
}
