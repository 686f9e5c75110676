// Package market is the model of quotes, with the rules and limits that its parts share.
package market

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

//go:generate go tool tandem gen market.yaml

const (
	// Day is the length of a daily bar.
	Day = 24 * time.Hour

	// Times must fit in 64 bits of nanoseconds.
	firstYear, lastYear = 1700, 2200
)

var earliest, latest = time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC)

// KnownAt returns the market time by which bars are ordered. A day's bar holds
// its close, so it comes after all the minutes of that day.
func KnownAt(t time.Time, daily bool) time.Time {
	if daily {
		return t.Add(Day - 1)
	}
	return t
}

// CheckTime refuses a time that no market has had.
func CheckTime(t time.Time) error {
	if t.Before(earliest) || !t.Before(latest) {
		return fmt.Errorf("the year %d is not from %d to %d", t.Year(), firstYear, lastYear)
	}
	return nil
}

// AppendDate appends a bar's time as users see it.
func AppendDate(b []byte, t time.Time, daily bool) []byte {
	if daily {
		return t.AppendFormat(b, time.DateOnly)
	}
	return t.UTC().AppendFormat(b, time.RFC3339Nano)
}

// SymbolOf returns a symbol in capitals.
func SymbolOf(text string) (Symbol, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if text == "" {
		return Symbol{}, errors.New("the symbol is empty")
	} else if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Symbol{}, fmt.Errorf("the symbol %.40q is not plain text", text)
	}
	return ParseSymbol(text)
}

// NameOf returns the name of a group or a subscriber, in lower case.
func NameOf(text string) (Name, error) {
	lower := strings.ToLower(text)
	name, err := ParseName(lower)
	if err != nil || text == "" || strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return name, fmt.Errorf("the name %.40q is not 1 to 32 of a-z, 0-9, - and _", text)
	}
	return name, nil
}
