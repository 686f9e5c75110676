package remote

import (
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/pace"
)

// Stopwatch gathers how long fixes take, for the processor to add up: so the
// figures cover every gateway, and outlast it. It is safe for concurrent use.
type Stopwatch struct {
	mutex  sync.Mutex
	timing fleet.Timing
}

// Record counts the latency of some fixes.
func (s *Stopwatch) Record(latency time.Duration, count uint64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.timing.Record(latency, count)
}

// Report sends what is new each second, until ctx ends.
func (s *Stopwatch) Report(ctx context.Context, processor fleet.FixesCaller) {
	for range pace.Ticks(ctx, time.Second) {
		s.mutex.Lock()
		timing := s.timing
		s.timing = fleet.Timing{}
		s.mutex.Unlock()
		if timing.Buckets != nil {
			_ = processor.Timing(ctx, &timing) // only figures are lost
		}
	}
}
