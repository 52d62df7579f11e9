package nested

import (
	"fmt"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestALongAccountCountsLooksAndStaysShort(t *testing.T) {
	var a Account
	for i := range 1000 {
		id, name := fmt.Sprint(i), [...]string{"read", "write"}[i%2]
		a.Add(event.ToolCall{ToolCallID: id, Name: name, Arguments: fmt.Sprintf(`{"file_path":"some/folder/%d"}`, i)}, event.Traits{}.OrBuiltin(name))
		if i < 998 {
			a.Observe(event.Approval{ToolCallID: id, Allowed: true})
		}
		if i < 997 {
			a.Observe(event.ToolResult{ToolCallID: id, Outcome: event.OutcomeOK})
		}
	}
	const end = "write some/folder/995; read (499 times)\nCut short, and may have had an effect: write some/folder/997\nNot run: read some/folder/998; write some/folder/999]"
	if got := a.String(); a.Routine() || len(got) > 2*maxList || !strings.Contains(got, "Ran: write some/folder/1; ") || !strings.HasSuffix(got, end) {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}
