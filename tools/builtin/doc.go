// Package builtin holds the tools that come with sluice.
//
// Each tool has a file here that says what the model is offered, what a call
// needs to be allowed, and how its result is worded. The machinery lies in the
// internal packages. No tool judges permission: it states its needs, and the
// [tools.Pipeline] decides. docs/tools.md is the manual.
package builtin
