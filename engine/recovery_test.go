package engine_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

func TestByDefaultRetriesOutlastAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, began := newTrial(t, ""), time.Now()
		for range 50 {
			tr.reply(busy)
		}
		tr.ends(tr.start("Go."), event.Failed)
		if took := time.Since(began); took < 65*time.Second || took > 2*time.Minute {
			t.Errorf("it gave up after %v", took)
		}
	})
}

func TestSilenceAfterWorkIsNoFailure(t *testing.T) {
	empty := &llm.Error{Code: llm.EmptyResponse, Retryable: true}
	for silences, remarks := range map[int]int{1: 0, 2: 1} {
		synctest.Test(t, func(t *testing.T) {
			tr := newTrial(t, "")
			tr.reply(use("todo", `{"todos":[]}`))
			for range silences {
				tr.reply(empty)
			}
			tr.run("Go.")
			tr.told("Your last reply was empty", 1)
			want(t, "requests", len(tr.requests), 3)
			want(t, "failures", len(seen[event.AttemptFailed](tr)), 0)
			want(t, "remarks", len(seen[event.Remark](tr)), remarks)
		})
	}
}

func TestAnUnexplainedRefusalOfALongConversationIsCompacted(t *testing.T) {
	for tokens, reason := range map[int]event.Reason{100: event.Failed, 9000: event.EndTurn} {
		synctest.Test(t, func(t *testing.T) {
			tr := newTrial(t, "")
			tr.reply(say(filler(tokens)))
			tr.run("One.")
			tr.reply(&llm.Error{Code: llm.Rejected, Message: "Nein.", Unexplained: true})
			tr.ends(tr.start("Two."), reason)
			usage := seen[event.Usage](tr)
			want(t, "the window", usage[len(usage)-1].Window, 20_000)
		})
	}
}

// refusingOver plays a server that has a small window, and does not say so.
func refusingOver(tokens int) func(llm.Request) error {
	return func(request llm.Request) error {
		if len(fmt.Sprint(request.Messages)) > 4*tokens {
			return &llm.Error{Code: llm.Rejected, Message: "Nein.", Unexplained: true}
		}
		return nil
	}
}

func TestASummaryFitsAWindowThatIsNeverStated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrialIn(t, 200_000, "")
		tr.refuse = refusingOver(9000)
		tr.reply(say(filler(30_000)))
		tr.run("One.")
		tr.run("Two.")
		want(t, "summaries", len(seen[event.CompactionEnd](tr)), 1)
		summaries := slices.DeleteFunc(seen[event.Usage](tr), func(u event.Usage) bool { return !u.Summary })
		want(t, "they are counted, though the server gave no counts", len(summaries) > 1 && summaries[0].Input > 1000, true)
	})
}

func TestImagesComeBackIfTheyWereNotTheCause(t *testing.T) {
	tr := newTrial(t, "", camera())
	tr.reply(say(filler(9000)))
	tr.run("One.")
	tr.reply(use("shoot", "{}"))
	for range 2 {
		tr.reply(&llm.Error{Code: llm.Rejected, Unexplained: true})
	}
	tr.run("Look.")
	want(t, "summaries", len(seen[event.CompactionEnd](tr)), 1)
	want(t, "the images", tr.images(), "1")
}

func TestASilentModelThatGoesBackToWorkIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "", camera())
		for range 2 {
			tr.reply(use("shoot", "{}"))
			tr.reply(&llm.Error{Code: llm.EmptyResponse, Retryable: true})
		}
		tr.run("Go.")
		tr.told("Your last reply was empty", 2)
	})
}

// camera takes a different picture at each call.
func camera() tools.Tool {
	shots := 0
	tool := ownTool("shoot", event.EffectNone, nil)
	tool.Prepare = tools.Typed(func(struct{}) (tools.Action, error) {
		return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) {
			shots++
			return tools.Output{Text: "A shot.", Images: []event.Part{{Kind: event.PartImage, Data: fmt.Sprint(shots)}}}, nil
		}}, nil
	})
	return tool
}

// images lists those of the latest request.
func (tr *trial) images() string {
	var all []string
	for _, message := range tr.requests[len(tr.requests)-1].Messages {
		for _, block := range message.Blocks {
			for _, image := range block.Images {
				all = append(all, image.Data)
			}
		}
	}
	return strings.Join(all, " ")
}

func TestTheOldestImagesGoFirst(t *testing.T) {
	refused := &llm.Error{Code: llm.Rejected}
	for name, c := range map[string]struct {
		shots    int
		refusals []move
		left     string
	}{
		"too many":      {22, nil, "12 13 14 15 16 17 18 19 20 21 22"},
		"refused":       {3, []move{refused}, "3"},
		"too large":     {3, []move{&llm.Error{Code: llm.Overflow, Status: 413}}, "3"},
		"refused twice": {3, []move{refused, refused}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrialIn(t, 200_000, "", camera())
			for range c.shots {
				tr.reply(use("shoot", "{}")) // which is no loop, as the images differ
			}
			for _, refusal := range c.refusals {
				tr.reply(refusal)
			}
			tr.run("Look.")
			tr.run("Again.")
			want(t, "the images", tr.images(), c.left)
		})
	}
}

func TestOldResultsArePrunedBeforeAnythingIsSummarised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := 0
		tr := newTrial(t, "", ownTool("page", event.EffectNone, func(context.Context, tools.Runtime) string {
			pages++
			return fmt.Sprintf("<page %d> %s", pages, filler(1500))
		}))
		for range 12 {
			tr.reply(use("page", "{}"))
		}
		tr.run("Read.")

		want(t, "summaries", len(seen[event.CompactionBegin](tr)), 0)
		want(t, "prunes", len(seen[event.Prune](tr)), 1)
		tr.told("<page 1>", 0)
		tr.told("<page 12>", 1)
		whole, err := os.ReadFile(regexp.MustCompile(`is in (.*?)\]`).FindStringSubmatch(tr.context())[1])
		want(t, "reading the whole", err, nil)
		want(t, "the whole", string(whole), "<page 1> "+filler(1500))

		// An undo folds the history again from the journal.
		tr.run("Next.")
		before := tr.context()
		tr.run("/undo")
		tr.run("Next.")
		want(t, "the same context", tr.context() == before, true)
	})
}
