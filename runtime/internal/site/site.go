// Package site replicates records from a primary site to a standby site.
//
// The two sites' nodes dial each other to trade their states, which is how a site learns
// that it has been replaced or may take over (dialer.go). The primary ships its stable records,
// read from its journal (shipper.go). The standby's leader relays them to its own pair (relay.go),
// after a state transfer if it is too far behind (transfer.go). docs/sites.md has the design.
//
// A node with no other site has no Site.
package site

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Log is the node's own records, and the state that they give.
type Log interface {
	Last() journal.Position
	LastTime() time.Time
	ModelName() string
	Schema() string
	// CanRead returns an error unless the app can read data that was written under a schema.
	CanRead(schema string) error
	Progress() replica.Progress
	// Digest returns the hash of the state at the last snapshot.
	Digest() replica.Digest
	// WantSnapshot asks for a snapshot, unless one is under way.
	WantSnapshot()

	// HasRoom reports whether another record may be applied.
	HasRoom() bool
	// Apply applies a record, appends it, and sends it to the backup.
	Apply(record journal.Record, encoded block.Block) error
	// CountMismatch counts a state that has differed from the primary site's.
	CountMismatch()

	// Still reports whether the journal's files will stay as they are, until a record is applied.
	Still() bool
	// DropBackup hangs up on the backup, if there is one.
	DropBackup()
}

// Asides keeps records that are given up.
type Asides interface {
	// Write sets a tail aside and returns its folder. It blocks.
	Write(tail replica.Tail, cluster string) (dir string, err error)
	// Note adds such a folder to those that Kept returns.
	Note(dir string)
	Kept() []string
}

// Config says where the other site and this node's journal are.
type Config struct {
	Addresses []string // of the other site's nodes
	Network   link.Network
	Journal   journal.Options
	Reader    vfs.FS // the journal's files, for reading those that may be deleted meanwhile
	Asides    Asides
}

// Site is a node's part in replication between two sites.
type Site struct {
	env     *env.Env
	config  Config
	replica *replica.Replica
	log     Log

	worker   *env.Worker // reads and compresses, or stages a snapshot
	cleanups []func()    // close what the worker's earlier jobs opened
	holdAt   time.Duration

	dialer  dialer
	shipper shipper
	relay   relay
	order   *order

	leading bool
	serving bool
	ledFrom uint64 // the last record before the node took its present role
	term    uint64 // as last acted on

	trouble  string
	reportAt time.Duration
}

// timeouts are parts of Limits.SiteTimeout.
type timeouts time.Duration

func (t timeouts) silence() time.Duration   { return time.Duration(t) }       // after which a link is given up
func (t timeouts) gather() time.Duration    { return time.Duration(t) / 100 } // of records, so that they compress
func (t timeouts) heartbeat() time.Duration { return time.Duration(t) / 50 }
func (t timeouts) redial() time.Duration    { return time.Duration(t) / 20 }
func (t timeouts) doubt() time.Duration     { return time.Duration(t) / 5 }     // of silence, after which a link is in doubt
func (t timeouts) siteWait() time.Duration  { return time.Duration(t) * 2 / 5 } // for the other site, on starting or switching

func (s *Site) timeouts() timeouts { return timeouts(s.env.Limits.SiteTimeout) }

// New returns the Site of a node that does not lead.
func New(e *env.Env, r *replica.Replica, log Log, config Config) *Site {
	s := &Site{env: e, config: config, replica: r, log: log, worker: e.NewWorker("site"), term: replica.Term(r.Folder().Epoch)}
	s.dialer = dialer{site: s, calls: make([]call, len(config.Addresses))}
	s.shipper = shipper{site: s}
	s.relay = relay{site: s}
	return s
}

// SetLeading says that the node has begun or stopped leading its pair.
func (s *Site) SetLeading(leading bool) {
	s.leading = leading
	if leading {
		s.ledFrom = s.log.Last().Seq
		s.relay.heartbeat = heartbeat{}
		s.relay.heartbeatAt = s.env.Now()
		s.dialer.hangUp(0)
	}
}

// SetServing says that the node has begun or stopped making records.
func (s *Site) SetServing(serving bool) {
	s.serving = serving
	if serving {
		s.ledFrom = s.log.Last().Seq
		s.shipper.standby = progress{stable: s.ledFrom}
		return
	}
	s.relay.heartbeatAt = s.env.Now()
	s.shipper.hold = journal.Position{}
	s.shipper.placedHold = journal.Position{}
}

