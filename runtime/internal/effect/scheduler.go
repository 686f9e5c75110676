// Package effect makes the attempts of an app's effects, off the engine.
//
// A primary claims each attempt in a record, and launches it once that is stable. So the handler that
// started the effect is stable too, the node has just proved that it leads, and an attempt that ends
// the process still counts. A new primary takes each attempt that it finds claimed for one that has failed.
package effect

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// The pause between attempts doubles up to this, unless it starts out longer.
const longestBackoff = time.Minute

// Launcher runs attempts beside the node.
type Launcher interface {
	// Launch starts an attempt. By its policy's timeout, and between steps, done gets the result.
	Launch(a *Attempt, done func(Result))
	// CancelAll asks the attempts under way to stop. Their results no longer matter.
	CancelAll()
}

// Scheduler runs the effects during one leadership.
type Scheduler struct {
	engine   *engine.Engine
	table    *builtin.Effects
	launcher Launcher
	log      *slog.Logger

	lanes    []*lane // nil until the first Advance
	turn     int     // which lane claims first, so that none starves
	unstable ring.Queue[claim]
	ended    []ending // each is of a lane's running attempts, which bounds them
}

// lane is the effects of one type of message.
type lane struct {
	*txn.Effect
	running int // attempts that have been claimed, and whose results are yet to be stored
}

type claim struct {
	record  uint64
	lane    *lane
	attempt *Attempt
}

type ending struct {
	Result
	lane    *lane
	id      string
	attempt int
	blocker *engine.Channel // for which its answer waits
}

// NewScheduler returns the Scheduler of an engine that has just begun to lead.
func NewScheduler(e *engine.Engine, launcher Launcher, log *slog.Logger) *Scheduler {
	return &Scheduler{engine: e, table: e.Effects.Table, launcher: launcher, log: log}
}

// Close gives up the attempts under way.
func (s *Scheduler) Close() {
	if len(s.lanes) > 0 {
		s.launcher.CancelAll()
	}
}

// Advance stores the results that have come, and claims the attempts that are due, for as
// long as the batch under way has room. The shard must be serving.
func (s *Scheduler) Advance() {
	if s.lanes == nil {
		s.takeOver()
	}
	if len(s.lanes) == 0 {
		return
	}
	waiting := s.ended[:0]
	for _, end := range s.ended {
		if !s.store(&end) {
			waiting = append(waiting, end)
		}
	}
	clear(s.ended[len(waiting):])
	s.ended = waiting
	s.turn++
	for i := range s.lanes {
		s.claimDue(s.lanes[(s.turn+i)%len(s.lanes)])
	}
}

// takeOver makes a lane for each effect of the app, and for any that only an earlier build had. A later build's are left for it.
func (s *Scheduler) takeOver() {
	binding := s.engine.Binding()
	types := slices.DeleteFunc(s.table.Types(), func(messageType uint32) bool { return !s.engine.Data.Knows(messageType) })
	for _, answer := range binding.Answers {
		types = append(types, answer.Type)
	}
	slices.Sort(types)
	s.lanes = []*lane{}
	for _, messageType := range slices.Compact(types) {
		l := &lane{Effect: cmp.Or(binding.EffectFor(messageType), missing(messageType))}
		s.lanes = append(s.lanes, l)
		for id, effect := range s.table.From(messageType, builtin.Running) {
			l.running++
			s.ended = append(s.ended, ending{Result: Retry(frame.Failed, "its primary was replaced"), lane: l, id: id, attempt: effect.Attempts})
		}
	}
}

func (s *Scheduler) claimDue(l *lane) {
	e := s.engine
	if l.running >= l.Policy.Concurrency || e.Effects.Len() == 0 {
		return
	}
	now := e.Now().UnixNano()
	for id, effect := range s.table.From(l.Type, math.MinInt64) {
		if effect.Due > now || l.running >= l.Policy.Concurrency || !e.HasRoom() {
			return
		}
		l.running++
		effect.Due = builtin.Running
		if l.isSpent(&effect, now) { // it has waited too long, or a reshard has cut off its last attempt
			s.ended = append(s.ended, ending{Result: Retry(frame.Failed, "there was no time for another"), lane: l, id: id, attempt: effect.Attempts})
		} else {
			effect.Attempts++
			s.unstable.Push(claim{e.Last().Seq + 1, l, newAttempt(l.Effect, id, &effect, engine.MessageName(e.Model(), l.Type), s.log)})
		}
		s.table.All().Put(id, effect)
		e.Draft.CommitBuiltin()
		e.CountWork()
	}
}

