package market

import (
	"strconv"

	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/state"
)

// AppendJSON appends a quote as subscribers get it. Its id is the same whenever its bar is sent.
func (q *Quote) AppendJSON(b []byte) []byte {
	var symbolBuffer, dateBuffer [48]byte
	symbol, date := jsonform.AppendString(symbolBuffer[:0], q.Symbol.String()), AppendDate(dateBuffer[:0], q.Time, q.Daily)
	b = append(append(append(append(b, `{"id":`...), symbol[:len(symbol)-1]...), '@'), date...)
	b = append(append(append(append(append(b, `","symbol":`...), symbol...), `,"date":"`...), date...), '"')
	b = appendAny(appendAny(appendAny(b, `,"open":`, q.Open), `,"high":`, q.High), `,"low":`, q.Low)
	b = appendAny(appendAny(appendAny(b, `,"close":`, state.Some(q.Close)), `,"adjusted_close":`, q.AdjustedClose), `,"volume":`, q.Volume)
	return appendVerdict(b, q.ChangePercent, q.Label)
}

// AppendJSON appends a trend as subscribers get it. A group's name needs no escaping, and no symbol is in lower case.
func (t *Trend) AppendJSON(b []byte) []byte {
	date := string(AppendDate(nil, t.Time, t.Daily))
	b = append(b, `{"id":"trend.`+t.Group.String()+"@"+date+`","group":"`+t.Group.String()+`","date":"`+date+`"`...)
	b = appendCount(appendCount(b, `,"members":`, uint64(t.Members)), `,"first":`, t.Counts.First)
	b = appendCount(appendCount(appendCount(b, `,"rise":`, t.Counts.Rise), `,"drop":`, t.Counts.Drop), `,"flat":`, t.Counts.Flat)
	return appendVerdict(b, t.ChangePercent, t.Label)
}

func appendCount(b []byte, key string, count uint64) []byte {
	return strconv.AppendUint(append(b, key...), count, 10)
}

func appendAny(b []byte, key string, number state.Optional[decimal.Decimal]) []byte {
	if number.Present {
		b, _ = number.Value.AppendText(append(b, key...)) // it cannot fail
	}
	return b
}

func appendVerdict(b []byte, change state.Optional[decimal.Decimal], label Label) []byte {
	if b = appendAny(b, `,"change_percent":`, change); !change.Present {
		b = append(b, `,"change_percent":null`...)
	}
	return append(append(append(b, `,"label":"`...), label.String()...), `"}`...)
}
