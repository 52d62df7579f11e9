package conformance

import (
	"reflect"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
)

func TestMain(m *testing.M) {
	langserver.Enter()
	editor.Main(m)
}

// equal fails the test unless got is deeply equal to want.
func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// contains fails the test unless each part is in text.
func contains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.2000s", what, part, text)
		}
	}
}

// lacks fails the test if any part is in text.
func lacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q:\n%.2000s", what, part, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
