package meter

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestALongStallIsTimedInLittleMemory(t *testing.T) {
	const records = 1_000_000
	var l Lag
	at := func(record uint64) time.Duration { return time.Duration(record) * time.Millisecond }
	for record := uint64(1); record <= records; record++ {
		l.Track(record, 0, at(record))
	}
	if got, want := l.At(at(records)), (admin.Lag{Records: records, Micros: at(records - 1).Microseconds()}); got != want || l.samples.Len() > 300 {
		t.Errorf("got %+v from %d samples, want %+v", got, l.samples.Len(), want)
	}
	l.Track(records, records/2, at(records))
	if got, want := l.At(at(records)), at(records/2-1).Microseconds(); got.Records != records/2 || got.Micros < want || got.Micros > want+want/lagPrecision {
		t.Errorf("half way, got %+v, want about %d µs", got, want)
	}
	l.Track(5, 4, at(records))
	if got := l.At(at(records + 1)); got != (admin.Lag{Records: 1, Micros: 1000}) {
		t.Errorf("after a rewind, got %+v", got)
	}
	l.Track(5, 5, at(records))
	if got := l.At(at(records)); got != (admin.Lag{}) {
		t.Errorf("with nothing behind, got %+v", got)
	}
}
