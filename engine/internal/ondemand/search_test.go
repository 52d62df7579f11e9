package ondemand

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

func catalog() (set []tools.Tool) {
	add := func(name, description, schema string) {
		set = append(set, tools.Tool{ToolSpec: event.ToolSpec{Name: "mcp__" + name, Description: description, Schema: []byte(schema)}})
	}
	add("hub__create_issue_comment", "Add a comment to an issue.", "{}")
	add("hub__create_issue", "Open a new issue in a repository.", "{}")
	add("hub__listPullRequests", "List those of a repository.", `{"properties":{"reviewer":{}}}`)
	add("sky__forecast", "查询城市的天气预报", "{}")
	for i := range 900 {
		add(fmt.Sprint("books__ledger_", i), strings.Repeat("Create an entry. ", 200), "{}")
	}
	return set
}

func TestTheBestMatchComesFirst(t *testing.T) {
	for query, want := range map[string]string{
		"create issues":               "mcp__hub__create_issue",
		"commenting on an issue":      "mcp__hub__create_issue_comment",
		"pull request":                "mcp__hub__listPullRequests",
		"by reviewer":                 "mcp__hub__listPullRequests",
		"天气":                          "mcp__sky__forecast",
		"ledger_7":                    "mcp__books__ledger_7",
		"select:mcp__books__ledger_8": "mcp__books__ledger_8",
	} {
		if got, _, _ := strings.Cut(answer(catalog(), query), "\n"); got != want {
			t.Errorf("%q found %.80q, want %s", query, got, want)
		}
	}
}

func TestNamesGetJustThoseTools(t *testing.T) {
	got := namesOf(named(catalog(), "create_issue, mcp__sky__forecast"))
	if want := []string{"mcp__hub__create_issue", "mcp__sky__forecast"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAnswerIsBoundedAndCountsWhatItLeavesOut(t *testing.T) {
	for _, query := range []string{"ledger", "", "zebra"} {
		if got := answer(catalog(), query); len(got) > maxDefinitions+maxListed+100 || !strings.HasSuffix(got, " more.") {
			t.Errorf("%q gave %d bytes, ending %q", query, len(got), got[len(got)-50:])
		}
	}
}
