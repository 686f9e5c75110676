package parts

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// Unit is one of a measure. The zero Unit is unknown.
type Unit struct {
	Name   string
	Size   float64
	stated bool // by a name, rather than being the default
}

// Units are those of one kind of measure, by their spellings in lower case and without punctuation.
type Units map[string]Unit

const (
	metres     = "m metre metres meter meters"
	kilometres = "km kms kilometre kilometres kilometer kilometers"
	feet       = "ft foot feet"
	miles      = "mi mile miles"
	seconds    = "s sec secs second seconds"
	hours      = "h hr hrs hour hours"

	// Knot is in km/h.
	Knot = 1.852
)

// The measures are in metres, km/h, seconds and degrees.
var (
	Length = Units{}.with(1, metres).with(1000, kilometres).with(0.3048, feet).with(0.9144, "yd yds yard yards").with(1609.344, miles).with(1852, "nmi nauticalmiles")
	// Ships report their speed over the ground, SOG, in knots.
	Speed = Units{}.with(1, "km/h kph "+per(kilometres, hours)).with(1.609344, "mph "+per(miles, hours)).with(3.6, "m/s "+per(metres, seconds)).
		with(Knot, "knots knot kn kt kts sog")
	Span  = Units{}.with(1, seconds).with(0.001, "ms millis milliseconds").with(60, "min m mins minute minutes").with(3600, hours).with(86400, "d day days")
	Angle = Units{}.with(1, "degrees deg dd ns ew").with(-1, "west/south w west s south").with(1e-6, "e6 microdegrees").with(1e-7, "e7").with(180.0/(1<<31), "semicircles")
	Count = Units{}.with(1, "fixes")
)

// with adds a unit, which is shown as the first of its spellings.
func (u Units) with(size float64, spellings string) Units {
	name, _, _ := strings.Cut(spellings, " ")
	for spelling := range strings.FieldsSeq(spellings) {
		u[table.Fold(spelling)] = Unit{Name: name, Size: size}
	}
	return u
}

func per(lengths, spans string) (spellings string) {
	for length := range strings.FieldsSeq(lengths) {
		for span := range strings.FieldsSeq(spans) {
			spellings += fmt.Sprintf(" %s%s %[1]sp%[2]s %[1]sper%[2]s", length, span)
		}
	}
	return spellings
}

// cut takes a unit from the end of some words.
func (u Units) cut(words []string) (_ Unit, rest []string) {
	for i := max(0, len(words)-3); i < len(words); i++ {
		if unit, known := u[strings.Join(words[i:], "")]; known {
			unit.stated = true
			return unit, words[:i]
		}
	}
	return Unit{}, words
}

// ErrNoUnit is the error for a number whose unit neither it nor its name gives.
var ErrNoUnit = errors.New("has no unit that is known")

// Read reads a number with its unit, or else in one whose size is bare.
func (u Units) Read(text string, bare float64) (float64, error) {
	return u.read(text, bare, func() byte { return 0 })
}

// read asks for the decimal mark if a number, such as 1,500, needs it. Zero is unknown.
func (u Units) read(text string, bare float64, mark func() byte) (float64, error) {
	end := len(text)
	for end > 0 && (text[end-1] < '0' || text[end-1] > '9') {
		end--
	}
	if end == 0 {
		return 0, table.ErrNotNumber
	}
	number := text[:end]
	value, err := table.Number(number, mark)
	if unit := text[len(number):]; unit != "" && table.Fold(unit) != "" {
		bare = u[table.Fold(unit)].Size
	}
	if err != nil && !errors.Is(err, table.ErrEitherMark) && u["seconds"].Size == 1 { // such as 1h30m, or 0:05:00
		span, err := timetext.ParseDuration(text)
		return span.Seconds(), err
	} else if err == nil && bare == 0 {
		err = ErrNoUnit
	}
	return value * bare, err
}
