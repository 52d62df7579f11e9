package shell

import (
	"slices"
	"strings"

	"sluice/engine/internal/wordlist"
)

// Family returns the leading words that a command shares with others that do the
// same job, such as "go test". It knows them from a list, so that a family is never
// as wide as a shell, an interpreter or rm; most commands have none.
func (c Command) Family() []Word {
	if len(c.Runs) > 0 {
		return nil
	}
	family := c.Words[:familyLength(c.Words, true)]
	if slices.ContainsFunc(family, func(w Word) bool { return w.glob != "" || !w.Known() }) {
		return nil
	}
	return family
}

// singleJobs are programs whose every form does one job.
const singleJobs = "black ctest eslint flake8 gofmt goimports isort jest mkdir mocha mypy phpunit prettier pylint pyright pytest " +
	"rspec rubocop rustfmt shellcheck staticcheck touch tsc unittest vitest"

// verbs lists a program's subcommands that each do one job.
func verbs(program string) string {
	switch program {
	case "git":
		return "add blame commit diff fetch log show status"
	case "go":
		return "build doc fmt list test vet"
	case "cargo":
		return "bench build check clippy doc fmt test tree"
	case "npm", "pnpm", "yarn", "bun", "deno":
		return "build check fmt lint ls outdated test typecheck"
	case "dotnet", "gradle", "gradlew", "mix", "mvn", "mvnw", "swift", "flutter", "dart", "zig", "bazel":
		return "analyze build check compile format test verify"
	case "ruff", "biome":
		return "check format lint"
	case "golangci-lint":
		return "fmt run"
	}
	return ""
}

// launchers are the words after which comes another program.
var launchers = []string{"npx", "bunx", "pnpm exec", "uv run", "poetry run", "bundle exec", "python -m", "python3 -m"}

func familyLength(words []Word, mayLaunch bool) int {
	program := Command{Words: words}.Program()
	word := func(i int) string {
		if i < len(words) {
			return words[i].Text
		}
		return ""
	}
	isName := func(i int) bool { return word(i) != "" && word(i)[0] != '-' && !strings.Contains(word(i), "=") }
	switch {
	case wordlist.Has(singleJobs, program):
		return 1
	case wordlist.Has(verbs(program), word(1)), wordlist.Has("make just", program) && isName(1):
		return 2
	case wordlist.Has("npm pnpm yarn", program) && word(1) == "run" && isName(2) && !wordlist.Has("node sh bash", word(2)):
		return 3
	}
	for i, launcher := range []string{program, program + " " + word(1)} {
		if mayLaunch && slices.Contains(launchers, launcher) {
			if inner := familyLength(words[i+1:], false); inner > 0 {
				return i + 1 + inner
			}
		}
	}
	return 0
}
