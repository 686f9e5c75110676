// Package feed puts the bars of any files in the order of market time, in bounded memory.
package feed

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/apps/internal/extsort"
	"github.com/tandem-platform/tandem/apps/quotes/internal/bars"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

// An item to sort is a key, the file (4 bytes), the place in that (4) and a bar.
// The key is the market time (8) and the symbol (32).
const (
	symbolAt = 8
	keyBytes = symbolAt + 32
	barAt    = keyBytes + 8

	runBytes = 32 << 20
)

// origin is where a bar was read.
type origin struct{ file, place uint32 }

func appendItem(b []byte, bar *market.Bar, at origin) []byte {
	var key [keyBytes]byte
	binary.BigEndian.PutUint64(key[:], uint64(market.KnownAt(bar.Time, bar.Daily).UnixNano())^1<<63)
	copy(key[symbolAt:], bar.Symbol.String())
	b = binary.BigEndian.AppendUint32(append(b, key[:]...), at.file)
	return bar.AppendTo(binary.BigEndian.AppendUint32(b, at.place))
}

// Feed takes files, and then gives their bars. Those of one moment are in the order of their symbols.
type Feed struct {
	Options bars.Options
	Notes   []string // what a user should know of how the files were read

	sorter  extsort.Sorter
	files   []bars.File
	count   uint64
	repeats int

	understood string // of the last file
}

// Add reads a whole file.
func (f *Feed) Add(name string, content io.Reader, onBar func()) error {
	reader, err := bars.NewReader(name, content, f.Options)
	if err != nil {
		return err
	}
	defer reader.Close()
	f.files = append(f.files, reader.File)
	f.sorter.KeyBytes, f.sorter.RunBytes = keyBytes, cmp.Or(f.sorter.RunBytes, runBytes)
	var bar market.Bar
	var item []byte
	for before := f.count; ; f.count++ {
		if err := reader.Next(&bar); errors.Is(err, io.EOF) && f.count == before {
			return noBars(name, f.Options.Symbol)
		} else if errors.Is(err, io.EOF) {
			f.note(reader)
			return nil
		} else if err != nil {
			return err
		}
		item = appendItem(item[:0], &bar, origin{uint32(len(f.files) - 1), uint32(reader.Place())})
		if err := f.sorter.Add(item); err != nil {
			return fmt.Errorf("sorting in a temporary file: %w", err)
		}
		onBar()
	}
}

// note says what was understood of a file, unless it is the same as of the one before.
func (f *Feed) note(reader *bars.Reader) {
	if understood := reader.Understood(); understood != f.understood {
		f.understood, f.Notes = understood, append(f.Notes, reader.Name+": "+understood)
	}
	f.Notes = append(f.Notes, reader.Notes()...)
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
	err := f.sorter.Each(func(item []byte) error {
		at := origin{binary.BigEndian.Uint32(item[keyBytes:]), binary.BigEndian.Uint32(item[keyBytes+4:])}
		switch err := bar.Decode(item[barAt:]); {
		case err != nil:
			return err
		case bar.Symbol != last.Symbol || !bar.Time.Equal(last.Time) || bar.Daily != last.Daily:
			last, lastAt = bar, at
			return visit(&bar)
		case bar.Close.Compare(last.Close) != 0 && !f.Options.SkipBadRows:
			return fmt.Errorf("%s: %v closed at %v on %s, and at %v according to %s; --skip-bad-rows keeps the first, and --column symbol=NAME tells symbols apart",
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
func (f *Feed) Close() { f.sorter.Close() }
