package main

import (
	"strings"
	"testing"
)

const sample = `{"api":{"image:x":{"odd":1},"chat:gpt-x":{"id":"gpt-x","reasoning":true,"input":["text","image"],
	"contextWindow":400000,"maxTokens":9000,"thinkingLevelMap":{"minimal":null,"max":"max"},
	"cost":{"input":2,"output":8,"cacheRead":0.5,"cacheWrite":0,"tiers":[{"inputTokensAbove":1000,"input":4,"output":9}]}}}}`

func TestLines(t *testing.T) {
	got, err := lines("p", []byte(sample))
	if want := "p gpt-x\t272000 9000 images none,low,medium,high,max 0:2,8,0.5,2 1000:4,9,4,4"; err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSurprisesAreErrors(t *testing.T) {
	for _, change := range [][2]string{
		{"chat:", "talk:"}, {"contextWindow", "window"}, {"400000", "0"}, {`"cacheRead"`, `"perRequest"`},
		{`"max":"max"`, `"max":"ultra"`}, {`"minimal"`, `"tiny"`}, {":1000,", ":0,"}, {`"id":"gpt-x"`, `"id":"gpt x"`}, {sample, ""},
	} {
		if got, err := lines("p", []byte(strings.Replace(sample, change[0], change[1], 1))); err == nil {
			t.Errorf("with %s for %s: got %q", change[1], change[0], got)
		}
	}
}
