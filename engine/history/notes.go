package history

import (
	"cmp"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/notetag"
	"sluice/engine/llm"
)

// What the model is told about events that are not messages. Stored sessions
// are retold in these words, so changing one costs their cached prefixes.
const (
	noteCancelled   = "The user interrupted the turn above before you finished it."
	noteInterrupted = "The turn above was interrupted: the agent's process ended before it finished."
	noteCutOff      = "Your last reply was cut off by a failure at the provider. Calls shown above have their results; do not repeat them. Anything else that you had begun was discarded and did not run. Go on from here."
	noteOutputLimit = "Your last reply was cut off at the output limit. A call that you had not finished writing did not run. Work in smaller pieces."
	notePlanOn      = "Plan mode is on: edits and commands are denied. Read, search, and propose a plan."
	notePlanOff     = "Plan mode is off: you may edit files and run commands again."
	noteProject     = "The workspace or its instructions have changed. This replaces what you were told of them:\n\n"
	resultLost      = "The record of this call's result was lost. Whether it ran is unknown."
	imageAged       = "[An older image was left out here, to save room.]"
	imageRefused    = "[An image was left out here, because the model's provider refused it.]"
)

func (h *History) note(text string) {
	if !slices.Contains(h.pending, text) {
		h.pending = append(h.pending, text)
	}
}

// releaseNotes appends the notes that have been waiting, as one message.
func (h *History) releaseNotes(e event.Event) {
	if h.planning != h.toldPlanning {
		if h.toldPlanning = h.planning; h.planning {
			h.note(cmp.Or(h.latest.PlanNote, notePlanOn)) // the briefings of version 0.1.0 have none
		} else {
			h.note(notePlanOff)
		}
	}
	if len(h.pending) > 0 {
		h.add(e, llm.User, llm.Block{Kind: llm.Text, Text: Note(joinParagraphs(h.pending...))})
		h.pending = nil
	}
}

// Note marks text in a user message as coming from the agent, not the user. Any such mark in the text is escaped.
func Note(text string) string { return "<system-note>\n" + notetag.Escape(text) + "\n</system-note>" }

// brief takes a new briefing. Once the model has been spoken to, the head of the
// request stays as it is, and a change to the project is told at the tail.
func (h *History) brief(briefing event.Briefing) {
	switch {
	case h.opening.System == "":
		h.opening = briefing
	case briefing.Project != h.latest.Project:
		note := noteProject + briefing.Project // it must come last, even if it is waiting already
		h.pending = append(slices.DeleteFunc(h.pending, func(waiting string) bool { return waiting == note }), note)
	}
	if h.planning && briefing.PlanNote != h.latest.PlanNote {
		h.toldPlanning = false
	}
	h.latest = briefing
	h.tools.Add(briefing)
}
