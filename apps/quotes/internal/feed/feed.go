// Package feed puts the bars of any files in the order of market time, in bounded memory.
package feed

import (
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/apps/quotes/internal/bars"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

// Feed takes files, and then gives their bars. Those of one moment are in the order of their symbols.
type Feed struct {
	Options bars.Options
	Notes   []string // what a user should know of how the files were read

	sorter  sorter
	files   []bars.File
	count   uint64
	repeats int
}

// Add reads a whole file.
func (f *Feed) Add(name string, content io.Reader, onBar func()) error {
	reader, err := bars.NewReader(name, content, f.Options)
	if err != nil {
		return err
	}
	defer reader.Close()
	f.files = append(f.files, reader.File)
	var bar market.Bar
	for before := f.count; ; f.count++ {
		if err := reader.Next(&bar); errors.Is(err, io.EOF) && f.count == before {
			return noBars(name, f.Options.Symbol)
		} else if errors.Is(err, io.EOF) {
			f.Notes = append(f.Notes, reader.Notes()...)
			return nil
		} else if err != nil {
			return err
		} else if err := f.sorter.add(&bar, origin{uint32(len(f.files) - 1), uint32(reader.Place())}); err != nil {
			return fmt.Errorf("sorting in a temporary file: %w", err)
		}
		onBar()
	}
}

func noBars(name string, symbol market.Symbol) error {
	if symbol.IsZero() {
		return errors.New(name + " has no row with a date and a closing price")
	}
	return fmt.Errorf("%s has no bar of %v", name, symbol)
}

// Len returns how many bars there are, with any repeats.
func (f *Feed) Len() uint64 { return f.count }

// Each visits the bars, once. Of two for one symbol and time it gives the first, and fails if their closes differ.
func (f *Feed) Each(visit func(*market.Bar) error) error {
	var bar, last market.Bar
	var lastAt origin
	err := f.sorter.each(func(encoded []byte, at origin) error {
		switch err := bar.Decode(encoded); {
		case err != nil:
			return err
		case bar.Symbol != last.Symbol || !bar.Time.Equal(last.Time) || bar.Daily != last.Daily:
			last, lastAt = bar, at
			return visit(&bar)
		case bar.Close.Compare(last.Close) != 0 && !f.Options.SkipBadRows:
			return fmt.Errorf("%s: %v closed at %v on %s, and at %v according to %s; --skip-bad-rows keeps the first",
				f.name(at), bar.Symbol, bar.Close, market.AppendDate(nil, bar.Time, bar.Daily), last.Close, f.name(lastAt))
		}
		f.repeats++
		return nil
	})
	if f.repeats > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d bars were skipped for having the symbol and time of another", f.repeats))
	}
	return err
}

func (f *Feed) name(at origin) string { return f.files[at.file].At(int(at.place)) }

// Close deletes any temporary file.
func (f *Feed) Close() { f.sorter.close() }
