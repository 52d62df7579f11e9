package config

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A Size is a number of bytes, as people write it: 500MB, 1.5 GiB. It is a [flag.Value].
type Size int64

// sizeUnits are the first letters of the units, each a thousand times the one before.
const sizeUnits = "KMGT"

// Set reads a size. Only 0 needs no unit.
func (s *Size) Set(text string) error {
	text = strings.ToUpper(strings.TrimSpace(text))
	digits := strings.TrimRight(text, sizeUnits+"IB")
	unit, base := strings.TrimSuffix(text[len(digits):], "B"), 1000.0
	if letter, binary := strings.CutSuffix(unit, "I"); binary && letter != "" {
		unit, base = letter, 1024
	}
	amount, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	power := strings.Index(sizeUnits, unit) + len(unit)
	amount *= math.Pow(base, float64(power))
	if inRange := amount >= 0 && amount < math.MaxInt64; err != nil || !inRange || len(unit) > 1 || unit != "" && power == 0 || digits == text && amount != 0 {
		return errors.New("must be a size with a unit, such as 500MB or 2GB")
	}
	*s = Size(math.Ceil(amount))
	return nil
}

func (s Size) String() string {
	amount, unit := float64(s), ""
	for i := 0; amount >= 1000 && i < len(sizeUnits); i++ {
		amount, unit = amount/1000, sizeUnits[i:i+1]
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', 1, 64), ".0") + " " + unit + "B"
}
