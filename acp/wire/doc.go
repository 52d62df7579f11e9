// Package wire has what an agent tells an editor about a session in the Agent
// Client Protocol, version 1: updates, permission requests, and the content in
// them. Tests hold them against the published schema.
package wire
