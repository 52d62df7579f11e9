package setup

import (
	"os/exec"
	"runtime"

	"sluice/engine/config"
	"sluice/tools/process"
)

// openBrowser starts the user's browser at a web address, and leaves it running.
func openBrowser(link string, src config.Source, settings config.Settings) error {
	command := browserCommand(runtime.GOOS, src.Getenv)
	if command == nil {
		return exec.ErrNotFound
	}
	env := settings.ChildEnv()
	program, err := process.LookPath(command[0], env)
	if err != nil {
		return err
	}
	browser := exec.Command(program, append(command[1:], link)...)
	browser.Env = env
	if err := browser.Start(); err != nil {
		return err
	}
	return browser.Process.Release()
}

// browserCommand returns nil if the user is not at this machine's desktop.
func browserCommand(system string, getenv func(string) string) []string {
	switch {
	case getenv("BROWSER") != "": // a remote editor's terminal sets it too
		return []string{getenv("BROWSER")}
	case getenv("SSH_CONNECTION") != "":
		return nil
	case system == "darwin":
		return []string{"open"}
	case system == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}
