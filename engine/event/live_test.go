package event

import "testing"

func TestAnAnswerNamesAnOptionByIDOrKind(t *testing.T) {
	ask := AskOpened{Options: []Option{
		{Kind: AllowOnce, Label: "once"},
		{Kind: AllowAlways, Label: "narrow", ID: "file"},
		{Kind: AllowAlways, Label: "wide", ID: "folder"},
	}}
	for answer, want := range map[Answer]string{AllowOnce: "once", "file": "narrow", "folder": "wide", AllowAlways: "narrow", RejectOnce: "", "": ""} {
		if got, found := ask.Chosen(answer); got.Label != want || found != (want != "") {
			t.Errorf("%q chose %q (%v), want %q", answer, got.Label, found, want)
		}
	}
}
