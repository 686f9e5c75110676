package tandemq

import (
	"context"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/stream"
)

const bookmarkFormat = "%d:%d"

type writer struct {
	producer *stream.Producer
	tail     transport.Position
	batch    stream.Batch
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	producer, err := b.client.Producer(ctx, b.queue, "fabric:"+publisher)
	if err != nil {
		return nil, denied(err)
	}
	w := &writer{producer: producer}
	_, err = fmt.Sscanf(producer.Bookmark(), bookmarkFormat, &w.tail.Epoch, &w.tail.Seq)
	if err != nil && producer.Sent() > 0 {
		return nil, fmt.Errorf("another program has used the producer fabric:%s", publisher)
	}
	return w, nil
}

func (w *writer) Tail() transport.Position { return w.tail }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (int, error) {
	for {
		err := w.fill(messages)
		if w.batch.Len() > 0 {
			err = w.producer.Append(ctx, &w.batch)
		}
		switch {
		case err == nil:
			return w.batch.Len(), nil
		case !errors.Is(err, stream.ErrTooLarge):
			return 0, denied(err)
		case w.batch.Len() <= 1:
			return 0, fmt.Errorf("%w: %w", fabric.ErrTooLarge, err)
		}
		messages = messages[:w.batch.Len()/2] // a queue with many children takes less at once
	}
}

func (w *writer) fill(messages []fabric.Outgoing) (err error) {
	w.batch.Reset()
	for i := 0; i < len(messages) && !w.batch.Full() && err == nil; i++ {
		err = w.batch.Add(nil, messages[i].Body)
	}
	if w.batch.Len() > 0 {
		last := messages[w.batch.Len()-1].Position
		w.batch.Bookmark = fmt.Sprintf(bookmarkFormat, last.Epoch, last.Seq)
	}
	return err
}

func (*writer) Close() {}
