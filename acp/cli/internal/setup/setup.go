// Package setup has the two commands that get sluice working: login and doctor.
package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

const (
	listWait = 20 * time.Second
	// replyWait leaves a local server time to load its model.
	replyWait = 2 * time.Minute
)

func listModels(ctx context.Context, endpoint llm.Endpoint) ([]dialects.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	return dialects.Models(ctx, endpoint)
}

// tryRequest asks the model for a word and hangs up when the answer starts. It
// offers a tool, because a server that refuses tools is of no use to an agent.
func tryRequest(ctx context.Context, endpoint llm.Endpoint) error {
	dialect, err := dialects.For(endpoint.Dialect)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	request := llm.Request{
		System:   "This is a test of the connection.",
		Tools:    []event.ToolSpec{{Name: "wait", Description: "Does nothing.", Schema: []byte(`{"type":"object","properties":{"reason":{"type":"string"}}}`)}},
		Messages: []llm.Message{{Role: llm.User, Blocks: []llm.Block{{Kind: llm.Text, Text: "Reply with the word OK."}}}},
	}
	for chunk, err := range dialect.Stream(ctx, endpoint, request) {
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("%s did not answer within %v", address(endpoint), replyWait)
		}
		if err != nil || chunk.Kind != llm.Start {
			return err
		}
	}
	return nil
}

func hasCode(err error, code llm.Code) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Code == code
}

// printable keeps a server's words from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// address is an endpoint's base URL for showing: without its query, which may hold a key.
func address(endpoint llm.Endpoint) string {
	base, _, _ := strings.Cut(endpoint.BaseURL, "?")
	return base
}
