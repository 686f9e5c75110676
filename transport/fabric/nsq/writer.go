package nsq

import (
	"context"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

type writer struct {
	*Producer
	bodies [][]byte
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	p, err := b.newProducer(ctx, publisher)
	if err != nil {
		return nil, err
	}
	return &writer{Producer: p}, nil
}

func (w *writer) Tail() transport.Position { return transport.Position{} }

// Write sends one command, which nsqd takes whole or not at all.
func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (held int, err error) {
	w.bodies = w.bodies[:0]
	for _, m := range messages {
		w.bodies = append(w.bodies, m.Body)
	}
	held = max(w.fitting(w.bodies), 1) // Publish refuses one that does not fit
	if err := w.Publish(ctx, Batch{Bodies: w.bodies[:held]}); err != nil {
		return 0, err
	}
	return held, nil
}