func (l *lane) isSpent(effect *builtin.Effect, now int64) bool {
	return effect.Attempts >= l.Policy.Attempts || l.Policy.Lifetime > 0 && time.Duration(now-effect.StartedAt) > l.Policy.Lifetime
}

// Release launches the attempts whose claims are stable.
func (s *Scheduler) Release(stable uint64) {
	for s.unstable.Len() > 0 && s.unstable.Front().record <= stable {
		c := s.unstable.Pop()
		meter := s.engine.Meter(c.lane.Type, true)
		s.launcher.Launch(c.attempt, func(result Result) {
			how := txn.EndingOf(result.Outcome.Outcome)
			meter.Counts[how]++
			meter.Times[how].Observe(result.Took)
			s.ended = append(s.ended, ending{Result: result, lane: c.lane, id: c.attempt.ID, attempt: c.attempt.Attempt.Attempt})
		})
	}
}

// store schedules another attempt, or has the answer handled. It reports false if that must wait.
func (s *Scheduler) store(end *ending) bool {
	e := s.engine
	if !e.HasRoom() || end.isBlocked() {
		return false
	}
	effect, found := s.table.All().Get(end.id)
	switch {
	case !found, effect.Due != builtin.Running, effect.Attempts != end.attempt: // a reshard has moved it
	case end.Final:
		end.blocker = e.Effects.Answer(end.id, &effect, end.Outcome)
	case end.lane.isSpent(&effect, e.Now().UnixNano()):
		s.report(end, &effect, "an effect has been given up")
		text := fmt.Sprintf("from %s, which may have taken effect; attempt %d was the last: %s", engine.MessageName(e.Model(), effect.Type), end.attempt, end.Outcome.Payload)
		end.blocker = e.Effects.Answer(end.id, &effect, frame.Reply{Outcome: frame.Unanswered, Payload: []byte(text)})
	default:
		s.report(end, &effect, "an effect has failed, and will be tried again")
		effect.Due = e.Now().Add(backoff(end.lane.Policy.Backoff, end.id, end.attempt)).UnixNano()
		s.table.All().Put(end.id, effect)
		e.Draft.CommitBuiltin()
	}
	if end.isBlocked() {
		return false
	}
	end.lane.running--
	e.CountWork()
	return true
}

func (end *ending) isBlocked() bool { return end.blocker != nil && end.blocker.Blocks(engine.OwnLimit) }

func (s *Scheduler) report(end *ending, effect *builtin.Effect, what string) {
	s.engine.Report(slog.LevelWarn, what, func() []any {
		details := logAttrs(engine.MessageName(s.engine.Model(), effect.Type), end.id, effect)
		details = append(details, "cause", string(end.Outcome.Payload))
		if end.Panic != "" {
			details = append(details, "panic", end.Panic)
		}
		return details
	})
}

// backoff returns the pause after an attempt. Up to half is taken off, by the id, so that effects that fail together do not retry together.
func backoff(first time.Duration, id string, attempt int) time.Duration {
	pause := first
	for n := 1; n < attempt && pause < longestBackoff; n++ {
		pause = min(2*pause, longestBackoff)
	}
	return pause - time.Duration(xxhash.Sum64String(fmt.Sprint(id, attempt))%uint64(pause/2+1))
}

// Next returns when Advance will next have work, unless that waits for a result or for room.
func (s *Scheduler) Next() (time.Time, bool) {
	if s.lanes == nil || slices.ContainsFunc(s.ended, func(end ending) bool { return !end.isBlocked() }) {
		return s.engine.Now(), true
	}
	due := int64(builtin.Running)
	for _, l := range s.lanes {
		for _, effect := range s.table.From(l.Type, math.MinInt64) {
			if l.running < l.Policy.Concurrency {
				due = min(due, effect.Due)
			}
			break
		}
	}
	return time.Unix(0, due).UTC(), due != builtin.Running
}
