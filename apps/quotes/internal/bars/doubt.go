package bars

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// A cell that can be read two ways is settled by a later one that cannot, within so many rows and bytes.
const (
	maxRowsAhead  = 200_000
	maxBytesAhead = 64 << 20
)

var (
	dottedDate = regexp.MustCompile(`^\d\d?\.\d\d?\.`) // as where the point separates thousands
	shortDate  = regexp.MustCompile(`^\d\d[-/.]\d\d[-/.]\d\d\b`)
)

// checkYears refuses a file whose first two dates, such as 24-01-02 and 24-01-03, differ in what would be the year alone.
func (r *Reader) checkYears() error {
	if r.yearsChecked || r.options.DateOrder != "" {
		return nil
	}
	date := shortDate.FindString(r.row.cells[dateColumn])
	if r.firstDate == "" || date == r.firstDate {
		r.firstDate, r.yearsChecked = date, date == ""
		return nil
	} else if r.yearsChecked = true; date == "" || date[:5] != r.firstDate[:5] {
		return nil
	}
	return fmt.Errorf("%s: %q could have the year first; give --date-order ymd, dmy or mdy", r.At(r.row.place), date)
}

func isDoubt(err error) bool {
	return err != nil && (errors.Is(err, timetext.ErrAmbiguous) || errors.Is(err, errMidnight) || errors.Is(err, errEitherMark))
}

// settle reads ahead until the doubt about the present row is gone, or refuses the row.
func (r *Reader) settle(doubt error) error {
	isSettled := func() bool { return r.numbers.mark != 0 }
	if errors.Is(doubt, timetext.ErrAmbiguous) {
		isSettled = func() bool { return r.dates.times.Order != "" }
	} else if errors.Is(doubt, errMidnight) {
		isSettled = func() bool { return r.dates.midnight != unknown }
	}
	if err := r.readAhead(isSettled); err != nil || isSettled() {
		return err
	}
	switch {
	case errors.Is(doubt, timetext.ErrAmbiguous):
		return fmt.Errorf("%s: %w; give --date-order mdy or --date-order dmy", r.At(r.row.place), doubt)
	case errors.Is(doubt, errMidnight):
		r.dates.midnight = wholeDay
	case r.numbers.doubted == '.' && r.rows.expectsPoints() && !dottedDate.MatchString(r.row.cells[dateColumn]):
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
