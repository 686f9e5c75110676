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
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// relay takes the primary site's records at the standby's leader, which replicates them as it would its own.
type relay struct {
	site       *Site
	link       *primaryLink // nil while it has none
	transfer   *transfer    // nil unless a snapshot is on its way
	distrusted bool         // the state's hash has differed from the primary site's

	heartbeat   heartbeat // the last that was heard
	heartbeatAt time.Duration
}

// primaryLink is a standby's link to the primary site.
type primaryLink struct {
	*link.Link
	epoch      uint64 // of the primary site's register
	sameSchema bool   // so that digests can be compared
	planned    bool
	unpacked   []byte // the last bundle
	records    []byte // what is left of it
	acked      ack
}

// Relay applies what the primary site has sent, for a bounded time. A leader calls it while it does not serve.
func (s *Site) Relay() {
	r := &s.relay
	l := r.link
	for l != nil && l == r.link && s.env.Err() == nil && s.mayRelay() {
		if !s.log.HasRoom() || r.transfer.isBusy() {
			l.ExcuseSilence()
			return
		}
		if s.env.Overdue() {
			s.env.WakeNow()
			return
		}
		more, err := r.next(l)
		if err != nil {
			s.report(fmt.Errorf("lost the primary site: %w", err))
			r.hangUp()
		}
		if !more {
			return
		}
	}
}

// next takes one record, or else one frame. It reports false if none has come.
func (r *relay) next(l *primaryLink) (more bool, err error) {
	if len(l.records) > 0 {
		b, err := block.Parse(l.records, journal.MaxBlockBytes)
		if err != nil {
			return false, err
		}
		l.records = l.records[len(b):]
		return true, r.takeRecord(b)
	}
	b, err := l.Next()
	if b != nil {
		return true, r.take(l, b)
	}
	if err == nil && l.Silence() > r.site.timeouts().silence() {
		err = errors.New("it is silent")
	}
	return false, err
}

func (r *relay) take(l *primaryLink, b block.Block) (err error) {
	t := r.transfer
	switch kind := b.Kind(); {
	case kind == kindHeartbeat:
		return r.takeHeartbeat(l, b)
	case kind == kindPlan && !l.planned:
		return r.takePlan(l, b)
	case kind == kindBundle && l.planned && t == nil:
		l.unpacked, err = ship.Unpack(env.Reuse(l.unpacked), b.Body())
		l.records = l.unpacked
		return err
	case kind == kindBundle && l.planned:
		t.bundle = append(env.Reuse(t.bundle), b.Body()...)
		t.unstaged = true
		return nil
	case kind == kindEnd && l.planned && t != nil:
		t.complete = true
		r.hangUp()
		return nil
	}
	return frame.Unexpected(b)
}

func (r *relay) takePlan(l *primaryLink, b block.Block) error {
	s := r.site
	l.planned = true
	p, err := parsePlan(b)
	switch {
	case err != nil:
		return err
	case !p.Snapshot && p.Base != s.log.Last(), p.Resumed && (r.transfer == nil || r.transfer.plan.Base != p.Base):
		return errors.New("its answer is out of date")
	case replica.Term(p.Base.Epoch) > replica.Term(s.replica.Epoch()):
		return errors.New("it has begun another term")
	case !p.Resumed:
		r.discardTransfer()
		if p.Snapshot {
			r.transfer = &transfer{plan: ship.Plan(p)}
		}
	}
	s.reportAt = 0
	s.env.Log.Info("following the primary site", "at", l.Remote(), "record", s.log.Last().Seq, "by_snapshot", p.Snapshot, "resumed", p.Resumed)
	return nil
}

func (r *relay) takeRecord(b block.Block) error {
	s := r.site
	record, err := journal.ParseRecord(b)
	if err != nil {
		return err
	}
	last := s.log.Last()
	if record.Seq != last.Seq+1 || record.Epoch < last.Epoch || replica.Term(record.Epoch) > s.term {
		return fmt.Errorf("record %v cannot come after %v in term %d", record.Position, last, s.term)
	}
	if err := s.log.Apply(record, b); err != nil {
		s.env.Fail(&env.Fatal{Err: fmt.Errorf("cannot apply record %v of the primary site: %w; if both run the same model, empty this site's folders and register", record.Position, err)})
	}
	return nil
}

func (r *relay) takeHeartbeat(l *primaryLink, b block.Block) error {
	s := r.site
	h, err := parseHeartbeat(b)
	if err != nil {
		return err
	}
	r.heartbeat = h
	r.heartbeatAt = s.env.Now()
	mine := s.log.Digest()
	sameRecord := h.digest.Seq > 0 && mine.Seq == h.digest.Seq // a primary that has yet to hash its state sends zeros
	if l.sameSchema && l.planned && r.transfer == nil && sameRecord && mine.Hash != h.digest.Hash {
		s.log.CountMismatch()
		s.env.Log.Error("this site's state differs from the primary site's, and will be replaced", "record", mine.Seq)
		r.distrusted = true
		r.hangUp()
	}
	return nil
}

// lag returns what the primary site last said, aged by any long silence since.
func (r *relay) lag() admin.Lag {
	lag := r.heartbeat.lag
	if silence := r.site.env.Since(r.heartbeatAt); silence > r.site.timeouts().doubt() {
		lag.Micros += silence.Microseconds()
	}
	return lag
}

// write acks what is stable at this site: at once on catching up, and otherwise as a heartbeat.
func (r *relay) write() {
	s := r.site
	l := r.link
	if l == nil {
		return
	}
	var latest ack
	if stable := s.replica.Stable(); l.planned && r.transfer == nil && stable >= s.ledFrom {
		latest = ack{stable, s.replica.Calls.WitnessTrouble() == nil, s.log.LastTime()}
	}
	caughtUp := latest.stable > l.acked.stable && latest.stable == s.log.Last().Seq
	if l.Backlog() == 0 && (caughtUp || l.SinceWrite() >= s.timeouts().heartbeat()) {
		l.acked = latest
		l.Out = latest.appendTo(l.Out)
	}
	l.Flush()
}

func (r *relay) hangUp() {
	if r.link != nil {
		r.link.Close()
		r.link = nil
	}
}
