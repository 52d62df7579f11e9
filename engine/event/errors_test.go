package event

import (
	"reflect"
	"testing"
)

func TestOpenErrorsKeepTheLatestWordOnEachFile(t *testing.T) {
	broken := func(path string, more int) FileErrors {
		return FileErrors{Path: path, Errors: []CodeError{{Line: 1, Message: "undefined: x"}}, More: more}
	}
	first := OpenErrors(nil).With(ErrorsFound{Files: []FileErrors{broken("b", 2), broken("a", 0), broken("c", 0)}}).With(TurnEnd{})
	second := first.With(ErrorsFound{Files: []FileErrors{{Path: "a"}, {Path: "c", Unchecked: true}}})
	if want := []FileErrors{broken("b", 2), {Path: "c", Unchecked: true}}; !reflect.DeepEqual(second.Files(), want) {
		t.Errorf("open are %+v", second.Files())
	}
	if len(first) != 3 {
		t.Errorf("the earlier fold has become %+v", first)
	}
}
