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

// record is a bar's names and values.
type record struct {
	about
	names  []string
	values []gjson.Result
}

func (r *Reader) openJSON(text io.Reader) (source, error) {
	matcher, err := schema.NewMatcher(r.matcher.Choices) // what it tries is not what the file is understood to be
	pull, stop := iter.Pull2(finder{matcher}.records(text))
	count := 0
	next := func(into *line) error {
		record, err, more := pull()
		if !more {
			return io.EOF
		} else if count++; err != nil {
			return fmt.Errorf("%s: %w", r.At(count), err)
		}
		*into = line{names: record.names, cells: into.cells[:0], about: record.about, place: count}
		if len(record.values) != len(record.names) {
			into.misshapen = fmt.Errorf("it has %d values for %d names", len(record.values), len(record.names))
		}
		for _, value := range record.values {
			into.cells = append(into.cells, textOf(value))
		}
		return nil
	}
	return source{next: next, close: stop, expectsPoints: true}, err
}

func textOf(value gjson.Result) string {
	if value.Type != gjson.Number {
		return value.String()
	} else if _, fraction, _ := strings.Cut(value.Raw, "."); len(fraction) == 3 && strings.Trim(fraction, digits) == "" {
		return value.Raw + "0" // so that there is no doubt about its point
	}
	return value.Raw
}

var errTooLarge = fmt.Errorf("a JSON value is over the limit of %d MiB; save the bars as a plain list, or one to a line", maxValueBytes>>20)

func (f finder) records(text io.Reader) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		var list record // has the names of a list of lists
		for raw, err := range content.JSONValues(text, maxValueBytes, errTooLarge) {
			more := true
			switch value := gjson.ParseBytes(raw); {
			case err != nil:
				more = yield(record{}, err)
			case !value.IsArray():
				more = f.yieldAll(value, yield)
			case list.names == nil && !parts.IsData(namesIn(value)):
				list.names = namesIn(value)
			case list.names == nil:
				list = f.unheaded(value)
				more = yield(list, nil)
			default:
				list.values = value.Array()
				more = yield(list, nil)
			}
			if !more {
				return
			}
		}
	}
}

// unheaded names the values of a list that has no heading, as Binance's have not.
func (f finder) unheaded(first gjson.Result) record {
	r := record{names: guessHeading(namesIn(first)), values: first.Array()}
	if r.guessed = r.names != nil && len(f.List) == 0; !r.guessed {
		r.names = parts.Numbered(len(r.values))
	}
	return r
}

// yieldAll gives the records in a document, or else the value itself as one.
func (f finder) yieldAll(value gjson.Result, yield func(record, error) bool) bool {
	self := f.recordAt(value, "")
	var found []series
	if slices.ContainsFunc(self.values, func(v gjson.Result) bool { return v.Type == gjson.JSON }) && !f.isBar(self) {
		found = f.search(value, series{}, maxDepth)
	}
	if len(found) == 0 {
		return yield(self, nil)
	}
	for _, s := range found {
		if s.symbol == "" && len(found) > 1 {
			s.symbol = s.key
		}
		for r := range s.records {
			r.symbol, r.zone = s.symbol, s.zone
			if !yield(r.withAll(s.outer), nil) {
				return false
			}
		}
	}
	return true
}

func recordOf(object gjson.Result) (r record) {
	if object.IsObject() {
		const usual = 8 // fields
		r.names, r.values = make([]string, 0, usual), make([]gjson.Result, 0, usual)
		object.ForEach(func(name, value gjson.Result) bool {
			r.names, r.values = append(r.names, name.Str), append(r.values, value)
			return true
		})
	}
	return r
}

// recordAt returns an object's members, and any deeper values that --column names. at is the object's path.
func (f finder) recordAt(object gjson.Result, at string) record {
	return recordOf(object).withAll(f.chosenIn(object, at))
}

func (f finder) chosenIn(object gjson.Result, at string) (chosen record) {
	for name, value := range f.Paths(object, at) {
		chosen = chosen.with(name, value)
	}
	return chosen
}

// withAll adds the values of another record whose names this one lacks.
func (r record) withAll(other record) record {
	for i, name := range other.names {
		if !slices.Contains(r.names, name) {
			r = r.with(name, other.values[i])
		}
	}
	return r
}
