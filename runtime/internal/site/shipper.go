package site

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// shipper sends a primary's stable records to the standby site. It reads them from the
// journal, a bundle at a time and only as the link drains, so nothing queues for it.
type shipper struct {
	site    *Site
	link    *standbyLink // nil while no standby follows
	standby progress
	sound   uint64 // the journal is damaged somewhere before this record

	hold, placedHold         journal.Position // from where the journal is to be kept, and is
	sentBytes, unpackedBytes uint64
}

// progress is how far the standby site has got, as far as a primary knows.
type progress struct {
	stable uint64
	madeAt time.Time // its last record
	lag    meter.Lag
}

// standbyLink is a primary's link to the standby site.
type standbyLink struct {
	*link.Link
	epoch   uint64 // of the standby's register
	request ship.Request
	ready   bool // as its last ack says

	planned     bool
	plan        ship.Plan
	sent        uint64 // the last record
	ended       bool   // the snapshot has been sent
	readAt      time.Duration
	heartbeatAt time.Duration

	// The worker's.
	source *ship.Source
	bundle []byte
}

func (sh *shipper) lag() admin.Lag {
	s := sh.site
	behind := sh.standby.lag.At(s.env.Clock.Elapsed())
	if sh.standby.stable < s.ledFrom && !sh.standby.madeAt.IsZero() { // this node did not time those records
		behind.Micros = max(behind.Micros, s.env.Clock.Wall().Sub(sh.standby.madeAt).Microseconds())
	}
	return behind
}

func (sh *shipper) advance() {
	s := sh.site
	if sh.link != nil {
		sh.serve(sh.link)
	}
	if s.serving {
		sh.standby.lag.Track(max(s.replica.Stable(), s.ledFrom), sh.standby.stable, s.env.Began())
	}
}

func (sh *shipper) serve(l *standbyLink) {
	s := sh.site
	if err := sh.readAcks(l); err != nil {
		sh.lose(err)
		return
	}
	sh.shipMore(l)
	// A node that may have been replaced falls silent, so that the standby looks elsewhere.
	if s.replica.Confident() && s.env.Since(l.heartbeatAt) >= s.timeouts().heartbeat() && l.Backlog() < 4*s.env.Limits.SiteBundleBytes {
		l.heartbeatAt = s.env.Now()
		l.Out = heartbeat{s.replica.Stable(), sh.lag(), s.log.Digest()}.appendTo(l.Out)
	}
	l.Flush()
}

func (sh *shipper) readAcks(l *standbyLink) error {
	for {
		b, err := l.Next()
		switch {
		case err != nil:
			return err
		case b == nil && l.Silence() > sh.site.timeouts().silence():
			return errors.New("it is silent")
		case b == nil:
			return nil
		case b.Kind() != kindAck:
			return frame.Unexpected(b)
		}
		a, err := parseAck(b)
		switch {
		case err != nil:
			return err
		case !l.planned || l.plan.Snapshot || a.stable == 0:
			continue
		case a.stable > l.sent:
			return fmt.Errorf("its ack of record %d is impossible", a.stable)
		}
		l.ready = a.ready
		sh.standby.stable = a.stable
		sh.standby.madeAt = a.madeAt
		sh.hold.Seq = a.stable
	}
}

// shipMore gives the worker its next job for the link, if there is one.
func (sh *shipper) shipMore(l *standbyLink) {
	s := sh.site
	log := s.log.Progress()
	readable := min(s.replica.Stable(), log.Written)
	switch {
	case s.worker.Busy(), l.ended, l.Backlog() >= s.env.Limits.SiteBundleBytes:
	case l.planned && !l.plan.Snapshot && l.sent >= readable:
	case s.env.Now() < l.readAt && (s.order == nil || !l.planned):
		s.env.WakeBy(l.readAt)
	case l.planned:
		sh.readBundle(l, readable)
	case log.Written >= min(l.request.Last.Seq, log.Held):
		sh.makePlan(l)
	}
}

func (sh *shipper) makePlan(l *standbyLink) {
	s := sh.site
	bounds := ship.Bounds{Fork: s.replica.Sites.Fork(l.request.Last), Sound: sh.sound}
	s.worker.Start(func() (err error) {
		l.source, err = ship.Open(s.config.Reader, s.config.Journal.Dir, l.request, bounds)
		return err
	}, func(err error) {
		if sh.goesOn(l, err) {
			sh.sendPlan(l)
		}
	})
}

func (sh *shipper) sendPlan(l *standbyLink) {
	s := sh.site
	l.planned = true
	l.plan = l.source.Plan
	l.sent = l.source.Sent
	l.Out = plan(l.plan).appendTo(l.Out)
	sh.standby.stable = l.request.Last.Seq
	sh.hold = l.plan.Base
	s.holdAt = 0
	s.reportAt = 0
	s.env.Log.Info("the standby site is following", "from", l.Remote(), "its_record", l.request.Last.Seq, "by_snapshot", l.plan.Snapshot, "resumed", l.plan.Resumed)
	if l.plan.Parted {
		sh.standby.stable = l.plan.Shared.Seq
		s.env.Log.Warn("the other site has records that this one never had, and will set them aside", "after", l.plan.Shared.Seq, "its_record", l.request.Last.Seq)
	}
}

func (sh *shipper) readBundle(l *standbyLink, through uint64) {
	s := sh.site
	limit := s.env.Limits.SiteBundleBytes
	startedAt := s.env.Now()
	var unpacked int
	s.worker.Start(func() (err error) {
		l.bundle, unpacked, err = l.source.Next(block.Begin(env.Reuse(l.bundle), kindBundle), through, limit)
		if err == nil {
			block.Seal(l.bundle)
		}
		return err
	}, func(err error) {
		if !sh.goesOn(l, err) {
			return
		}
		l.Out = append(l.Out, l.bundle...)
		l.sent = l.source.Sent
		l.ended = l.source.Ended
		sh.sentBytes += uint64(len(l.bundle))
		sh.unpackedBytes += uint64(unpacked)
		if l.ended {
			l.Out = block.Append(l.Out, kindEnd, nil)
		} else if unpacked < limit {
			l.readAt = startedAt + s.timeouts().gather()
		}
	})
}

// goesOn deals with the end of one of a link's jobs, and reports whether its result is to be sent.
func (sh *shipper) goesOn(l *standbyLink, err error) bool {
	s := sh.site
	_, damaged := errors.AsType[*journal.Damage](err)
	switch {
	case l != sh.link:
		return false
	case errors.Is(err, ship.ErrNeedsSnapshot):
		s.log.WantSnapshot()
		l.readAt = s.env.Now() + s.timeouts().heartbeat()
	case damaged:
		s.env.Log.Error("the journal cannot be read for the standby site, which will be sent a new snapshot", "error", err)
		sh.sound = s.log.Last().Seq + 1
		sh.hangUp()
	case err != nil:
		sh.lose(err)
	}
	return err == nil
}

func (sh *shipper) lose(err error) {
	if !sh.link.ended {
		sh.site.report(fmt.Errorf("lost the standby site: %w", err))
	}
	sh.hangUp()
}

func (sh *shipper) hangUp() {
	l := sh.link
	if l == nil {
		return
	}
	l.Close()
	sh.link = nil
	sh.site.cleanups = append(sh.site.cleanups, func() {
		if l.source != nil {
			l.source.Close()
		}
	})
}
