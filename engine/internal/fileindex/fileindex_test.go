package fileindex

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func secretsIn(root string) Query {
	return Query{
		Roots: []string{root},
		Enter: func(dir string) bool { return filepath.Base(dir) != "skipped" },
		Match: func(_, name string) bool { return name == "secret" },
	}
}

func TestItAgreesWithAFreshSearchAfterAnyChanges(t *testing.T) {
	for _, polling := range []bool{false, true} {
		root, random := filepath.Join(t.TempDir(), "root"), rand.New(rand.NewPCG(1, 2))
		path := func() string {
			path := root
			for range random.IntN(5) {
				path = filepath.Join(path, []string{"a", "a", "b", "b", "secret", "skipped"}[random.IntN(6)])
			}
			return path
		}
		index, most := &Index{polling: polling}, 0
		defer index.Close()
		for step := range 600 {
			for range 1 + random.IntN(4) { // many of these fail, which is no matter
				switch random.IntN(8) {
				case 0:
					os.RemoveAll(path())
				case 1, 2, 3:
					_ = os.Rename(path(), path())
				case 4:
					_ = os.WriteFile(filepath.Join(path(), "secret"), nil, 0o600)
				default:
					_ = os.MkdirAll(path(), 0o700)
				}
			}
			got, _ := index.Find(t.Context(), secretsIn(root))
			want, _ := (&Index{polling: true}).Find(t.Context(), secretsIn(root))
			if most = max(most, len(want)); !slices.Equal(got, want) {
				t.Fatalf("polling %v, step %d: got %q, want %q", polling, step, got, want)
			}
		}
		if most < 3 {
			t.Errorf("there were never more than %d matches", most)
		}
	}
}

func TestACancelledOrDifferentSearchLeavesNothingBehind(t *testing.T) {
	root, index := t.TempDir(), new(Index)
	defer index.Close()
	if err := os.MkdirAll(filepath.Join(root, "a", "secret", "secret"), 0o700); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := index.Find(cancelled, secretsIn(root)); err == nil {
		t.Error("a cancelled search gave an answer")
	}
	if got, _ := index.Find(t.Context(), secretsIn(root)); !slices.Equal(got, []string{filepath.Join(root, "a", "secret")}) {
		t.Errorf("got %q", got)
	}
	other := secretsIn(root)
	other.Key, other.Match = "a", func(_, name string) bool { return name == "a" }
	if got, _ := index.Find(t.Context(), other); !slices.Equal(got, []string{filepath.Join(root, "a")}) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkFindAgainAmongTenThousandFolders(b *testing.B) {
	root, index := b.TempDir(), new(Index)
	defer index.Close()
	for i := range 10_000 {
		if err := os.MkdirAll(filepath.Join(root, fmt.Sprint(i/100), fmt.Sprint(i)), 0o700); err != nil {
			b.Fatal(err)
		}
	}
	_, _ = index.Find(b.Context(), secretsIn(root))
	for b.Loop() {
		_, _ = index.Find(b.Context(), secretsIn(root))
	}
}
