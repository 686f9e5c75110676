package fabrics

import (
	"context"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	maxUnconfirmed = 1024
	// maxBatchBytes keeps a batch within what every broker takes, whatever its last message.
	maxBatchBytes = 256 << 10
)

// Producer sends with a broker's bare client, for one goroutine. It waits only while too many
// messages are unconfirmed, and may keep body. A later call reports a message that has failed.
type Producer func(ctx context.Context, body []byte) error

// confirmation waits until a broker has confirmed a message.
type confirmation func(context.Context) error

// windowed is for a client that confirms each message apart.
func windowed(send func(ctx context.Context, body []byte) (confirmation, error)) Producer {
	var unconfirmed []confirmation
	return func(ctx context.Context, body []byte) error {
		confirm, err := send(ctx, body)
		if err != nil {
			return err
		}
		unconfirmed = append(unconfirmed, confirm)
		if len(unconfirmed) < maxUnconfirmed {
			return nil
		}
		oldest := unconfirmed[0]
		unconfirmed = unconfirmed[1:]
		return oldest(ctx)
	}
}

// batched sends as one batch whatever has come while the last was on its way.
// publish returns once the broker has confirmed a batch.
func batched(ctx context.Context, publish func(bodies [][]byte) error) Producer {
	life, fail := context.WithCancelCause(ctx)
	bodies := make(chan []byte, 16*maxUnconfirmed)
	go func() { fail(publishBatches(life, bodies, publish)) }()
	return func(_ context.Context, body []byte) error {
		select {
		case bodies <- body:
			return nil
		case <-life.Done():
			return context.Cause(life)
		}
	}
}

func publishBatches(ctx context.Context, bodies <-chan []byte, publish func([][]byte) error) error {
	var batch [][]byte
	for size := 0; ; {
		body, err := pace.Receive(ctx, bodies)
		if err != nil {
			return err
		}
		batch = append(batch, body)
		size += len(body)
		if size >= maxBatchBytes || len(bodies) == 0 {
			if err := publish(batch); err != nil {
				return err
			}
			batch, size = batch[:0], 0
		}
	}
}
