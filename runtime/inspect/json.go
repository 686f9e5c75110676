package inspect

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/transport"
)

// text is JSON under construction. Its first error sticks.
type text struct {
	state *replay.State
	b     []byte
	err   error
}

func (t *text) raw(s string) { t.b = append(t.b, s...) }

// next starts a member of an array or an object.
func (t *text) next() {
	if n := len(t.b); n > 0 && t.b[n-1] != '{' && t.b[n-1] != '[' {
		t.b = append(t.b, ',')
	}
}

func (t *text) name(name string) {
	t.next()
	t.b = append(jsonform.AppendString(t.b, name), ':')
}

func (t *text) string(name, value string) {
	t.name(name)
	t.b = jsonform.AppendString(t.b, value)
}

func (t *text) number(name string, value uint64) {
	t.name(name)
	t.b = strconv.AppendUint(t.b, value, 10)
}

func (t *text) time(name string, value time.Time) {
	t.string(name, value.UTC().Format(time.RFC3339Nano))
}

func (t *text) place(p journal.Position, made time.Time) {
	t.number("record", p.Seq)
	t.number("epoch", p.Epoch)
	t.time("time", made)
}

func (t *text) value(of model.Type, value []byte) {
	var err error
	t.b, err = t.state.AppendJSON(t.b, of, value)
	t.err = cmp.Or(t.err, err)
}

// message adds members for a message. One that the model cannot read may still
// have been handled, by a hook, so that is no error.
func (t *text) message(m transport.Message) {
	declared := t.state.Schema.MessageWithID(m.Type)
	if declared == nil {
		t.number("type", uint64(m.Type))
	} else {
		t.string("type", declared.Name)
		before := len(t.b)
		t.name("message")
		var err error
		t.b, err = t.state.AppendJSON(t.b, jsonform.Message(declared.Name), m.Payload)
		if err == nil {
			return
		}
		t.b = t.b[:before]
	}
	t.string("payload", base64.StdEncoding.EncodeToString(m.Payload))
}

// row adds what a row holds, apart from its collections. Unless other is nil,
// it leaves out an entity's fields that are the same there.
func (t *text) row(row *replay.Row, fields, other replay.Fields, only *model.Field) {
	switch table := row.Table; {
	case table.IsTimers():
		t.timer(row, fields.Get(&table.Fields[0]))
	case table.Entity == nil && len(table.Fields) == 0:
		t.value(*table.Key, []byte(row.Key))
	case table.Entity == nil:
		t.value(table.Fields[0].Type, fields.Get(&table.Fields[0]))
	default:
		t.raw("{")
		for i := range table.Fields {
			if f := &table.Fields[i]; (only == nil || only.ID == f.ID) && (other == nil || differs(f, fields, other)) {
				t.name(f.Name)
				t.value(f.Type, fields.Get(f))
			}
		}
		t.raw("}")
	}
}

func differs(f *model.Field, a, b replay.Fields) bool { return !bytes.Equal(a.Get(f), b.Get(f)) }

func (t *text) timer(row *replay.Row, schedule []byte) {
	r := wire.NewReader(schedule)
	s := builtin.ReadSchedule(r)
	t.raw("{")
	t.message(row.Timer())
	t.time("due", time.Unix(0, s.Due))
	if s.Period > 0 {
		t.string("every", time.Duration(s.Period).String())
	}
	t.raw("}")
	t.err = cmp.Or(t.err, r.Err())
}
