package models

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm/dialects"
)

func listOf(ids ...string) (listed []dialects.Model) {
	for _, id := range ids {
		listed = append(listed, dialects.Model{ID: id})
	}
	return listed
}

func TestOffer(t *testing.T) {
	mixed := strings.Fields("tts-1 gpt-5 whisper-1 text-embedding-3-small gpt-image-1 bge-m3:latest olive-7b gpt-4o-audio-preview")
	if got := offer("openai", listOf(mixed...)); !slices.Equal(got, []string{"gpt-5", "olive-7b"}) {
		t.Errorf("of a short list: %q", got)
	}
	var many []string
	for i := range 300 {
		many = append(many, fmt.Sprint("model-", i))
	}
	if got := offer("vllm", listOf(many...)); !slices.Equal(got, many[:maxOffered]) {
		t.Errorf("of a long list: %q", got)
	}
	if got := offer("openai", listOf(append(many, mixed...)...)); !slices.Equal(got, []string{"gpt-5"}) {
		t.Errorf("of a long list with a known model: %q", got)
	}
}

func TestNearestEffort(t *testing.T) {
	for wanted, want := range map[string]string{"default": "default", "none": "low", "low": "low", "medium": "high", "max": "high"} {
		if got := NearestEffort(wanted, []string{"default", "low", "high"}); got != want {
			t.Errorf("%s becomes %s, want %s", wanted, got, want)
		}
	}
}

func TestTakesImagesUnlessKnownNotTo(t *testing.T) {
	for _, c := range []struct {
		url, model string
		want       bool
	}{
		{"https://api.deepseek.com", "deepseek-v4-pro", false}, {"https://api.deepseek.com", "unheard-of", true},
		{"https://api.openai.com/v1", "gpt-5", true}, {"https://api.together.ai/v1", "Qwen/Qwen3.6-Plus", false},
		{"http://localhost:8000/v1", "Qwen/Qwen3.6-Plus", true},
	} {
		// With the window stated, no server is asked anything.
		environ := []string{"SLUICE_BASE_URL=" + c.url, "SLUICE_MODEL=" + c.model, "SLUICE_API_KEY=k", "SLUICE_CONTEXT_WINDOW=1000"}
		settings, err := config.Source{Environ: environ}.Open(t.TempDir()).Load()
		if err != nil {
			t.Fatal(err)
		}
		if m, err := (Source{}).Find(settings, event.State{Model: c.model}); err != nil || m.TakesImages() != c.want {
			t.Errorf("%s at %s: %v, %v", c.model, c.url, m.TakesImages(), err)
		}
	}
}
