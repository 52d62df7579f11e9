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
	message, advice := strings.TrimPrefix(snippet.Ends(thrown.Error(), maxMessage), "Error: "), ""
	switch raw := thrown.Error(); {
	case raw == "InternalError: out of memory", raw == "null", raw == "": // with no room for an error, it throws null
		message = fmt.Sprintf("the script passed the limit of %d MiB of memory", m.limits.memory>>20)
	case raw == "InternalError: stack overflow":
		message = fmt.Sprintf("the script passed the limit of %d frames of stack", maxStack)
	case thrown.Name == "ReferenceError" && lacksPlatform(message):
		advice = "a script has only the language, and tools.NAME(args)"
	}
	if number, line := lineOf(thrown.Stack, m.code); number > 0 {
		message = fmt.Sprintf("%s\n    at line %d: %s", strings.TrimSpace(message), number, snippet.Shorten(line, maxQuote))
	}
	if advice != "" {
		return tools.Advise(errors.New(message), advice)
	}
	return errors.New(message)
}

// lacksPlatform reports whether a message misses something that Node or a browser would have.
func lacksPlatform(message string) bool {
	for _, name := range []string{"require", "process", "fetch", "fs", "setTimeout", "Buffer", "module"} {
		if strings.Contains(message, "'"+name+"'") {
			return true
		}
	}
	return false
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
