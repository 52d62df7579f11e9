package hooks

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"sluice/engine/config"
)

const envFileVariable = "CLAUDE_ENV_FILE"

// runExporting runs a SessionStart hook with a file in which it can write a script of exports.
func (r Runner) runExporting(ctx context.Context, hook config.Hook, in input) reply {
	if r.Session == nil || runtime.GOOS == "windows" { // where the shell's paths are not the system's
		return r.run(ctx, hook, in)
	}
	file, err := os.CreateTemp(r.Session.private, ".exports")
	if err != nil {
		r.warn("A SessionStart hook cannot set variables", err.Error())
		return r.run(ctx, hook, in)
	}
	defer os.Remove(file.Name())
	_ = file.Close() // nothing was written
	variable := envFileVariable + "=" + file.Name()
	answer := r.run(ctx, hook, in, variable)
	if info, err := os.Stat(file.Name()); err == nil && info.Size() > 0 {
		if err := r.export(ctx, hook, variable); err != nil && ctx.Err() == nil {
			r.warn("The variables of a SessionStart hook were not all set", commandLine(hook)+": "+err.Error())
		}
	}
	return answer
}

// export runs the script once, in the hook's surroundings, and keeps the variables that it changed.
func (r Runner) export(ctx context.Context, hook config.Hook, variable string) error {
	s := r.Session
	s.exporting.Lock()
	defer s.exporting.Unlock()
	const list, mark = "/usr/bin/env -0", "\x00\x00"
	hook.Command, hook.Args = list+`; printf '\0'; set -a; . "$`+envFileVariable+`" >/dev/null; `+list, nil
	stdout, stderr := limited{limit: maxStdout}, limited{limit: maxStderr}
	err := r.execute(ctx, hook, nil, &stdout, &stderr, append(s.Exports(), variable))
	before, after, _ := strings.Cut(string(stdout.text), mark)
	known := strings.Split(before, "\x00")
	changed := slices.DeleteFunc(strings.Split(after, "\x00"), func(pair string) bool {
		return pair == "" || slices.Contains(known, pair) || strings.HasPrefix(pair, "PWD=") || strings.HasPrefix(pair, "SHLVL=")
	})
	s.mu.Lock()
	s.exports = append(s.exports, changed...)
	s.mu.Unlock()
	if len(stderr.text) > 0 {
		return errors.Join(err, errors.New(clean(stderr.text)))
	}
	return err
}
