package cause_test

import (
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/runtime/internal/cause"
)

const header = 56 // before a record's operations

func write(w *cause.Writer, causes []cause.Cause) []byte {
	w.Reset(header)
	for _, c := range causes {
		w.From(c.Origin)
		w.Add(header+c.Start, header+c.End, c.Seq, c.Type, c.Payload)
	}
	return w.Bytes()
}

var (
	sender  = cause.Origin{Kind: cause.Message, Channel: 1 << 31, Source: "teller/orders", Epoch: 3}
	example = []cause.Cause{
		{Origin: sender, Seq: 1 << 40, Type: 1, Payload: []byte("a"), End: 20},
		{Origin: cause.Origin{Kind: cause.Timer}, Type: 2, Payload: []byte{}, Start: 25, End: 400},
		{Origin: sender, Seq: 1<<40 + 1, Type: 1, Payload: []byte("b"), Start: 400, End: 420},
		{Origin: sender, Seq: 7, Type: 1, Payload: []byte("c"), Start: 420, End: 440},
	}
)

func TestAnotherMessageCostsSevenBytesAndNoAllocation(t *testing.T) {
	var w cause.Writer
	before := len(write(&w, example[:1]))
	next := cause.Cause{Origin: sender, Seq: 1<<40 + 1, Type: 1, Payload: make([]byte, 50), Start: 20, End: 60}
	both := []cause.Cause{example[0], next}
	if cost := len(write(&w, both)) - before - len(next.Payload); cost != 7 {
		t.Errorf("it costs %d bytes", cost)
	}
	if allocations := testing.AllocsPerRun(10, func() { write(&w, both) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestCausesReadBack(t *testing.T) {
	encoded := write(new(cause.Writer), example)
	if got, err := cause.Parse(nil, encoded, 440); err != nil || !reflect.DeepEqual(got, example) {
		t.Errorf("got %v, error %v", got, err)
	}
	if _, err := cause.Parse(nil, encoded, 439); err == nil {
		t.Error("a cause beyond its record was taken")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(write(new(cause.Writer), example))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		causes, _ := cause.Parse(nil, encoded, 1000)
		end := 0
		for _, c := range causes {
			if c.Start < end || c.End < c.Start || c.End > 1000 || c.Kind.String() == "" {
				t.Errorf("%+v follows offset %d", c, end)
			}
			end = c.End
		}
	})
}
