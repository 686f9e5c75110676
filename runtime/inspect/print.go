package inspect

import (
	"context"
	"io"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Print writes each record in a range as a line of JSON.
func (f Folder) Print(ctx context.Context, w io.Writer, records Range) error {
	return f.read(ctx, w, func(s *session) error {
		after, last, err := s.span(records)
		if err != nil {
			return err
		}
		r, err := s.Read(after)
		if err != nil {
			return err
		}
		for head, body := (text{}), (text{state: r.State}); r.State.Position.Seq < last; head.b, body.b = head.b[:0], body.b[:0] {
			record, err := r.Next(body.transaction)
			if err != nil {
				return err
			}
			head.recordHead(record, s.Stable)
			head.b = append(append(head.b, body.b...), "]}\n"...)
			if _, err := s.out.Write(head.b); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *text) recordHead(record journal.Record, stable uint64) {
	t.raw("{")
	t.place(record.Position, record.Time())
	if record.Seq > stable {
		t.raw(`,"unstable":true`)
	}
	if schema, _ := replay.ModelOf(record); schema != nil { // the record has been applied, so it is sound
		t.string("model", describeModel(schema))
	}
	t.raw(`,"transactions":[`)
}
