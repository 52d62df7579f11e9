package proof

import (
	"path"
	"slices"
	"strings"

	"sluice/engine/internal/wordlist"
)

// A usual is one usual test, build or lint command.
type usual struct {
	// kind is its program and its task, such as "go test".
	kind         string
	folder, line string
}

// checkers do nothing but test, build or lint.
const checkers = "pytest py.test unittest tox nox mypy pyright flake8 pylint py_compile compileall " +
	"jest vitest mocha ava tsc vue-tsc eslint oxlint stylelint svelte-check " +
	"golangci-lint staticcheck gotestsum rspec rubocop phpunit pest phpstan ctest ninja shellcheck clang-tidy swiftlint xcodebuild msbuild"

// runners take the name of a task, which may be one of the tasks: alone, or as in test:unit and lint-go.
const (
	runners = "go cargo npm pnpm yarn bun deno make gmake just task rake rails mix dotnet swift zig gradle gradlew mvn mvnw sbt lein " +
		"bazel bazelisk cmake meson cabal stack dart flutter dune composer ruff biome playwright next vite ng nx turbo manage.py"
	tasks = "test tests nextest build compile check typecheck type-check tsc lint vet clippy analyze verify spec"
)

// kindOf is empty for a command that is no usual check.
func kindOf(words []string) string {
	program, args := strings.TrimSuffix(path.Base(words[0]), ".exe"), words[1:]
	if slices.ContainsFunc(args, func(arg string) bool { return wordlist.Has(asksOnly, arg) }) {
		return ""
	}
	switch name, isScript := strings.CutSuffix(program, ".sh"); {
	case wordlist.Has(checkers, program), isScript && isTask(strings.TrimLeft(strings.TrimPrefix(name, "run"), "-_")):
		return program
	case program == "node" && slices.Contains(args, "--test"), program == "cmake" && slices.Contains(args, "--build"):
		return program
	case !wordlist.Has(runners, program):
		return ""
	}
	targets := operands(args)
	switch {
	case wordlist.Has("make gmake", program) && (len(targets) == 0 || targets[0] == "all"):
		return program
	case len(targets) > 1 && (wordlist.Has("npm pnpm yarn bun composer nx turbo", program) && wordlist.Has("run run-script", targets[0]) || program == "deno" && targets[0] == "task"):
		targets = targets[1:2]
	case !wordlist.Has("make gmake gradle gradlew mvn mvnw sbt", program): // which take several, as in: mvn clean test
		targets = targets[:min(len(targets), 1)]
	}
	if i := slices.IndexFunc(targets, isTask); i >= 0 {
		return program + " " + targets[i]
	}
	return ""
}

// asksOnly are the arguments with which a checker checks nothing.
const asksOnly = "--help -h --version version --init --dry-run --collect-only --list --listTests -list"

func isTask(name string) bool {
	parts := strings.Split(name, ":")
	word, _, _ := strings.Cut(strings.ReplaceAll(parts[0], "_", "-"), "-")
	// A name that only begins with spec is mostly about a specification.
	return wordlist.Has(tasks, parts[0]) || wordlist.Has(tasks, parts[len(parts)-1]) || wordlist.Has(tasks, word) && word != "spec"
}

// operands leaves out flags, variables, and the values of the flags that say where or how widely to run.
func operands(args []string) (rest []string) {
	for i, arg := range args {
		isValue := i > 0 && wordlist.Has("-C -f -j -w -F --prefix --filter --workspace --cwd --dir", args[i-1]) && !isTask(arg)
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") && !strings.Contains(arg, "=") {
			rest = append(rest, arg)
		}
	}
	return rest
}

// rewrites reports whether a check has been asked to mend the sources too.
func rewrites(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return wordlist.Has("--fix --write -update --update --updateSnapshot --autocorrect", word) || strings.HasSuffix(word, ":fix") || strings.HasSuffix(word, "-fix")
	})
}

// unwrapped strips what only starts another program, such as `timeout 60`, `npx` and `uv run`.
func unwrapped(words []string) []string {
	for len(words) > 1 {
		program, next := path.Base(words[0]), words[1]
		switch {
		case wordlist.Has("env time timeout nice nohup exec npx bunx uvx xvfb-run", program),
			wordlist.Has("sh bash", program) && strings.HasSuffix(next, ".sh"),
			strings.HasPrefix(program, "python") && (next == "-m" || path.Base(next) == "manage.py"):
			words = words[1:]
		case wordlist.Has("uv poetry pipenv pdm hatch", program) && next == "run", wordlist.Has("npm pnpm yarn bundle", program) && next == "exec":
			words = words[2:]
		case wordlist.Has("pnpm yarn bun", program) && wordlist.Has(checkers, next):
			words = words[1:]
		default:
			return words
		}
		for len(words) > 0 && (strings.IndexAny(words[0], "-0123456789") == 0 || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
	}
	return words
}
