package fabrics

import "context"

const maxWindowed = 1024

// confirmation waits until a broker has confirmed a message.
type confirmation func(context.Context) error

// windowed is a Producer over a client that confirms each message apart.
type windowed struct {
	send        func(ctx context.Context, body []byte) (confirmation, error)
	unconfirmed []confirmation
}

func (w *windowed) Send(ctx context.Context, body []byte) error {
	confirm, err := w.send(ctx, body)
	if err != nil {
		return err
	}
	w.unconfirmed = append(w.unconfirmed, confirm)
	return w.settle(ctx, maxWindowed-1)
}

func (w *windowed) Flush(ctx context.Context) error { return w.settle(ctx, 0) }

func (w *windowed) settle(ctx context.Context, leave int) error {
	for ; len(w.unconfirmed) > leave; w.unconfirmed = w.unconfirmed[1:] {
		if err := w.unconfirmed[0](ctx); err != nil {
			return err
		}
	}
	return nil
}
