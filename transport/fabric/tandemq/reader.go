package tandemq

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	laneName       = "log" // a queue has one order
	maxReadRecords = 1024
)

type reader struct {
	broker  *broker
	cursor  *fabric.Cursor
	from    *stream.Reader // nil until the queue exists
	anchor  []fabric.Record
	lost    uint64 // since the last record
	records []fabric.Record
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	cursor, err := from.Cursor(ctx, laneName)
	if err != nil {
		return nil, err
	}
	r := &reader{broker: b, cursor: cursor}
	err = r.seek(ctx)
	if err != nil && !errors.Is(err, stream.ErrNoQueue) {
		return nil, denied(err)
	}
	return r, nil
}

func (r *reader) seek(ctx context.Context) error {
	b := r.broker
	q, err := b.client.Queue(ctx, b.queue)
	if err != nil {
		return err
	}
	created := uint64(q.Created.UnixMicro())
	err = r.cursor.Seek(ctx, fabric.Lane{
		Identity: created, Epoch: created, Original: created == r.cursor.Watermark().Epoch, First: q.First, Last: q.Next - 1,
		Find: func(ctx context.Context, seq uint64) (fabric.Record, error) { return b.find(ctx, q.ID, seq) },
	})
	if err != nil {
		return err
	}
	// A queue that comes back after a lost connection may be a restored one, so it must be checked again.
	rest := stream.Range{Follow: true, ID: q.ID}
	if after := r.cursor.After(); after.Seq != 0 {
		rest.From = after.Seq + 1
	}
	r.from = b.client.ReadOnce(b.queue, rest)
	r.anchor = r.cursor.Anchor()
	return nil
}

// find returns the first record at or after a sequence.
func (b *broker) find(ctx context.Context, id string, seq uint64) (fabric.Record, error) {
	from := b.client.Read(b.queue, stream.Range{From: seq, ID: id})
	defer from.Close()
	for {
		record, err := from.Next(ctx)
		switch {
		case errors.As(err, new(*stream.Gap)):
		case errors.Is(err, io.EOF):
			return fabric.Record{}, nil
		default:
			record.Body = bytes.Clone(record.Body)
			return recordOf(record), err
		}
	}
}

func recordOf(r stream.Record) fabric.Record {
	return fabric.Record{Body: r.Body, Position: transport.Position{Seq: r.Sequence}, UnixMicros: r.Time.UnixMicro()}
}

// awaitQueue waits for the queue's first record, which is what makes it.
func (r *reader) awaitQueue(ctx context.Context) error {
	waiting := r.broker.client.Read(r.broker.queue, stream.Range{Follow: true})
	defer waiting.Close()
	_, err := waiting.Next(ctx)
	if err != nil && !errors.As(err, new(*stream.Gap)) {
		return err
	}
	return r.seek(ctx)
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	if r.from == nil {
		if err := r.awaitQueue(ctx); err != nil {
			return nil, denied(err)
		}
	}
	r.records = append(r.records[:0], r.anchor...)
	r.anchor = nil
	for len(r.records) == 0 || len(r.records) < maxReadRecords && r.from.Buffered() {
		if err := r.readOne(ctx); err != nil {
			return nil, denied(err)
		}
	}
	return r.records, nil
}

func (r *reader) readOne(ctx context.Context) error {
	next, err := r.from.Next(ctx)
	if err != nil {
		gap, isGap := errors.AsType[*stream.Gap](err)
		if !isGap {
			return err
		}
		r.lost += gap.Last - gap.First + 1
		return nil
	}
	r.records = append(r.records, recordOf(next))
	record := &r.records[len(r.records)-1]
	record.Lost = r.lost
	r.lost = 0
	return r.cursor.Stamp(record)
}

func (*reader) Ack(int) error { return nil }

func (r *reader) Close() {
	if r.from != nil {
		r.from.Close()
	}
}
