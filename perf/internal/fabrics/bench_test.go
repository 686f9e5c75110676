package fabrics

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// A trial fails if a message is lost or garbled, as when a relay keeps a buffer that its reader reuses.
func TestBareClientsThatBatchDeliverEverything(t *testing.T) {
	for _, kind := range []Kind{Tandemq(), NSQ()} {
		t.Run(kind.Name, func(t *testing.T) {
			launchtest.Need(t, kind.Find())
			dir := t.TempDir()
			group, ctx, _ := newGroup(t)
			bench, err := NewBench(ctx, kind, group, dir)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := bench.Run(ctx, Trial{Bare: true, Relayed: true, Duration: time.Second / 2}); err != nil {
				t.Error(err)
			}
		})
	}
}
