package httpsse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event/rawjson"
	"sluice/engine/journal"
)

// maxBody bounds a request's body, in bytes.
const maxBody = 4 << 20

// A refusal is an error as a client gets it.
type refusal struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r refusal) Error() string { return r.Message }

func refuse(status int, code, format string, args ...any) error {
	return refusal{status, code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid", format, args...)
}

func notFound(format string, args ...any) error {
	return refuse(http.StatusNotFound, "not_found", format, args...)
}

func refusalOf(err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	status, code := http.StatusInternalServerError, "failed"
	switch {
	case errors.Is(err, engine.ErrInvalid), errors.Is(err, journal.ErrCursor):
		status, code = http.StatusBadRequest, "invalid"
	case errors.Is(err, journal.ErrNotFound):
		status, code = http.StatusNotFound, "not_found"
	case errors.Is(err, journal.ErrLocked):
		status, code = http.StatusConflict, "locked"
	case errors.Is(err, engine.ErrIdle):
		status, code = http.StatusConflict, "idle"
	case errors.Is(err, engine.ErrClosed):
		status, code = http.StatusConflict, "closed"
	case errors.Is(err, config.ErrNoProvider):
		status, code = http.StatusConflict, "no_provider"
	}
	return refusal{status, code, err.Error()}
}

func writeError(w http.ResponseWriter, err error) {
	r := refusalOf(err)
	_ = writeJSON(w, r.status, struct { // strings always encode
		Error refusal `json:"error"`
	}{r})
}

// writeJSON fails only if it has written nothing. A client that has gone is no error.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := rawjson.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
	return nil
}

// jsonKinds rewords Go's names for the kinds of value.
var jsonKinds = strings.NewReplacer("slice", "list", "map", "JSON object", "bool", "boolean")

// readJSON reads a request's body strictly, so that a misspelt field is not passed over.
// No body is as good as an empty object.
func readJSON(r *http.Request, into any) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than %d MiB", maxBody>>20)
	if r.ContentLength > maxBody {
		return tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return invalid("the body could not be read: %v", err)
	} else if len(body) > maxBody {
		return tooLarge
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); len(body) == 0 {
		return nil
	}
	if err := rawjson.CheckDepth(body); err != nil {
		return invalid("%v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	switch mismatch, _ := errors.AsType[*json.UnmarshalTypeError](err); {
	case body[0] != '{':
		return invalid("the body must be a JSON object, in UTF-8")
	case mismatch != nil:
		return invalid("%q must be a %s", mismatch.Field, jsonKinds.Replace(mismatch.Type.Kind().String()))
	case err != nil:
		return invalid("the body is not valid: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() < int64(len(body)):
		return invalid("the body goes on after its JSON object")
	}
	return nil
}
