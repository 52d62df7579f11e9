package shell

import "slices"

// noEditor stands in for an editor: it says why there is none, and fails.
const noEditor = `sh -c 'echo "No editor can be opened here. Pass the text with a flag such as -m, or set GIT_EDITOR=true to accept it as it is." >&2; exit 1' --`

// environment overrides whatever would wait for a person or draw on a terminal.
// Of two values for one name, os/exec keeps the later.
func environment(inherited []string, dir string) []string {
	return slices.Concat(inherited, []string{
		"PWD=" + dir,
		"EDITOR=" + noEditor, "VISUAL=" + noEditor, "GIT_EDITOR=" + noEditor, "GIT_SEQUENCE_EDITOR=" + noEditor,
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "AWS_PAGER=cat",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"TERM=dumb", "NO_COLOR=1",
		"PYTHONUNBUFFERED=1", // or a pipe gets Python's output only at its exit
	})
}
