package hooks

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/tools/process"
)

// command makes the process for a hook, with further variables.
func (r Runner) command(hook config.Hook, further []string) (cmd *exec.Cmd, err error) {
	// A project's hook finds its scripts from the project's folder, wherever in it the session is.
	project := cmp.Or(hook.Project, r.Cwd)
	var env []string
	if r.Env != nil {
		env = r.Env()
	}
	env = slices.Concat(env, further, []string{"CLAUDE_PROJECT_DIR=" + project, "SLUICE_PROJECT_DIR=" + project})
	if hook.Plugin != nil {
		env = append(env, hook.Plugin.Env()...)
		_ = os.MkdirAll(hook.Plugin.Data, 0o700) // a hook that needs it will say so
	}
	if hook.Args == nil {
		cmd, err = process.Shell(hook.Command)
	} else {
		cmd, err = program(append([]string{hook.Command}, *hook.Args...), project, env)
	}
	if err != nil {
		return nil, err
	}
	cmd.Dir, cmd.Env = project, env
	return cmd, nil
}

// program makes a process with no shell, whose words are only text but for the project's folder.
func program(words []string, project string, env []string) (*exec.Cmd, error) {
	folder := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", project, "${SLUICE_PROJECT_DIR}", project)
	for i, word := range words {
		words[i] = folder.Replace(word)
	}
	if words[0] != filepath.Base(words[0]) {
		words[0] = absolute(project, words[0])
	}
	path, err := process.LookPath(words[0], env)
	return exec.Command(path, words[1:]...), err
}

// commandLine names a hook to people.
func commandLine(hook config.Hook) string {
	if hook.Args == nil {
		return hook.Command
	}
	return strings.Join(append([]string{hook.Command}, *hook.Args...), " ")
}
