// Package conformance tests sluice from outside, between a fake editor and a fake model.
//
// A test scripts the model, starts the editor, prompts, and looks at what the
// editor shows, what the model was sent, and what is on disk; harness_test.go
// has examples. Whatever a test is about, it also fails if
//
//   - the model gets a request that a strict provider would refuse (internal/model),
//   - a line does not fit ACP's published schema (internal/schema),
//   - an update comes out of order (internal/editor), or
//   - the events break one of the stream's guarantees (internal/guarantee).
package conformance
