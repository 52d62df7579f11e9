package summary

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sluice/engine/llm"
)

// task has a conversation of 200 numbered lines, of about 5,000 tokens.
func task(window int) Task {
	var old []llm.Message
	for i := range 200 {
		old = append(old, userMessage(fmt.Sprintf("line %d. %s", i, strings.Repeat("é", 40))))
	}
	return Task{Whole: llm.Request{System: "own", Messages: old}, Old: old, Tokens: 5000, Window: window, Density: 0.25, Focus: "otters"}
}

func lastText(request llm.Request) string {
	return request.Messages[len(request.Messages)-1].Blocks[0].Text
}

func TestASummaryExtendsTheCachedRequestIfItFits(t *testing.T) {
	j := task(8000)
	j.Send = func(request llm.Request) (string, error) {
		if request.System != "own" || len(request.Messages) != 201 || !strings.Contains(lastText(request), "otters") {
			t.Errorf("got %q with %d messages", request.System, len(request.Messages))
		}
		return "short", nil
	}
	if got, err := j.Run(); got != "short" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEveryLineIsCoveredWhenTheWindowIsSmallerThanBelieved(t *testing.T) {
	for _, stated := range []int{0, 1000} {
		j, seen, answers := task(8000), "", 0
		j.Send = func(request llm.Request) (string, error) {
			text := lastText(request)
			if request.System == "own" || len(text) > 4000 {
				return "", &llm.Error{Code: llm.Overflow, Window: stated}
			}
			if answers > 0 && !strings.Contains(text, fmt.Sprint("summary ", answers)) {
				t.Errorf("piece %d lacks the summary before it", answers+1)
			}
			seen += text
			answers++
			return fmt.Sprint("summary ", answers), nil
		}
		if got, err := j.Run(); err != nil || got != fmt.Sprint("summary ", answers) {
			t.Fatalf("got %q, %v", got, err)
		}
		for i := range 200 {
			if n := strings.Count(seen, fmt.Sprintf("line %d.", i)); n != 1 {
				t.Errorf("line %d was summarised %d times", i, n)
			}
		}
	}
}

func TestALastingFailureEndsTheJob(t *testing.T) {
	for code, most := range map[llm.Code]int{llm.Quota: 1, llm.Overflow: 10} {
		j, asked, failure := task(8000), 0, &llm.Error{Code: code}
		j.Send = func(llm.Request) (string, error) { asked++; return "", failure }
		if _, err := j.Run(); !errors.Is(err, failure) || asked > most {
			t.Errorf("%s: asked %d times, and got %v", code, asked, err)
		}
	}
}