// Advance does all that can be done now, but for relaying.
func (s *Site) Advance() {
	s.advanceOrder()
	s.obeyRole()
	s.cleanUp()
	s.moveHold()
	s.relay.advanceTransfer()
	s.relay.write()
	s.shipper.advance()
	s.dialer.advance()
}

// obeyRole ends whatever the node's role no longer allows.
func (s *Site) obeyRole() {
	if !s.replica.Sites.Serving() {
		s.shipper.hangUp()
	}
	if !s.mayRelay() {
		s.relay.hangUp()
		s.relay.discardTransfer()
	}
	if term := replica.Term(s.replica.Folder().Epoch); term != s.term {
		s.term = term
		s.trouble = ""
		s.relay.heartbeat = heartbeat{}
		s.dialer.hangUp(0) // the other site should hear of it at once
	}
}

func (s *Site) mayRelay() bool { return s.replica.Sites.Relaying() && s.order == nil }

func (s *Site) cleanUp() {
	if s.worker.Busy() || len(s.cleanups) == 0 {
		return
	}
	cleanup := s.cleanups[0]
	s.cleanups = s.cleanups[1:]
	s.worker.Start(func() error {
		cleanup()
		return nil
	}, func(error) {})
}

// moveHold keeps a primary's journal from the standby's position on, and frees that of any other node with a role.
func (s *Site) moveHold() {
	const name = "standby-site"
	if s.worker.Busy() || s.env.Now() < s.holdAt {
		return
	}
	s.holdAt = s.env.Now() + s.timeouts().silence()
	options := s.config.Journal
	hold := journal.Hold{Name: name, After: s.shipper.hold, Bytes: s.env.Limits.SiteHoldBytes}
	places := s.serving && hold.After != s.shipper.placedHold
	releases := !s.serving && (s.leading || s.replica.InSync())
	s.worker.Start(func() error {
		switch {
		case places:
			return hold.Place(options.FS, options.Dir)
		case releases:
			return journal.ReleaseHold(options.FS, options.Dir, name)
		}
		return nil
	}, func(err error) {
		if err != nil {
			s.report(err)
		} else if places {
			s.shipper.placedHold = hold.After
		}
	})
}

// Installing reports whether the other site's snapshot is on its way to replace this node's journal.
func (s *Site) Installing() bool { return s.relay.transfer != nil }

// Idle reports whether the site's worker has nothing to do.
func (s *Site) Idle() bool { return !s.worker.Busy() && len(s.cleanups) == 0 }

// Shipped reports whether the standby site has a record of this primary's, or there is no such site.
func (s *Site) Shipped(record uint64) bool {
	return len(s.config.Addresses) == 0 || s.shipper.standby.stable >= record
}

// report keeps why the sites are not linked, and logs it now and then.
func (s *Site) report(err error) {
	s.trouble = err.Error()
	if s.env.Now() >= s.reportAt && !s.env.Stopping {
		s.reportAt = s.env.Now() + env.ReportInterval
		s.env.Log.Warn("trouble between the sites", "error", err)
	}
}

// Status describes the site, and its link to the other.
func (s *Site) Status() *admin.Site {
	folder := s.replica.Folder()
	to := s.shipper.link
	from := s.relay.link
	status := &admin.Site{
		Standby: folder.Site.Standby, Term: replica.Term(folder.Epoch),
		Linked:    to != nil && to.planned || from != nil && from.planned,
		Copying:   s.relay.transfer != nil || to != nil && to.plan.Snapshot,
		SentBytes: s.shipper.sentBytes, UnpackedBytes: s.shipper.unpackedBytes, SetAside: s.config.Asides.Kept(),
	}
	if s.log.Last().Seq > 0 {
		status.RecordTime = s.log.LastTime()
	}
	if !status.Linked {
		status.Trouble = s.trouble
	}
	if s.serving {
		status.Lag = s.shipper.lag()
	} else if s.leading {
		status.Lag = s.relay.lag()
	}
	return status
}

// HangUp closes the links to the other site, for good.
func (s *Site) HangUp() {
	s.shipper.hangUp()
	s.relay.hangUp()
	s.dialer.hangUp(env.Never)
	s.endOrder(errors.New("the node has ended"))
}

// Close closes the files that the worker has opened. The worker must have finished.
func (s *Site) Close() {
	if s.relay.transfer != nil {
		s.relay.transfer.close()
	}
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}
