package fabric

import (
	"bytes"
	"fmt"

	"github.com/tandem-platform/tandem/transport"
)

// arrival is a record that has been read. Its source is the run of messages within
// which positions rise: a log's lane, or on a queue a publisher.
type arrival struct {
	source  string // empty on a queue, for plain JSON or if it keeps no order
	message transport.Message
	filler  bool
	lost    uint64 // as a log tells
	counted bool   // a sequence that is skipped is a message that is lost
}

// sorter makes arrivals of records, for one goroutine.
type sorter struct {
	channel *Channel

	// Of the last body. The next nearly always has the same.
	head      []byte
	publisher string
	epoch     uint64
	filtered  bool
}

func (s *sorter) sort(r *Record) arrival {
	a := arrival{source: r.Lane, filler: r.Filler, lost: r.Lost}
	if !r.Filler {
		a.message = s.read(r.Body)
	}
	if r.Lane != "" {
		a.message.Position = r.Position
	} else if !r.Unordered {
		a.source, a.counted = s.publisher, !s.filtered
	}
	return a
}

// read gives the message the position in its stamp.
func (s *sorter) read(body []byte) transport.Message {
	if rest, same := bytes.CutPrefix(body, s.head); same && len(s.head) > 0 {
		if seq, m, ok := readAfterHead(rest); ok {
			m.Position = transport.Position{Epoch: s.epoch, Seq: seq}
			return m
		}
	}
	from, head, m := s.channel.read(body)
	s.head = append(s.head[:0], head...)
	s.publisher = string(from.publisher)
	s.epoch = from.position.Epoch
	s.filtered = from.filtered
	m.Position = from.position
	return m
}

// gap returns an error if something was lost between the source's watermark and the arrival.
func (a *arrival) gap(watermark transport.Position) error {
	lost, seq := a.lost, a.message.Position.Seq
	if a.counted && watermark.Seq != 0 && seq > watermark.Seq {
		lost = seq - watermark.Seq - 1
	}
	if lost == 0 {
		return nil
	}
	return fmt.Errorf("the broker discarded %d to %d of %s before they were read", seq-lost, seq-1, a.source)
}
