package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	maxTitleRows = 50
	maxColumns   = 20_000 // a spreadsheet has fewer
)

// Accept judges whether a row is the heading. It returns a copy of that row, or else names for the cells
// of a first row of data. An error that is a *Lack goes on to the next row, and any other ends the search.
type Accept func(row []string) (heading []string, err error)

// Lack is the error for a row that is not the heading. That of the row which lacks least is reported.
type Lack struct {
	Count   int
	Message string
}

func (l *Lack) Error() string { return l.Message }

// findHeading takes a row of one cell only if no wider row will do, since a title has one cell.
func findHeading(name string, source io.Reader, accept Accept) (*Reader, error) {
	r := &Reader{text: newText(name, source)}
	err := r.search(accept, 2)
	if _, lacks := errors.AsType[*Lack](err); lacks || errors.Is(err, ErrEmpty) {
		r.ahead, r.Titles, r.line = r.Titles, nil, 0
		err = r.search(accept, 1)
	}
	return r, err
}

func (r *Reader) search(accept Accept, narrowest int) error {
	closest := fmt.Errorf("%s %w", r.name, ErrEmpty)
	for fewest, widest := math.MaxInt, 0; r.line <= maxTitleRows; {
		line, err := r.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for _, r.separator = range r.separators(line) {
			row, _ := r.split(line)
			width := countFilled(row)
			if len(row) > maxColumns {
				return &RowError{r.name, r.line, fmt.Errorf("the row is over the limit of %d cells", maxColumns)}
			} else if width < narrowest {
				continue
			}
			r.Heading, err = accept(row)
			switch lack, lacks := errors.AsType[*Lack](err); {
			case err == nil && !slices.Equal(r.Heading, row):
				r.ahead, r.line = append([]string{line}, r.ahead...), r.line-1
				return nil
			case err == nil:
				return nil
			case !lacks:
				return &RowError{r.name, r.line, err}
			case lack.Count < fewest && (width > 1 || widest <= 1), widest == 1 && width > 1:
				fewest, widest = lack.Count, width
				closest = &RowError{r.name, r.line, err}
			}
		}
		r.Titles = append(r.Titles, line)
	}
	return closest
}

// separators returns those that a line may have, with the commonest first. Text has commas, so a comma comes last among equals.
func (r *Reader) separators(line string) []rune {
	all, cells := []rune("\t;|,"), map[rune]int{}
	for _, r.separator = range all {
		row, _ := r.split(line)
		cells[r.separator] = len(row)
	}
	slices.SortStableFunc(all, func(a, b rune) int { return cells[b] - cells[a] })
	most := cells[all[0]]
	if most <= 1 {
		return []rune{','}
	}
	return slices.DeleteFunc(all, func(separator rune) bool { return cells[separator] <= 1 || 2*cells[separator] < most })
}
