package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/engine/config"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
	"sluice/tools/process"
	"sluice/tools/sandbox"
)

const doctorUsage = `Usage: sluice doctor [flags]

Checks the settings, key, model, shell and sandbox for the current folder,
and says what to do about each fault. It sends the model one short request.

Flags:
  --offline  contact neither the provider nor MCP servers
  --model, --mode, --effort, --profile and --patch are as in sluice --help
`

// A checkup prints a line for each finding and counts the faults.
type checkup struct {
	out    io.Writer
	faults int
}

func (c *checkup) say(verdict, subject, format string, args ...any) {
	fmt.Fprintf(c.out, "%-4s  %-8s  %s\n", verdict, subject, printable(fmt.Sprintf(format, args...)))
}

func (c *checkup) ok(subject, format string, args ...any) { c.say("ok", subject, format, args...) }

// note is for what is worth knowing but does not keep sluice from working.
func (c *checkup) note(subject, format string, args ...any) { c.say("note", subject, format, args...) }

func (c *checkup) fail(subject, format string, args ...any) {
	c.faults++
	c.say("FAIL", subject, format, args...)
}

// Doctor checks the set-up for the current folder. It returns an error if any check fails.
func Doctor(ctx context.Context, src config.Source, args []string, stdout io.Writer) error {
	set := flags.New("sluice doctor", doctorUsage, stdout).Settings(&src)
	offline := set.Bool("offline", false, "")
	if err := set.Only(args); err != nil {
		return err
	}
	c := checkup{out: stdout}
	settings, loaded := c.settings(src)
	if loaded {
		c.markdown(src)
		if endpoint, ok := c.key(src, settings); ok && !*offline {
			c.model(ctx, settings, endpoint)
		}
		c.loginPath(settings)
		c.servers(settings)
		c.signIns(ctx, src, settings, *offline)
		c.languageServers(settings)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.sessions(src.SessionsDir())
	c.storage(src.SessionsDir(), settings.MaxStorage)
	c.commands()
	switch c.faults {
	case 0:
		return nil
	case 1:
		return errors.New("1 check failed")
	}
	return fmt.Errorf("%d checks failed", c.faults)
}

func (c *checkup) settings(src config.Source) (config.Settings, bool) {
	live := src.Open(".")
	settings, err := live.Load()
	if err != nil {
		c.fail("settings", "%v", err)
		return settings, false
	}
	c.ok("settings", "mode %s in %s; `sluice --dump-config` shows the rest", settings.Mode, settings.Project)
	for _, file := range live.Reports() {
		c.ok("file", "%s: %s in force", file.Path, file.InForce)
		for _, skipped := range file.Skipped {
			c.note("file", "%s", skipped)
		}
	}
	for _, warning := range settings.Warnings {
		c.note("settings", "%s", warning)
	}
	if settings.Untrusted != nil {
		for _, item := range settings.Untrusted.Items {
			c.note("trust", "not in force until you trust the project: %s", item)
		}
	}
	return settings, true
}

func (c *checkup) key(src config.Source, settings config.Settings) (llm.Endpoint, bool) {
	for _, path := range src.Secrets() {
		if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			c.fail("key", "other users can read %s; run chmod go-rwx on it", path)
		}
	}
	endpoint, err := settings.Endpoint("")
	if err != nil {
		c.fail("provider", "%v", err)
		return endpoint, false
	}
	c.ok("provider", "%s at %s, %s dialect", endpoint.Provider, address(endpoint), endpoint.Dialect)
	if origin := settings.KeyOrigin(""); origin != "" {
		c.ok("key", "found in %s", origin)
	} else {
		c.ok("key", "none is sent")
	}
	endpoint.Effort = settings.Effort
	return endpoint, true
}

func (c *checkup) model(ctx context.Context, settings config.Settings, endpoint llm.Endpoint) {
	// The request is the test. The list, which not every server has, only adds detail.
	models, _ := listModels(ctx, endpoint)
	listed := slices.IndexFunc(models, func(m dialects.Model) bool { return m.ID == endpoint.Model })
	if err := tryRequest(ctx, endpoint); ctx.Err() != nil {
		return
	} else if err != nil {
		c.fail("model", "%s: %v", endpoint.Model, err)
		if listed < 0 && len(models) > 0 {
			c.note("model", "the server does not list %s; `sluice login` offers the %d that it has", endpoint.Model, len(models))
		}
		return
	}
	c.ok("model", "%s answers", endpoint.Model)
	switch window := settings.Window(""); {
	case window > 0:
		c.ok("context", "%d tokens, as set", window)
	case listed >= 0 && models[listed].Window > 0:
		c.ok("context", "%d tokens, as the server says", models[listed].Window)
	default:
		c.note("context", "size unknown, so %d tokens are assumed; set the model's context_window, or SLUICE_CONTEXT_WINDOW", config.DefaultWindow)
	}
}

func (c *checkup) loginPath(settings config.Settings) {
	if path, err := settings.LoginPath(); err != nil {
		c.note("path", "%v, so commands get sluice's own PATH; login_path: false saves the wait", err)
	} else if path != "" {
		c.ok("path", "with what your login shell adds")
	}
}

func (c *checkup) sessions(dir string) {
	if dir == "" {
		c.fail("sessions", "there is no home folder to keep them in; set HOME or SLUICE_HOME")
		return
	}
	if err := writable(dir); err != nil {
		c.fail("sessions", "cannot write in %s (%v); mend that, or set SLUICE_HOME", dir, err)
		return
	}
	c.ok("sessions", "kept in %s", dir)
}

// writable tries a file in dir or, so as to leave nothing behind, in its nearest ancestor that exists.
func writable(dir string) error {
	probe, err := os.CreateTemp(dir, ".doctor")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return writable(filepath.Dir(dir))
	}
	if err != nil {
		return errors.Unwrap(err)
	}
	probe.Close()
	return os.Remove(probe.Name())
}

func (c *checkup) commands() {
	if path, err := process.ShellPath(); err != nil {
		c.fail("shell", "%v", err)
	} else {
		c.ok("shell", "%s", path)
	}
	if err := sandbox.Available(); err != nil {
		c.note("sandbox", "%s; auto mode will ask before each command", strings.TrimSuffix(err.Error(), "."))
	} else if err := sandbox.Limited(); err != nil {
		c.note("sandbox", "%v; in auto mode, commands have no network, not even localhost, "+
			"and can read credentials and denied files and change git's hooks and config", err)
	} else if sandbox.Here() == sandbox.Seatbelt {
		c.ok("sandbox", "auto mode can confine commands, but they cannot reach each other on localhost (untested on macOS)")
	} else {
		c.ok("sandbox", "auto mode can confine commands")
	}
}
