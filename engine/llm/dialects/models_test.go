package dialects

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

func TestModels(t *testing.T) {
	for response, want := range map[string][]Model{
		`{"data":[{"id":"a"},{"id":"a"},{},{"id":"b"}],"has_more":true}`:                             {{ID: "a"}, {ID: "b"}},
		`{"data":[{"id":"a","max_input_tokens":9,"max_tokens":2}]}`:                                  {{ID: "a", Window: 9, MaxOutput: 2}},
		`{"data":[{"id":"a","context_length":9,"top_provider":{"max_completion_tokens":2}}]}`:        {{ID: "a", Window: 9, MaxOutput: 2}},
		`{"data":[{"id":"a","context_window":9,"max_completion_tokens":2}]}`:                         {{ID: "a", Window: 9, MaxOutput: 2}},
		`{"data":[{"id":"a","max_model_len":9},{"id":"b","max_context_length":8}]}`:                  {{ID: "a", Window: 9}, {ID: "b", Window: 8}},
		`{"models":[{"name":"x"}],"data":[{"id":"a","meta":{"n_ctx":9,"n_ctx_train":99}}]}`:          {{ID: "a", Window: 9}},
		`[{"id":"a","loaded_context_length":9,"max_context_length":99},{"id":"b","max_tokens":999}]`: {{ID: "a", Window: 9}, {ID: "b"}},
		`{"object":"list","data":null}`:                                                              nil,
	} {
		if got, err := Models(t.Context(), llmtest.Answer(t, response)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", response, got, err)
		}
	}
}

func TestModelsInPagesWithTheDialectsKey(t *testing.T) {
	e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Api-Key") != key:
			w.WriteHeader(http.StatusUnauthorized)
		case r.RequestURI == "/v1/models":
			fmt.Fprint(w, `{"data":[{"id":"a"}],"has_more":true}`)
		case r.RequestURI == "/v1/models?after_id=a":
			fmt.Fprint(w, `{"data":[{"id":"b"}],"has_more":false}`)
		}
	})
	e.Key = key
	if _, err := Models(t.Context(), e); code(err) != llm.Authentication {
		t.Errorf("with a bearer token, got %v", err)
	}
	e.Dialect = "messages"
	if got, err := Models(t.Context(), e); err != nil || !slices.Equal(got, []Model{{ID: "a"}, {ID: "b"}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNotAListOfModels(t *testing.T) {
	for response, want := range map[string]llm.Code{"<html>": llm.Malformed, "": llm.Malformed, `{"error":{"code":401}}`: llm.Authentication} {
		if _, err := Models(t.Context(), llmtest.Answer(t, response)); code(err) != want {
			t.Errorf("%q: got %v, want %s", response, err, want)
		}
	}
}

func code(err error) llm.Code {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Code
	}
	return ""
}
