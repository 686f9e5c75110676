package node

import (
	"cmp"
	"io"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Config says what a node runs, and where.
type Config struct {
	Bind      func() txn.Binding // returns fresh handlers on an empty state
	Dir       string
	Address   string // at which others reach this node
	Peer      string // its address; empty for a node alone
	Sync      bool
	Force     uint64
	Bootstrap bool // an empty folder founds a cluster even if its peer does not answer
	Upstreams []Upstream
	Founding  engine.Founding
	Groups    []engine.GroupChange
	RetainIn  []string // folders over which to spread retained segments
	Limits    Limits
	Log       *slog.Logger

	Security    *secure.Server // nil for none
	Downstreams []string       // the pairs whose nodes may subscribe

	OtherSite []string // its nodes' addresses
	Standby   bool     // an empty folder follows the other site, however long it must wait

	// What the process's last Node has left for this one; see Node.Reopen.
	distrust error // why the folder's data must be replaced by the peer's, if it must
	salvage  bool  // the journal is to be cut at its damage
}

// Upstream is a channel of another app, whose messages this one handles.
type Upstream struct {
	Channel   string
	Addresses []string // of one of its shards
	Group     string
	Filter    string
}

// Limits are a node's timeouts and the bounds on its queues. Zero means the default.
type Limits struct {
	Timeout      time.Duration // of silence, after which the peer is given up
	SyncInterval time.Duration // between fsyncs that nothing waits for

	RecordBytes   int    // a batch ends when its record passes this
	WindowRecords uint64 // made but not yet stable; past this, intake waits
	BacklogBytes  int    // for each of the disk, the peer and a snapshot; past this, intake waits
	TailBytes     int    // of stable records, kept so that a peer can rejoin without a snapshot
	ScanBytes     int    // of a snapshot, made in one step
	SnapshotBytes int64  // of records, at the least, between snapshots
	SegmentBytes  int64
	PieceBytes    int64 // of a retained segment, asked for at once

	History journal.Retention // of what a snapshot has replaced; a negative limit keeps none

	OutboxMemoryBytes int64 // for each channel; past this it spills, and clients wait
	OutboxBytes       int64 // for each channel; past this all intake waits
	OutboxChunkBytes  int

	SiteTimeout     time.Duration // of silence, after which a link between sites is given up
	SiteBundleBytes int           // of records or of a snapshot, compressed together
	SiteHoldBytes   int64         // of journal, kept for a standby that is behind
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Timeout:           cmp.Or(l.Timeout, 500*time.Millisecond),
		SyncInterval:      cmp.Or(l.SyncInterval, 100*time.Millisecond),
		RecordBytes:       cmp.Or(l.RecordBytes, 256<<10),
		WindowRecords:     cmp.Or(l.WindowRecords, 256),
		BacklogBytes:      cmp.Or(l.BacklogBytes, 32<<20),
		TailBytes:         cmp.Or(l.TailBytes, 2<<20),
		ScanBytes:         cmp.Or(l.ScanBytes, 64<<10),
		SnapshotBytes:     cmp.Or(l.SnapshotBytes, 256<<20),
		SegmentBytes:      l.SegmentBytes,
		PieceBytes:        cmp.Or(l.PieceBytes, 256<<10),
		History:           journal.Retention{Age: cmp.Or(l.History.Age, DefaultHistory.Age), Bytes: cmp.Or(l.History.Bytes, DefaultHistory.Bytes)},
		OutboxMemoryBytes: cmp.Or(l.OutboxMemoryBytes, 16<<20),
		OutboxBytes:       cmp.Or(l.OutboxBytes, 1<<30),
		OutboxChunkBytes:  cmp.Or(l.OutboxChunkBytes, 64<<10),
		SiteTimeout:       cmp.Or(l.SiteTimeout, 5*time.Second),
		SiteBundleBytes:   cmp.Or(l.SiteBundleBytes, 256<<10),
		SiteHoldBytes:     cmp.Or(l.SiteHoldBytes, journal.DefaultHoldBytes),
	}
}

// World is all that a node can touch. A host gives it the real one, and the
// simulator another.
type World struct {
	FS        vfs.FS
	Reader    vfs.FS // the same files, for reading those that FS may delete meanwhile
	Network   Network
	Clock     Clock
	Witness   register.Register // nil for a node alone
	NewWorker func(name string) Worker
	NewID     func() string
}

// Clock tells the time.
type Clock interface {
	// Elapsed never goes back. It is all that timeouts use.
	Elapsed() time.Duration
	// Wall is what handlers see.
	Wall() time.Time
}

// Network makes connections without blocking.
type Network interface {
	// Accept returns a new connection and who has proved to be on it, or nil.
	Accept() (Conn, secure.Identity)
	// Dial returns at once. If it fails, so does the connection's Read.
	Dial(address string) Conn
}

// Conn is a connection that never blocks: Read and Write move what they can,
// which may be nothing. When they could move more, the node gets a Step.
// What one Write does not move must be at the start of the next.
type Conn interface {
	io.ReadWriteCloser
	Remote() string
}

// Worker runs blocking work, one job at a time, beside the node.
type Worker interface {
	// Start runs work. Later, between Steps, done gets its result.
	Start(work func() error, done func(error))
	// Try runs work that is almost always quick on the caller's goroutine, unless
	// it has lately been slow. Waking a worker can cost more than the work.
	Try(work func() error) (ran bool, err error)
}

// lane is a Worker that knows whether it is busy.
type lane struct {
	worker Worker
	busy   bool
	done   func(error)
	finish func(error) // made once, so that starting a job allocates nothing
}

func newLane(worker Worker) *lane {
	l := &lane{worker: worker}
	l.finish = func(err error) {
		l.busy = false
		l.done(err)
	}
	return l
}

func (l *lane) start(work func() error, done func(error)) {
	l.busy, l.done = true, done
	l.worker.Start(work, l.finish)
}

// DefaultHistory is what a node keeps unless it is told otherwise.
var DefaultHistory = journal.Retention{Age: 72 * time.Hour, Bytes: 1 << 30}
