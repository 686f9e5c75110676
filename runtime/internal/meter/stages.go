package meter

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Stages times a primary's batches, not its messages, so it can always be on.
// The times are by the world's clock.
type Stages struct {
	receive, process, replicate, release stage

	sealedAt ring.Queue[sealing] // of the records that are not yet stable
}

type sealing struct {
	record uint64
	at     time.Duration
}

type stage struct {
	micros  *hdrhistogram.Histogram // for exact percentiles
	buckets admin.Histogram         // for those of an interval, or of many nodes
}

const longestStage = time.Minute

func (s *stage) record(took time.Duration) {
	s.buckets.Observe(took)
	if s.micros == nil {
		s.micros = hdrhistogram.New(1, longestStage.Microseconds(), 2)
	}
	_ = s.micros.RecordValue(min(max(took, 0), longestStage).Microseconds()) // it is in range
}

func (s *stage) latency() admin.Latency {
	if s.micros == nil {
		return admin.Latency{}
	}
	return admin.Latency{Count: s.micros.TotalCount(), P50: s.micros.ValueAtQuantile(50), P99: s.micros.ValueAtQuantile(99), Max: s.micros.Max()}
}

// Sealed times a batch, from the step that took it to its record.
func (s *Stages) Sealed(record uint64, wokeAt, begunAt, now time.Duration) {
	s.receive.record(begunAt - wokeAt)
	s.process.record(now - begunAt)
	s.sealedAt.Push(sealing{record, now})
}

// Awaited reports whether the last stable record passes any record that has been timed.
func (s *Stages) Awaited(stable uint64) bool {
	return s.sealedAt.Len() > 0 && s.sealedAt.Front().record <= stable
}

// Released times the records up to stable, which the node found stable at stableAt and has now released.
func (s *Stages) Released(stable uint64, stableAt, now time.Duration) {
	for s.Awaited(stable) {
		s.replicate.record(stableAt - s.sealedAt.Pop().at)
		s.release.record(now - stableAt)
	}
}

// ForgetUnstable drops the records that are not yet stable, for a node that has stopped serving.
func (s *Stages) ForgetUnstable() { s.sealedAt = ring.Queue[sealing]{} }

// Times returns each stage's histogram.
func (s *Stages) Times() admin.Times {
	return admin.Times{Receive: s.receive.buckets, Process: s.process.buckets, Replicate: s.replicate.buckets, Release: s.release.buckets}
}

// Percentiles returns each stage's latencies.
func (s *Stages) Percentiles() admin.Stages {
	return admin.Stages{Receive: s.receive.latency(), Process: s.process.latency(), Replicate: s.replicate.latency(), Release: s.release.latency()}
}
