package streams

import (
	"errors"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/internal/framing"
)

func FuzzFrames(f *testing.F) {
	for _, seed := range []string{"E\x00\x00\x04\x81\x01\xa1aR\x00\x00\x01a", "R\x00\x00\x00I\x00\x00\x00", "P\x00\x00\x10"} {
		f.Add([]byte(framing.Preamble + seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var batch queue.Batch
		if err := addFrames(&batch, body); err != nil && !errors.Is(err, queue.ErrInvalid) && !errors.Is(err, queue.ErrTooLarge) {
			t.Errorf("%v is not the client's fault", err)
		} else if batch.Len() > len(body)/4 {
			t.Errorf("%d messages have come of %d bytes", batch.Len(), len(body))
		}
	})
}
