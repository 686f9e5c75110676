package fabrics

import "context"

// maxBatchBytes keeps a batch within what every broker takes, whatever its last message.
const maxBatchBytes = 256 << 10

// batched is a Producer that sends as one batch whatever has come while the last was on its way.
type batched struct {
	life    context.Context
	bodies  chan []byte // nil asks for a flush
	flushed chan struct{}
}

// newBatched takes a function that returns once the broker has confirmed a batch.
func newBatched(ctx context.Context, publish func(bodies [][]byte) error) *batched {
	life, fail := context.WithCancelCause(ctx)
	b := &batched{life: life, bodies: make(chan []byte, 16*maxWindowed), flushed: make(chan struct{}, 1)}
	go func() { fail(b.run(publish)) }()
	return b
}

func (b *batched) run(publish func([][]byte) error) error {
	var batch [][]byte
	for size := 0; ; {
		select {
		case <-b.life.Done():
			return nil
		case body := <-b.bodies:
			if body != nil {
				batch, size = append(batch, body), size+len(body)
			}
			if len(batch) > 0 && (body == nil || size >= maxBatchBytes || len(b.bodies) == 0) {
				if err := publish(batch); err != nil {
					return err
				}
				batch, size = batch[:0], 0
			}
			if body == nil {
				b.flushed <- struct{}{}
			}
		}
	}
}

func (b *batched) Send(_ context.Context, body []byte) error {
	select {
	case b.bodies <- body:
		return nil
	case <-b.life.Done():
		return context.Cause(b.life)
	}
}

func (b *batched) Flush(ctx context.Context) error {
	if err := b.Send(ctx, nil); err != nil {
		return err
	}
	select {
	case <-b.flushed:
		return nil
	case <-b.life.Done():
		return context.Cause(b.life)
	}
}
