package config

import (
	"strings"
	"testing"
)

func TestCheckTakesAListOrOneCommand(t *testing.T) {
	for text, want := range map[string][]string{
		"check: make test": {"make test"},
		"\ufeffcheck:\r\n  - ' make '\r\n  - make\r\n  - ''\r\n": {"make"},
		"check: |\n  cd web\n  npm test\n":                       {"cd web\nnpm test"},
		"check: ['go test ${UNSET}', b]":                         {"go test ${UNSET}", "b"},
		"check: off":                                             nil,
		"check:":                                                 nil,
	} {
		w := newWorld(t)
		w.write(userFile, text)
		equal(t, text, w.load().Checks, want)
	}
	for text, want := range map[string]string{
		"check: true":           "must name the commands",
		"check: {test: make}":   "must be a list",
		"check:\n  - echo a: b": "put quotes round",
		"check: [" + strings.Join(strings.Split("abcdefghijklmnopqrstu", ""), ", ") + "]": "more than 20",
	} {
		w := newWorld(t)
		w.write(userFile, text)
		_, err := w.open().Load()
		wantError(t, err, want)
	}
}

func TestAProjectsChecksNeedTrustAndReplaceTheUsers(t *testing.T) {
	w := newWorld(t)
	w.write(userFile, "check: [mine]")
	w.write(projectFile, "check: [go vet, make]")
	equal(t, "before trust", w.load().Checks, []string{"mine"})
	equal(t, "the question", w.load().Untrusted.Items, []string{`check: ["go vet", make] (.sluice/config.yaml)`})
	equal(t, "after", w.trust().Checks, []string{"go vet", "make"})
}
