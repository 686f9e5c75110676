package tandemq

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	lane           = "log" // a queue has one order
	maxReadRecords = 1024
)

type reader struct {
	from    *stream.Reader
	lost    uint64 // since the last record
	records []fabric.Record
}

func epochOf(created time.Time) uint64 { return uint64(created.UnixMicro()) }

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	watermark, err := from.Resume(ctx, lane) // before the queue is described, so that the description is no older
	if err != nil {
		return nil, err
	}
	q, err := b.client.Queue(ctx, b.queue)
	rest := stream.Range{Follow: true, ID: q.ID}
	switch {
	case errors.Is(err, stream.ErrNoQueue):
	case err != nil:
		return nil, err
	case epochOf(q.Created) < watermark.Epoch:
		return nil, fmt.Errorf("the queue was made at %v, before the one of its name that has been read already", q.Created)
	case epochOf(q.Created) == watermark.Epoch:
		rest.From = watermark.Seq + 1
	}
	return &reader{from: b.client.Read(b.queue, rest)}, nil
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	r.records = r.records[:0]
	for len(r.records) == 0 || len(r.records) < maxReadRecords && r.from.Buffered() {
		record, err := r.from.Next(ctx)
		if err == nil {
			at := transport.Position{Epoch: epochOf(r.from.Created()), Seq: record.Sequence}
			r.records, r.lost = append(r.records, fabric.Record{Body: record.Body, Lane: lane, Position: at, Lost: r.lost}), 0
		} else if gap, ok := errors.AsType[*stream.Gap](err); ok {
			r.lost += gap.Last - gap.First + 1
		} else {
			return nil, err
		}
	}
	return r.records, nil
}

func (*reader) Ack(int) error { return nil }

func (r *reader) Close() { r.from.Close() }
