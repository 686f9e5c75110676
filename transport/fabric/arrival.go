package fabric

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport"
)

// arrival is a record that has been read. Its source is the run of messages within
// which positions rise: a log's lane, or on a queue a publisher.
type arrival struct {
	source  string // empty for plain JSON on a queue, which has no position either
	message transport.Message
	filler  bool
	lost    uint64 // as a log tells
	counted bool   // a sequence that is skipped is a message that is lost
}

// sorter makes arrivals of records, for one goroutine.
type sorter struct {
	channel   *Channel
	publisher string // the last, which saves making a string for each message
}

func (s *sorter) sort(r *Record) arrival {
	a := arrival{source: r.Lane, filler: r.Filler, lost: r.Lost}
	var from stamp
	if !r.Filler {
		from, a.message = s.channel.read(r.Body)
	}
	if r.Lane != "" {
		a.message.Position = r.Position
		return a
	}
	if string(from.publisher) != s.publisher {
		s.publisher = string(from.publisher)
	}
	a.source, a.message.Position, a.counted = s.publisher, from.position, !from.filtered
	return a
}

// gap returns an error if something was lost between the source's mark and the arrival.
func (a *arrival) gap(mark transport.Position) error {
	lost, seq := a.lost, a.message.Position.Seq
	if a.counted && mark.Seq != 0 && seq > mark.Seq {
		lost = seq - mark.Seq - 1
	}
	if lost == 0 {
		return nil
	}
	return fmt.Errorf("the broker discarded %d to %d of %s before they were read", seq-lost, seq-1, a.source)
}
