package bars

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// maxDepth is how far into a document the bars may be.
const maxDepth = 10

// keyName stands for the key under which a record is filed, which serves as its date if it has no other.
const keyName = "index"

// series is some bars in a document.
type series struct {
	about
	key, path string // under which they are, and all the keys down to there, each with a dot after it
	outer     record // what --column names in the objects around them
	records   iter.Seq[record]
}

// finder looks for bars in JSON.
type finder struct{ *parts.Matcher }

// value returns that of a record's part, which does not exist if it has none.
func (f finder) value(r record, column int) (none gjson.Result) {
	if layout, err := f.Match(r.names); err == nil && layout.Has(columns[column]) {
		return r.values[layout.Place(columns[column])]
	}
	return none
}

func (f finder) hasClose(r record) bool {
	closing := f.value(r, closeColumn)
	return closing.Exists() && closing.Type != gjson.JSON
}

func (f finder) isBar(r record) bool {
	layout, err := f.Match(r.names)
	return err == nil && needBar(layout) == nil && f.hasClose(r)
}

// search finds every series within a value.
func (f finder) search(value gjson.Result, known series, depth int) (found []series) {
	if value.Type != gjson.JSON || depth == 0 {
		return nil
	}
	for _, holder := range []gjson.Result{value, value.Get("meta"), value.Get("Meta Data")} {
		r := recordOf(holder)
		if symbol := f.value(r, symbolColumn).Str; symbol != "" && holder.Get("name").Str != symbol {
			known.symbol = symbol
		}
		known.zone = cmp.Or(f.value(r, zoneColumn).Str, known.zone)
	}
	if known.records = f.recordsIn(value, known.path); known.records != nil {
		return []series{known}
	}
	known.outer = f.chosenIn(value, known.path).withAll(known.outer)
	value.ForEach(func(key, part gjson.Result) bool {
		inner := known
		if inner.key = key.Str; value.IsObject() {
			inner.path += key.Str + "."
		}
		found = append(found, f.search(part, inner, depth-1)...)
		return true
	})
	return found
}

// recordsIn returns nil unless the value is itself a series.
func (f finder) recordsIn(value gjson.Result, path string) iter.Seq[record] {
	fields := recordOf(value)
	heading := cmp.Or(value.Get("column_names").Raw, value.Get("columns").Raw)
	switch first := value.Get("0"); {
	case value.IsArray() && f.isBar(f.recordAt(first, path)):
		return listed(value, func(item gjson.Result) record { return f.recordAt(item, path) })
	case value.IsArray() && first.IsArray() && f.isBar(f.unheaded(first)):
		list := f.unheaded(first)
		return listed(value, func(item gjson.Result) record { return record{list.about, list.names, item.Array()} })
	case heading != "" && value.Get("data.0").IsArray():
		return inRows(value, namesIn(gjson.Parse(heading)))
	case value.Get("indicators.quote.0").IsObject():
		return yahooChart(value)
	case len(fields.names) > 0 && strings.ContainsAny(fields.names[0], digits) && f.hasClose(recordOf(fields.values[0])):
		return byKey(fields)
	case len(fields.names) > 0 && !slices.ContainsFunc(fields.names, isNoTicker) && parts.IsData(recordOf(fields.values[0]).names) &&
		!fields.values[0].Get("@values.0").IsObject():
		return inColumns(fields, recordOf(fields.values[0]).names)
	case f.value(fields, closeColumn).Type == gjson.JSON && !f.value(fields, closeColumn).Get("0").IsObject():
		return inColumns(fields, recordOf(f.value(fields, closeColumn)).names)
	}
	return nil
}

func listed(list gjson.Result, convert func(gjson.Result) record) iter.Seq[record] {
	return func(yield func(record) bool) {
		list.ForEach(func(_, item gjson.Result) bool { return yield(convert(item)) })
	}
}

// namesIn takes names, or objects that have them.
func namesIn(list gjson.Result) []string {
	names := []string{}
	for _, item := range list.Array() {
		names = append(names, cmp.Or(item.Get("name").Str, item.String()))
	}
	return names
}

// inRows reads Quandl's tables, and those that pandas calls split.
func inRows(document gjson.Result, names []string) iter.Seq[record] {
	keys := document.Get("index").Array()
	return listed(document.Get("data"), func(item gjson.Result) record {
		r := record{names: names, values: item.Array()}
		if len(keys) > 0 {
			r, keys = r.with(keyName, keys[0]), keys[1:]
		}
		return r
	})
}

func (r record) with(name string, value gjson.Result) record {
	return record{r.about, append(slices.Clip(r.names), name), append(slices.Clip(r.values), value)}
}

func text(s string) gjson.Result { return gjson.Result{Type: gjson.String, Str: s} }

// byKey reads records that are filed under their dates, as Alpha Vantage's are.
func byKey(fields record) iter.Seq[record] {
	return func(yield func(record) bool) {
		for i, item := range fields.values {
			if !yield(recordOf(item).with(keyName, text(fields.names[i]))) {
				return
			}
		}
	}
}

// inColumns reads a list for each field, or as pandas writes by default, an object for each.
func inColumns(fields record, keys []string) iter.Seq[record] {
	var names []string
	var lists [][]gjson.Result
	for i, field := range fields.values {
		if field.IsArray() {
			names, lists = append(names, fields.names[i]), append(lists, field.Array())
		} else if field.IsObject() {
			names, lists = append(names, fields.names[i]), append(lists, valuesAt(field, keys))
		}
	}
	return func(yield func(record) bool) {
		for i := 0; ; i++ {
			r := record{names: names}
			for _, list := range lists {
				if i < len(list) {
					r.values = append(r.values, list[i])
				}
			}
			if i < len(keys) {
				r = r.with(keyName, text(keys[i]))
			}
			if len(r.values) == 0 || !yield(r) {
				return
			}
		}
	}
}

func valuesAt(object gjson.Result, keys []string) (values []gjson.Result) {
	all := object.Map()
	for _, key := range keys {
		values = append(values, all[key])
	}
	return values
}

// yahooChart gives a daily bar the date at its exchange, in place of the moment at which that opened.
func yahooChart(chart gjson.Result) iter.Seq[record] {
	fields := recordOf(chart.Get("indicators.quote.0")).with("adjclose", chart.Get("indicators.adjclose.0.adjclose")).with("timestamp", chart.Get("timestamp"))
	period, offset := chart.Get("meta.dataGranularity").Str, chart.Get("meta.gmtoffset").Int()
	isDaily := slices.Contains([]string{"1d", "5d", "1wk", "1mo", "3mo"}, period)
	return func(yield func(record) bool) {
		for r := range inColumns(fields, nil) {
			if at := slices.Index(r.names, "timestamp"); isDaily && at >= 0 && at < len(r.values) {
				// The offset is today's, and may be an hour short of that day's.
				r.values[at] = text(time.Unix(r.values[at].Int()+offset, 0).Add(time.Hour).UTC().Format(time.DateOnly))
			}
			if !yield(r) {
				return
			}
		}
	}
}
