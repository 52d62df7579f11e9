// Package engine runs sessions: it takes prompts in, asks the model, runs its
// tools, and puts all that happens on each session's one stream of events.
//
// It knows no editor protocol. A host opens a [Session], reads its events
// through a [Subscriber], and answers the asks among them with [Session.Answer].
//
// To follow a prompt, read inbox.go, turn.go, step.go, reply.go, calls.go and gate.go.
// They call down to the owners of the state, internal/ledger and internal/scope.
// The other files, by subject:
//
//	For a host                engine, options, session, steer, diff, inspect
//	What a session may do     profile, toolset, readonly, terms
//	What the model is told    briefing, input, notes, surroundings
//	The user's own additions  commands, hooks, checks
//	Other kinds of call       nested, subagent, usercalls
//	A model that goes wrong   reminders, repeats, skip
package engine
