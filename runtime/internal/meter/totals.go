package meter

import (
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

// Totals are counts that last as long as the process, and so outlive an engine's state and a node.
type Totals struct {
	Engine  engine.Counters
	App     App
	Times   admin.Times
	Storage admin.StorageCounts

	Records, RecordBytes, Mismatches, Promotions, Reloads uint64
}

// Absorb moves an engine's counts to the totals.
func (t *Totals) Absorb(e *engine.Engine) {
	t.Add(Totals{Engine: e.Counters})
	e.Counters = engine.Counters{}
	t.App.absorb(e)
}

// Add adds other totals to these.
func (t *Totals) Add(more Totals) {
	t.Engine.Processed += more.Engine.Processed
	t.Engine.Duplicates += more.Engine.Duplicates
	t.Engine.DeadLetters += more.Engine.DeadLetters
	t.Engine.Timers += more.Engine.Timers
	t.Engine.Gaps += more.Engine.Gaps
	t.Times.Receive.Add(more.Times.Receive)
	t.Times.Process.Add(more.Times.Process)
	t.Times.Replicate.Add(more.Times.Replicate)
	t.Times.Release.Add(more.Times.Release)
	t.Times.Fsync.Add(more.Times.Fsync)
	t.Storage.Scrubs += more.Storage.Scrubs
	t.Storage.ScrubbedBytes += more.Storage.ScrubbedBytes
	t.Storage.Found += more.Storage.Found
	t.Storage.Repaired += more.Storage.Repaired
	t.Records += more.Records
	t.RecordBytes += more.RecordBytes
	t.Mismatches += more.Mismatches
	t.Promotions += more.Promotions
	t.Reloads += more.Reloads
	t.App.Add(more.App)
}
