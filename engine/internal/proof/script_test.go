package proof

import (
	"strings"
	"testing"
)

// describe gives a script's kinds of check, and a mark for each thing that is wrong with it.
func describe(s script) string {
	var words []string
	for _, check := range s.checks {
		words = append(words, check.kind)
	}
	text := strings.Join(words, ", ")
	if s.masked {
		text += " masked"
	}
	if len(s.checks) > 0 && s.doesMore {
		text += map[bool]string{true: " after more", false: " before more"}[s.checksLast]
	}
	return text
}

var scripts = map[string]string{
	"go test ./...": "go test",
	"cd 'a b' && CGO_ENABLED=0 go build ./... 2>&1 && go vet": "go build, go vet",
	"timeout 60 env A=1 python3 -m pytest -x":                 "pytest",
	"uv run --frozen ruff check .":                            "ruff check",
	"npx -y tsc --noEmit":                                     "tsc",
	"npm --prefix web run test:unit":                          "npm test:unit",
	"pnpm vitest run":                                         "vitest",
	"make -j 4":                                               "make",
	"make -C src clean lint-go":                               "make lint-go",
	"./gradlew :app:test":                                     "gradlew :app:test",
	"cargo +nightly clippy":                                   "cargo clippy",
	"bash spec_notes.sh":                                      "",
	"bash scripts/run_tests.sh":                               "run_tests.sh",
	"python manage.py test":                                   "manage.py test",
	"time (go test > log 2>&1) && echo ok":                    "go test",

	"go test | tail -5":                    "go test masked",
	"go test |& tee log":                   "go test masked",
	"go test; echo $?":                     "go test masked",
	"go test || true":                      "go test masked",
	"test -e done || go test":              "go test masked",
	"go vet\ngo test":                      "go vet, go test masked",
	"! go test":                            "go test masked",
	"go test &":                            "go test masked",
	"echo $(go test)":                      "go test masked",
	"out=$(go test)":                       "go test masked",
	"if go test; then echo ok; fi":         "go test masked",
	"bash -lc 'go test | head'":            "go test masked",
	"set -e; go vet && go test; echo":      "go vet, go test masked",
	"set -e; set +e; go test; true":        "go test masked",
	"set -o pipefail; go test | tail":      "go test",
	"set -euo pipefail\ngo vet\ngo test":   "go vet, go test",
	"sed -i s/a/b/ a.go && go test":        "go test after more",
	"cat > a.go <<E\npackage a\nE\ngo vet": "go vet after more",
	"go test && sed -i s/a/b/ a.go":        "go test before more",
	"echo x | tee a.go && go test":         "go test after more",
	"eslint --fix .":                       "eslint after more",

	"echo go test": "", "grep -r pytest .": "", "git commit -m 'make test'": "", "go run ./test": "", "go get test": "",
	"npm install jest": "", "npm run dev": "", "make install": "", "tsc --version": "", "pytest --collect-only": "", "deno run test": "",
	"f() { go test; }": "", "go test 'unclosed": "", "env": "", "timeout 5": "",
}

func TestReadFindsChecksAndWhatHidesThem(t *testing.T) {
	for text, want := range scripts {
		if got := describe(read(text)); got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range scripts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s := read(text); s.masked && len(s.checks) == 0 {
			t.Errorf("%q masks a check that it lacks", text)
		}
	})
}
