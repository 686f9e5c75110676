package bars

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// A list of records, or one record to a line, may be of any length. Any other document is read whole.
const maxValueBytes = 128 << 20

var errTooLarge = fmt.Errorf("a JSON value is over the limit of %d MiB; save the bars as a plain list, or one to a line", maxValueBytes>>20)

func (r *Reader) openJSON(text io.Reader) (source, error) {
	matcher, err := schema.NewMatcher(r.matcher.Choices) // what it tries is not what the file is understood to be
	f := &finder{Matcher: matcher}
	pull, stop := iter.Pull(f.lines(text))
	count := 0
	next := func(into *line) error {
		l, more := pull()
		count++
		switch {
		case f.failure != nil:
			return fmt.Errorf("%s: %w", r.At(count), f.failure)
		case !more:
			return io.EOF
		case len(l.Cells) != len(l.Names):
			l.misshapen = fmt.Errorf("it has %d values for %d names", len(l.Cells), len(l.Names))
		}
		l.place, l.offset = count, f.offset
		*into = l
		return nil
	}
	return source{next: next, close: stop, expectsPoints: true}, err
}

// finder looks for bars in JSON.
type finder struct {
	*parts.Matcher
	offset  int   // bytes of the values so far
	failure error // that has ended the lines
}

func (f *finder) lines(text io.Reader) iter.Seq[line] {
	return func(yield func(line) bool) {
		var list line // has the names of a list of lists
		for raw, err := range content.JSONValues(text, maxValueBytes, errTooLarge) {
			f.offset += len(raw)
			more := true
			switch value := gjson.ParseBytes(raw); {
			case err != nil:
				f.failure = err
			case !value.IsArray():
				more = f.yieldAll(value, yield)
			case list.Names == nil && !parts.IsData(namesIn(value)):
				list.Names = namesIn(value)
			case list.Names == nil:
				list = f.unheaded(value)
				more = yield(list)
			default:
				list.Cells = cellsIn(value)
				more = yield(list)
			}
			if !more {
				return
			}
		}
	}
}

// unheaded names the values of a list that has no heading, as Binance's have not.
func (f *finder) unheaded(first gjson.Result) (l line) {
	l.Names, l.Cells = guessHeading(namesIn(first)), cellsIn(first)
	l.guessed = l.Names != nil && len(f.List) == 0
	if !l.guessed {
		l.Names = parts.Numbered(len(l.Cells))
	}
	return l
}

// yieldAll gives the records in a document, or else the value itself as one.
func (f *finder) yieldAll(value gjson.Result, yield func(line) bool) bool {
	self := f.recordAt(value, "")
	var found []series
	if slices.ContainsFunc(self.Cells, isNested) && !f.isBar(self) {
		found = f.search(value, series{}, maxDepth)
	}
	if len(found) == 0 {
		return yield(line{Record: self})
	}
	for _, s := range found {
		if s.symbol == "" && len(found) > 1 {
			s.symbol = s.key
		}
		for record := range s.records {
			record.Inherit(s.outer)
			if !yield(line{Record: record, about: s.about}) {
				return false
			}
		}
	}
	return true
}

// cellOf returns a string's text, and any other value as it is written.
func cellOf(value gjson.Result) string {
	if value.Type != gjson.Number {
		return value.String()
	} else if _, fraction, _ := strings.Cut(value.Raw, "."); len(fraction) == 3 && strings.Trim(fraction, digits) == "" {
		return value.Raw + "0" // so that there is no doubt about its point
	}
	return value.Raw
}

// isNested reports whether a cell is that of a list or an object.
func isNested(cell string) bool { return strings.HasPrefix(cell, "[") || strings.HasPrefix(cell, "{") }

func cellsIn(list gjson.Result) (cells []string) {
	for _, item := range list.Array() {
		cells = append(cells, cellOf(item))
	}
	return cells
}

func recordOf(object gjson.Result) (r parts.Record) {
	if object.IsObject() {
		const usual = 8 // fields
		r.Names, r.Cells = make([]string, 0, usual), make([]string, 0, usual)
		for name, value := range object.ForEach {
			r.Add(name.Str, cellOf(value))
		}
	}
	return r
}

// recordAt returns an object's members, and any deeper values that --column names. at is the object's path.
func (f *finder) recordAt(object gjson.Result, at string) parts.Record {
	r := recordOf(object)
	r.Inherit(f.Paths(object, at, cellOf))
	return r
}
