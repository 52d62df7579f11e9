package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Advice tells the model why a file is opaque, and what would mend that.
func (f Form) Advice() string {
	return fmt.Sprintf("The file does not read back as %s, so only its ASCII can be edited. "+
		"The user can name its encoding in sluice's settings, as in encodings: {'*.c': gbk}", cmp.Or(f.Encoding, "UTF-8"))
}

// ChangeASCII makes a change to an opaque file's bytes, provided that it leaves
// every other character whole in whichever encoding the file may be.
func ChangeASCII(raw string, change func(string) (string, error)) (string, error) {
	result, err := change(raw)
	if err != nil {
		return "", err
	}
	if !slices.Equal(nonASCII(raw), nonASCII(result)) {
		return "", errors.New("the change adds or removes text that is not ASCII")
	}
	// A change that depends on no trail byte, and makes none, comes out the same with them hidden.
	if masked, err := change(maskTrails(raw)); err != nil || masked != maskTrails(result) {
		return "", errors.New("the change touches the byte after one that is not ASCII, and the two may be one character")
	}
	return result, nil
}

func nonASCII(s string) []byte {
	return slices.DeleteFunc([]byte(s), func(b byte) bool { return b < utf8.RuneSelf })
}

// maskTrails takes out of ASCII each byte that may be the end of a character:
// Shift-JIS, GBK and Big5 use those from @ up for that, and GB18030 the digits.
func maskTrails(s string) string {
	masked := []byte(s)
	for i := 1; i < len(s); i++ {
		if b := s[i]; s[i-1] >= utf8.RuneSelf && (b >= '@' || '0' <= b && b <= '9') {
			masked[i] |= utf8.RuneSelf
		}
	}
	return string(masked)
}
