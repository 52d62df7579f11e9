package script

import (
	"errors"
	"fmt"
	"strings"

	"modernc.org/quickjs"

	"sluice/engine/event/snippet"
	"sluice/tools"
)

// An error may quote all that a command printed, and a line may be the whole script.
const maxMessage, maxQuote = 8 << 10, 200

// explain puts what the engine threw into words, with the script's line if that is known.
func (m *machine) explain(err error) error {
	thrown, ok := errors.AsType[*quickjs.Error](err)
	if !ok {
		return err
	}
	fault := errors.New(strings.TrimSpace(strings.TrimPrefix(snippet.Ends(thrown.Error(), maxMessage), "Error: ")))
	number, line := lineOf(thrown.Stack, m.code)
	switch raw := thrown.Error(); {
	case raw == "InternalError: out of memory", raw == "null", raw == "": // with no room for an error, it throws null
		fault = fmt.Errorf("the script passed the limit of %d MiB of memory", m.limits.memory>>20)
	case raw == "InternalError: stack overflow":
		fault = fmt.Errorf("the script passed the limit of %d frames of stack", maxStack)
	case strings.HasSuffix(raw, "' is not defined"), thrown.Name == "SyntaxError" && m.settler.IsUndefined(): // it never began
		fault = tools.Advise(fault, "a script is plain JavaScript, without types, imports or Node's globals, and a tool is tools.NAME(args)")
	}
	if number == 0 {
		return fault
	}
	return fmt.Errorf("%w\n    at line %d: %s", fault, number, snippet.Shorten(line, maxQuote))
}

// lineOf finds the innermost frame of a stack that is in the script. It returns 0 if there is none.
func lineOf(stack, code string) (number int, line string) {
	_, frame, _ := strings.Cut(stack, "<eval>:")
	if _, err := fmt.Sscanf(frame, "%d", &number); err != nil || number < 1 {
		return 0, ""
	}
	lines := strings.Split(strings.TrimRight(code, " \t\r\n"), "\n")
	number = min(number, len(lines)) // what is left open is noticed after the end
	return number, strings.TrimSpace(lines[number-1])
}
