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

// indexName stands for the key under which a record is filed, which serves as its date if it has no other.
const indexName = "index"

// series is some bars in a document.
type series struct {
	about
	key, path string       // under which they are, and all the keys down to there, each with a dot after it
	outer     parts.Record // what --column names in the objects around them
	records   iter.Seq[parts.Record]
}

// member returns the value of an object that plays a part, which does not exist if there is none.
func (f *finder) member(object gjson.Result, part parts.Part) (none gjson.Result) {
	layout, err := f.Match(recordOf(object).Names)
	if err != nil || !layout.Has(part) {
		return none
	}
	return object.Get(gjson.Escape(layout.Names[layout.Place(part)]))
}

func (f *finder) isBar(r parts.Record) bool {
	layout, err := f.Match(r.Names)
	return err == nil && needBar(layout) == nil && !isNested(r.Cells[layout.Place(closePart)])
}

// search finds every series within a value.
func (f *finder) search(value gjson.Result, known series, depth int) (found []series) {
	if value.Type != gjson.JSON || depth == 0 {
		return nil
	}
	for _, holder := range []gjson.Result{value, value.Get("meta"), value.Get("Meta Data")} {
		if symbol := f.member(holder, symbolPart).Str; symbol != "" && holder.Get("name").Str != symbol {
			known.symbol = symbol
		}
		known.zone = cmp.Or(f.member(holder, zonePart).Str, known.zone)
	}
	if value.IsArray() {
		known.records, known.guessed = f.recordsInList(value, known.path)
	} else {
		known.records = f.recordsInObject(value)
	}
	if known.records != nil {
		return []series{known}
	}
	chosen := f.Paths(value, known.path, cellOf)
	chosen.Inherit(known.outer)
	known.outer = chosen
	for key, part := range value.ForEach {
		inner := known
		inner.key = key.Str
		if value.IsObject() {
			inner.path += key.Str + "."
		}
		found = append(found, f.search(part, inner, depth-1)...)
	}
	return found
}

// recordsInList returns nil unless the list is itself a series.
func (f *finder) recordsInList(list gjson.Result, path string) (_ iter.Seq[parts.Record], guessed bool) {
	first := list.Get("0")
	if first.IsArray() {
		if l := f.unheaded(first); f.isBar(l.Record) {
			return inRows(list, l.Names, nil), l.guessed
		}
	} else if f.isBar(f.recordAt(first, path)) {
		return listed(list, func(_, item gjson.Result) parts.Record { return f.recordAt(item, path) }), false
	}
	return nil, false
}

// recordsInObject returns nil unless the object is itself a series.
func (f *finder) recordsInObject(object gjson.Result) iter.Seq[parts.Record] {
	names := recordOf(object).Names
	if len(names) == 0 {
		return nil
	}
	heading := cmp.Or(object.Get("column_names").Raw, object.Get("columns").Raw)
	first, closes := object.Get(gjson.Escape(names[0])), f.member(object, closePart)
	switch {
	case heading != "" && object.Get("data.0").IsArray(): // Quandl's tables, and those that pandas calls split
		return inRows(object.Get("data"), namesIn(gjson.Parse(heading)), cellsIn(object.Get("index")))
	case object.Get("indicators.quote.0").IsObject():
		return yahooChart(object)
	case strings.ContainsAny(names[0], digits) && isScalar(f.member(first, closePart)): // filed under their dates, as Alpha Vantage's are
		return listed(object, func(key, item gjson.Result) parts.Record { return withKey(recordOf(item), key.Str) })
	case !slices.ContainsFunc(names, isNoTicker) && parts.IsData(recordOf(first).Names) && !first.Get("@values.0").IsObject():
		return inColumns(indexName, recordOf(first).Names, object)
	case closes.Type == gjson.JSON && !closes.Get("0").IsObject():
		return inColumns(indexName, recordOf(closes).Names, object)
	}
	return nil
}

func isScalar(value gjson.Result) bool { return value.Exists() && value.Type != gjson.JSON }

// listed makes a record of each item of a list, or of each member of an object.
func listed(items gjson.Result, convert func(key, item gjson.Result) parts.Record) iter.Seq[parts.Record] {
	return func(yield func(parts.Record) bool) {
		items.ForEach(func(key, item gjson.Result) bool { return yield(convert(key, item)) })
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

func withKey(r parts.Record, key string) parts.Record {
	r.Names = slices.Clip(r.Names) // which other records may share
	r.Add(indexName, key)
	return r
}

// inRows reads a list for each record.
func inRows(rows gjson.Result, names, keys []string) iter.Seq[parts.Record] {
	return listed(rows, func(number, item gjson.Result) parts.Record {
		r := parts.Record{Names: names, Cells: cellsIn(item)}
		if i := int(number.Int()); i < len(keys) {
			return withKey(r, keys[i])
		}
		return r
	})
}

// inColumns reads objects that have a list for each field, or as pandas writes by default, an object. Any keys are one more field.
func inColumns(keyName string, keys []string, objects ...gjson.Result) iter.Seq[parts.Record] {
	var names []string
	var lists [][]string
	for _, object := range objects {
		for name, field := range object.ForEach {
			if field.IsArray() {
				names, lists = append(names, name.Str), append(lists, cellsIn(field))
			} else if field.IsObject() {
				names, lists = append(names, name.Str), append(lists, cellsAt(field, keys))
			}
		}
	}
	if len(keys) > 0 {
		names, lists = append(names, keyName), append(lists, keys)
	}
	return func(yield func(parts.Record) bool) {
		for i := 0; ; i++ {
			r := parts.Record{Names: names}
			for _, list := range lists {
				if i < len(list) {
					r.Cells = append(r.Cells, list[i])
				}
			}
			if len(r.Cells) == 0 || !yield(r) {
				return
			}
		}
	}
}

func cellsAt(object gjson.Result, keys []string) (cells []string) {
	all := object.Map()
	for _, key := range keys {
		cells = append(cells, cellOf(all[key]))
	}
	return cells
}

// yahooChart gives a daily bar the date at its exchange, in place of the moment at which that opened.
func yahooChart(chart gjson.Result) iter.Seq[parts.Record] {
	period, offset := chart.Get("meta.dataGranularity").Str, chart.Get("meta.gmtoffset").Int()
	isDaily := slices.Contains([]string{"1d", "5d", "1wk", "1mo", "3mo"}, period)
	var times []string
	for _, stamp := range chart.Get("timestamp").Array() {
		text := cellOf(stamp)
		if isDaily { // the offset is today's, and may be an hour short of that day's
			text = time.Unix(stamp.Int()+offset, 0).Add(time.Hour).UTC().Format(time.DateOnly)
		}
		times = append(times, text)
	}
	return inColumns("timestamp", times, chart.Get("indicators.quote.0"), chart.Get("indicators.adjclose.0"))
}
