package site

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// ErrChanging is the error for an order that comes during another change of role.
var ErrChanging = errors.New("a change of role is already under way")

var errNoStandby = errors.New("no standby site is following")

// order is an operator's order that a site change its role.
type order struct {
	promotes bool
	term     uint64
	deadline time.Duration
	done     func(error)
}

// Changing reports whether an order is under way. Until it ends, the node must neither make records nor take any.
func (s *Site) Changing() bool { return s.order != nil }

// Switch makes a primary site step down once the standby has all its records.
// It calls done when it has, or has found that it cannot. The standby then takes over. s may be nil.
func (s *Site) Switch(done func(error)) {
	if s == nil {
		done(errNoStandby)
		return
	}
	siteWait := s.timeouts().siteWait()
	switch l := s.shipper.link; {
	case l == nil || l.Silence() > s.timeouts().doubt():
		done(errNoStandby)
	case !l.ready:
		done(errors.New("the standby site is not ready: it is starting, is being sent a snapshot, or cannot reach its witness"))
	case s.shipper.lag().Micros > siteWait.Microseconds():
		done(fmt.Errorf("the standby site is over %v behind, and clients would wait while it caught up", siteWait))
	default:
		s.beginOrder(false, done)
	}
}

// Promote makes a standby site the primary, with the records that it has. s may be nil.
func (s *Site) Promote(done func(admin.Promotion, error)) {
	if s == nil || !s.replica.Sites.Relaying() {
		done(admin.Promotion{}, errors.New("this node does not lead a standby site"))
		return
	}
	r := &s.relay
	got := admin.Promotion{Record: s.log.Last().Seq, RecordTime: s.log.LastTime(), TheirRecord: r.heartbeat.stable}
	if got.TheirRecord > 0 {
		got.SilenceSeconds = int64(s.env.Since(r.heartbeatAt) / time.Second)
	}
	switch {
	case got.Record == 0:
		done(got, errors.New("this site has no data yet"))
	case r.link != nil && r.link.Silence() <= s.timeouts().doubt():
		done(got, errors.New(`the primary site is running and can be heard; "tandem site switch" changes places and loses nothing`))
	case r.transfer != nil && r.transfer.complete:
		done(got, errors.New("this site is installing a later snapshot; try again in a moment"))
	default:
		s.beginOrder(true, func(err error) {
			if err == nil {
				s.env.Log.Warn("promoted by force: whatever the other site acked after this record is lost", "record", got.Record, "made", got.RecordTime, "their_record", got.TheirRecord)
			}
			done(got, err)
		})
	}
}

func (s *Site) beginOrder(promotes bool, done func(error)) {
	switch trouble := s.replica.Calls.WitnessTrouble(); {
	case s.order != nil:
		done(ErrChanging)
	case trouble != nil:
		done(fmt.Errorf("cannot use the witness: %w", trouble))
	default:
		s.order = &order{promotes, replica.Term(s.replica.Epoch()), s.env.Now() + s.timeouts().silence(), done}
	}
}

func (s *Site) advanceOrder() {
	o := s.order
	if o == nil {
		return
	}
	term := replica.Term(s.replica.Epoch())
	to := s.shipper.link
	switch late := s.env.Now() > o.deadline; {
	case term == o.term+1 && s.replica.Register().Site.Standby != o.promotes && s.leading:
		s.endOrder(nil)
	case !s.leading, term != o.term:
		s.endOrder(errors.New(`this node's role changed meanwhile; see "tandem site status"`))
	case late && s.replica.Sites.Turning():
		s.endOrder(errors.New("the witness has not answered; the change will be made if it does"))
	case late:
		s.endOrder(errors.New("the witness or the other site did not answer in time, and nothing has changed"))
	case o.promotes, to != nil && to.ready && s.shipper.standby.stable == s.log.Last().Seq:
		s.replica.Sites.Turn()
	}
}

func (s *Site) endOrder(err error) {
	if o := s.order; o != nil {
		s.order = nil
		s.env.WakeNow()
		o.done(err)
	}
}
