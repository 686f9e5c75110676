package bars

import (
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

// A cell that can be read two ways is settled by a later one that cannot, within so many rows and bytes.
const (
	maxRowsAhead  = 200_000
	maxBytesAhead = 64 << 20
)

func isDoubt(err error) bool {
	return err != nil && (errors.Is(err, table.ErrAmbiguous) || errors.Is(err, errMidnight) || errors.Is(err, errEitherMark))
}

// settle reads ahead until the doubt about the present row is gone, or refuses the row.
func (r *Reader) settle(doubt error) error {
	isSettled := func() bool { return r.numbers.mark != 0 }
	if errors.Is(doubt, table.ErrAmbiguous) {
		isSettled = func() bool { return r.dates.times.Order != "" }
	} else if errors.Is(doubt, errMidnight) {
		isSettled = func() bool { return r.dates.midnight != unknown }
	}
	if err := r.readAhead(isSettled); err != nil || isSettled() {
		return err
	}
	switch {
	case errors.Is(doubt, table.ErrAmbiguous):
		return fmt.Errorf("%s: %w; give --date-order mdy or --date-order dmy", r.At(r.row.place), doubt)
	case errors.Is(doubt, errMidnight):
		r.dates.midnight = wholeDay
	case r.numbers.doubted == '.' && r.rows.expectsPoints():
		r.numbers.mark = '.'
	default:
		return fmt.Errorf("%s: %w; give --decimal point or --decimal comma", r.At(r.row.place), doubt)
	}
	return nil
}

func (r *Reader) readAhead(isSettled func() bool) error {
	r.learn(&r.row)
	for bytes := 0; !isSettled() && len(r.ahead) < maxRowsAhead && bytes < maxBytesAhead; {
		var next row
		if err := r.rows.next(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.ahead, bytes = append(r.ahead, next), bytes+next.bytes
		r.learn(&next)
	}
	return nil
}

// learn reads a row only for what that shows of the file's habits.
func (r *Reader) learn(from *row) {
	if _, _, err := r.dates.parse(from.cells[dateColumn], from.cells[clockColumn]); from.misshapen == nil && (err == nil || isDoubt(err)) {
		for _, cell := range from.cells[closeColumn:] {
			_, _, _ = r.numbers.parse(cell)
		}
	}
}
