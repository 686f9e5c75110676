package bars

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// A cell that can be read two ways is settled by a later one that cannot, within so many rows and bytes.
const (
	maxRowsAhead  = 200_000
	maxBytesAhead = 64 << 20
)

var dottedDate = regexp.MustCompile(`^\d\d?\.\d\d?\.`) // as where the point separates thousands

func isDoubt(err error) bool {
	return err != nil && (errors.Is(err, timetext.ErrAmbiguous) || errors.Is(err, errMidnight) || errors.Is(err, table.ErrEitherMark))
}

// settle reads ahead until the doubt about the present row is gone, or refuses the row.
func (r *Reader) settle(doubt error) error {
	isSettled := func() bool { return r.numbers.Mark != 0 }
	if errors.Is(doubt, timetext.ErrAmbiguous) {
		isSettled = r.dates.times.Settled
	} else if errors.Is(doubt, errMidnight) {
		isSettled = func() bool { return r.dates.midnight != unknown }
	}
	if err := r.readAhead(isSettled); err != nil || isSettled() {
		return err
	}
	switch {
	case errors.Is(doubt, timetext.ErrAmbiguous):
		return fmt.Errorf("%s: %w; give --date-order mdy, dmy or ymd", r.At(r.row.place), doubt)
	case errors.Is(doubt, errMidnight):
		r.dates.midnight = wholeDay
	case r.numbers.Doubted == '.' && r.lines.expectsPoints && !dottedDate.MatchString(r.row.cells[datePart]):
		r.numbers.Mark = '.'
	default:
		return fmt.Errorf("%s: %w; give --decimal point or --decimal comma", r.At(r.row.place), doubt)
	}
	return nil
}

func (r *Reader) readAhead(isSettled func() bool) error {
	r.learn(&r.row)
	for start := r.line.offset; !isSettled() && len(r.ahead) < maxRowsAhead && r.line.offset-start < maxBytesAhead; {
		var next row
		if err := r.nextRow(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.ahead = append(r.ahead, next)
		r.learn(&next)
	}
	return nil
}

// learn reads a row only for what that shows of the file's habits.
func (r *Reader) learn(from *row) {
	if _, _, err := r.dates.parse(from.cells[datePart], from.zone); from.misshapen == nil && (err == nil || isDoubt(err)) {
		for _, cell := range from.cells[closePart:] {
			_, _, _ = r.numbers.parse(cell)
		}
	}
}
