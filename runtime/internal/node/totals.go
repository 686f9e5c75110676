package node

import (
	"errors"
	"maps"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
)

// Totals are counts that last as long as the process, and so outlive an engine and a Node.
type Totals struct {
	engine engine.Counters
	own    map[exposition.Series]float64 // the app's counters
	times  admin.Times

	records, recordBytes, mismatches, promotions, reloads uint64
}

// absorb moves an engine's counts to the totals.
func (t *Totals) absorb(e *engine.Engine) {
	t.add(Totals{engine: e.Counters})
	e.Counters = engine.Counters{}
	for _, counter := range e.OwnCounters() {
		t.addOwn(counter.Series, float64(counter.Take()))
	}
}

func (t *Totals) addOwn(series exposition.Series, count float64) {
	if t.own == nil {
		t.own = map[exposition.Series]float64{}
	}
	t.own[series] += count
}

func (t *Totals) add(more Totals) {
	t.engine.Processed += more.engine.Processed
	t.engine.Duplicates += more.engine.Duplicates
	t.engine.DeadLetters += more.engine.DeadLetters
	t.engine.Timers += more.engine.Timers
	t.engine.Gaps += more.engine.Gaps
	t.times.Receive.Add(more.times.Receive)
	t.times.Process.Add(more.times.Process)
	t.times.Replicate.Add(more.times.Replicate)
	t.times.Release.Add(more.times.Release)
	t.times.Fsync.Add(more.times.Fsync)
	t.records += more.records
	t.recordBytes += more.recordBytes
	t.mismatches += more.mismatches
	t.promotions += more.promotions
	t.reloads += more.reloads
	for series, count := range more.own {
		t.addOwn(series, count)
	}
}

// sum returns the totals, with what the node's other parts have counted for themselves.
func (n *Node) sum() Totals {
	n.totals.absorb(n.engine)
	sum, s := n.totals, &n.stages
	sum.add(Totals{
		records: n.disk.records, recordBytes: n.disk.recordBytes, mismatches: n.snapshots.mismatches,
		times: admin.Times{Receive: s.receive.buckets, Process: s.process.buckets, Replicate: s.replicate.buckets, Release: s.release.buckets, Fsync: n.disk.syncTimes},
	})
	return sum
}

// Inherit makes the node count on from an earlier one's totals, and pass its
// own to bequeath when it closes. Only the first call does anything.
func (n *Node) Inherit(earlier Totals, bequeath func(Totals)) {
	if n.bequeath == nil {
		n.totals.add(earlier)
		n.bequeath = bequeath
	}
}

func (n *Node) closeTotals() {
	if n.bequeath != nil {
		if !errors.Is(n.err, ErrReseeded) {
			n.totals.reloads++ // if there is an heir, it will be one
		}
		n.bequeath(n.sum())
	}
}

// OwnMetrics returns the app's counters, and its gauges unless the state may be partial or stale.
func (n *Node) OwnMetrics() (counters, gauges map[exposition.Series]float64) {
	gauges = map[exposition.Series]float64{}
	if role := n.Role(); role == admin.Primary || role == admin.Backup || role == admin.Standby {
		n.engine.ReadGauges(n.world.Clock.Wall().UTC(), gauges)
	}
	n.totals.absorb(n.engine)
	return maps.Clone(n.totals.own), gauges
}
