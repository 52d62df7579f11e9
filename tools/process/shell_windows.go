package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func findShell() (string, error) {
	// The bash.exe on PATH is usually WSL's, which sees another file system.
	var names []string
	if git := firstProgram("git"); git != "" {
		names = append(names, filepath.Join(git, `..\..\bin\bash.exe`), filepath.Join(git, `..\..\..\bin\bash.exe`))
	}
	if programs := os.Getenv("ProgramFiles"); programs != "" {
		names = append(names, filepath.Join(programs, `Git\bin\bash.exe`))
	}
	if path := firstProgram(append(names, "pwsh", "powershell")...); path != "" {
		return path, nil
	}
	return "", errors.New("no shell was found: install Git for Windows or PowerShell")
}

// shellCommand passes the script in a file, which the shell removes. A Windows
// command line is short, and each shell unquotes it by rules of its own.
func shellCommand(shell, script string) (*exec.Cmd, error) {
	bash := strings.EqualFold(filepath.Base(shell), "bash.exe")
	if bash {
		script = `rm -f -- "$0"; ` + script
	}
	file, err := os.CreateTemp("", "sluice-script-")
	if err != nil {
		return nil, fmt.Errorf("saving the command: %w", err)
	}
	_, err = file.WriteString(script)
	if err := errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return nil, fmt.Errorf("saving the command: %w", err)
	}
	if bash {
		return exec.Command(shell, filepath.ToSlash(file.Name())), nil
	}
	loader := `$sluiceFile = '` + strings.ReplaceAll(file.Name(), "'", "''") + `'; ` +
		`$sluiceScript = [IO.File]::ReadAllText($sluiceFile); [IO.File]::Delete($sluiceFile); ` +
		`[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); ` +
		`Invoke-Expression $sluiceScript; exit $LASTEXITCODE`
	return exec.Command(shell, "-NoProfile", "-NonInteractive", "-Command", loader), nil
}
