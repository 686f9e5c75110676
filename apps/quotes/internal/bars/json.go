package bars

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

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

// about is what a document says of the records in some part of it.
type about struct {
	symbol, zone string
	guessed      bool // the names are
}

type jsonSource struct {
	file  File
	pull  func() (record, error, bool)
	stop  func()
	count int
}

func (r *Reader) openJSON(content io.Reader) (source, error) {
	matcher, err := schema.NewMatcher(r.matcher.Choices) // what it tries is not what the file is understood to be
	s := &jsonSource{file: r.File}
	s.pull, s.stop = iter.Pull2(func(yield func(record, error) bool) {
		if err := (finder{matcher}).readJSON(content, func(r record) bool { return yield(r, nil) }); err != nil {
			yield(record{}, err)
		}
	})
	return s, err
}

func (s *jsonSource) next(into *line) error {
	r, err, more := s.pull()
	if !more {
		return io.EOF
	} else if s.count++; err != nil {
		return fmt.Errorf("%s: %w", s.file.At(s.count), err)
	}
	*into = line{names: r.names, cells: into.cells[:0], symbol: r.symbol, zone: r.zone, place: s.count, guessed: r.guessed}
	if len(r.values) != len(r.names) {
		into.misshapen = fmt.Errorf("it has %d values for %d names", len(r.values), len(r.names))
	}
	for _, value := range r.values {
		into.cells = append(into.cells, textOf(value))
	}
	return nil
}

func textOf(value gjson.Result) string {
	if value.Type != gjson.Number {
		return value.String()
	} else if _, fraction, _ := strings.Cut(value.Raw, "."); len(fraction) == 3 && strings.Trim(fraction, digits) == "" {
		return value.Raw + "0" // so that there is no doubt about its point
	}
	return value.Raw
}

func (*jsonSource) expectsPoints() bool { return true }
func (s *jsonSource) close()            { s.stop() }

var errTooLarge = fmt.Errorf("a JSON value is over the limit of %d MiB; save the bars as a plain list, or one to a line", maxValueBytes>>20)

func (f finder) readJSON(content io.Reader, yield func(record) bool) error {
	limited := &io.LimitedReader{R: content, N: maxValueBytes}
	buffered := bufio.NewReader(limited)
	isList := firstByte(buffered) == '['
	values := json.NewDecoder(buffered)
	if isList {
		_, _ = values.Token() // it has been seen
	}
	var list record // has the names of a list of lists
	for more := true; more; limited.N = maxValueBytes {
		var raw json.RawMessage
		var err error
		if isList && !values.More() {
			if _, err = values.Token(); err == nil {
				isList = false
				continue
			}
		} else if err = values.Decode(&raw); errors.Is(err, io.EOF) && !isList && limited.N > 0 {
			return nil
		}
		if err != nil && limited.N == 0 {
			return errTooLarge
		} else if err != nil {
			return fmt.Errorf("the JSON is cut short or malformed, after byte %d: %w", values.InputOffset(), err)
		}
		switch value := gjson.ParseBytes(raw); {
		case value.IsArray() && list.names == nil && !parts.IsData(namesIn(value)):
			list.names = namesIn(value)
		case value.IsArray():
			if list.names == nil {
				list = f.unheaded(value)
			}
			list.values = value.Array()
			more = yield(list)
		default:
			more = f.yieldAll(value, yield)
		}
	}
	return nil
}

// unheaded names the values of a list that has no heading, as Binance's have not.
func (f finder) unheaded(first gjson.Result) record {
	r := record{names: guessHeading(namesIn(first)), values: first.Array()}
	if r.guessed = r.names != nil && len(f.List) == 0; !r.guessed {
		r.names = parts.Numbered(len(r.values))
	}
	return r
}

// firstByte returns the first that is no space, and leaves it unread.
func firstByte(from *bufio.Reader) byte {
	for {
		next, err := from.Peek(1)
		if err != nil {
			return 0
		} else if !unicode.IsSpace(rune(next[0])) {
			return next[0]
		}
		_, _ = from.Discard(1)
	}
}

// yieldAll gives the records in a document, or else the value itself as one.
func (f finder) yieldAll(value gjson.Result, yield func(record) bool) bool {
	self := f.recordAt(value, "")
	var found []series
	if slices.ContainsFunc(self.values, func(v gjson.Result) bool { return v.Type == gjson.JSON }) && !f.isBar(self) {
		found = f.search(value, series{}, maxDepth)
	}
	if len(found) == 0 {
		return yield(self)
	}
	for _, s := range found {
		if s.symbol == "" && len(found) > 1 {
			s.symbol = s.key
		}
		for r := range s.records {
			r.symbol, r.zone = s.symbol, s.zone
			if !yield(r.withAll(s.outer)) {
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
