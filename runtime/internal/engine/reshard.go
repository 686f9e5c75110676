package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

var errOutOfSeries = errors.New("this primary did not take the step before; start the series again")

// resharding is what a primary remembers between the steps of a reshard.
type resharding struct {
	leader    uint64 // one of the epochs in which it has led, and so no other primary's
	changedIn uint64 // the last record that may hold a step
	awaited   uint64 // a coordinator waits for the fsync of this record

	series uint64
	next   int
	task   task
}

// task is an audit, an export, an import or a shedding, which goes on over many batches.
type task interface {
	advance(data []byte) (move.Answer, error)
	stop()
}

func (r *resharding) endTask() {
	if r.task != nil {
		r.task.stop()
		r.task = nil
	}
}

// reshard takes one step, in the batch under way. Only a step that cannot be read
// fails as a request, which is how a coordinator recognizes a node of another release.
func (e *Engine) reshard(request []byte) frame.Reply {
	step, err := move.Decode[move.Step](request)
	if err != nil {
		return Refuse(err)
	}
	answer, err := e.takeStep(&step)
	if err != nil {
		answer = move.Answer{Refusal: describe(err)}
	}
	encoded, err := move.Encode(&answer)
	if err != nil {
		return Refuse(err)
	}
	return frame.Reply{Payload: encoded}
}

func (e *Engine) takeStep(step *move.Step) (move.Answer, error) {
	if step.Action == move.Describe {
		return e.describe(), nil
	}
	next, err := shard.ParseLayout(step.Plan.Next)
	switch s := &e.place.Standing; {
	case err != nil:
		return move.Answer{}, err
	case e.LacksLayout():
		return move.Answer{}, ErrNoLayout
	case len(e.segments.live) > 0:
		return move.Answer{}, errRetainedStay
	case step.Plan.Count < 1 || step.Plan.Count > shard.MaxShards:
		return move.Answer{}, fmt.Errorf("no app has %d shards", step.Plan.Count)
	case s.Place.Generation == step.Plan.Generation && s.Layout == step.Plan.Next && step.Action != move.Export && step.Action != move.Import:
		return move.Answer{Done: true}, nil
	case s.Place.Generation >= step.Plan.Generation || s.Phase != move.Serving && s.Next != step.Plan.Next:
		return move.Answer{}, errors.New("another reshard has overtaken this one")
	case step.Action != move.Claim && s.Run != step.Plan.Run:
		return move.Answer{}, errors.New("a later run has taken over this reshard")
	}
	e.resharding.changedIn = e.last.Seq + 1
	target := shard.Place{Index: e.place.Place.Index, Count: len(next), Generation: step.Plan.Generation}
	if step.Action.IsSeries() {
		return e.advanceTask(step, target)
	}
	return move.Answer{}, e.changePhase(step, target)
}

func (e *Engine) changePhase(step *move.Step, target shard.Place) error {
	s := e.place.Standing
	switch {
	case step.Action == move.Claim:
		s.Run = step.Plan.Run
	case step.Action == move.Enter && step.Phase <= s.Phase:
		return nil
	case step.Action == move.Enter && step.Phase == s.Phase+1 && step.Phase <= move.Shedding:
		s.Phase, s.Next = step.Phase, step.Plan.Next
	case step.Action == move.Resume && s.Phase <= move.Paused:
		s.Phase, s.Next = move.Serving, ""
	case step.Action == move.Commit && s.Phase == move.Shedding:
		s = move.Standing{Place: target, Layout: s.Next}
		e.binding.State.Builtin.SetBroadcasts(step.Broadcasts)
	default:
		return fmt.Errorf("it cannot %.20s while it is %v", step.Action, s.Phase)
	}
	e.resharding.endTask()
	if s.Phase != e.place.Phase {
		e.config.Log.Info("resharding", "now", s.Phase, "place", s.Place)
	}
	e.setStanding(s)
	return nil
}

func (e *Engine) advanceTask(step *move.Step, target shard.Place) (answer move.Answer, err error) {
	r := &e.resharding
	switch {
	case !e.place.Phase.Allows(step.Action):
		return answer, fmt.Errorf("it cannot %s while it is %v", step.Action, e.place.Phase)
	case step.Number == 0:
		r.endTask()
		if r.task, err = e.newTask(step, target); err != nil {
			return answer, err
		}
		r.series = step.Series
	case r.task == nil || r.series != step.Series || r.next != step.Number:
		return answer, errOutOfSeries
	}
	r.next = step.Number + 1
	if answer, err = r.task.advance(step.Data); err != nil || answer.Done {
		r.endTask()
	}
	return answer, err
}

func (e *Engine) newTask(step *move.Step, target shard.Place) (task, error) {
	if step.Action == move.Audit {
		return e.newAudit(), nil
	}
	if step.Action == move.Shed {
		return e.newShedding(target), nil
	}
	moving := move.Moving(step.Plan.Count, target.Count, step.From, step.To)
	switch {
	case moving == shard.Set{}:
	case step.Action == move.Export && step.From == target.Index:
		return e.newExport(moving, target, step.Limit), nil
	case step.Action == move.Import && step.To == target.Index:
		return e.newImport(moving, target), nil
	}
	return nil, fmt.Errorf("it has no part in a move from shard %d to shard %d", step.From, step.To)
}

// WantsSync reports whether a reshard waits for this node's next fsync.
func (e *Engine) WantsSync() bool {
	return e.resharding.awaited != 0 && e.config.Synced() < e.resharding.awaited
}

func (e *Engine) describe() move.Answer {
	e.resharding.awaited = e.resharding.changedIn
	e.resharding.leader = cmp.Or(e.resharding.leader, e.epoch)
	a := move.Answer{
		Standing: e.place.Standing, Leader: e.resharding.leader,
		Schema: xxhash.Sum64String(e.Schema()), Broadcasts: e.binding.State.Builtin.Broadcasts(),
		Waiting: []move.Backlog{{Channel: model.DeadLetters, Messages: e.DeadLettersWaiting()}},
		Synced:  e.config.Synced() >= e.resharding.changedIn, Shipped: e.config.Shipped(e.resharding.changedIn),
	}
	for _, c := range e.channels[1:] {
		a.Waiting = append(a.Waiting, move.Backlog{Channel: c.Name, Messages: c.Unacked()})
		for _, g := range c.groups {
			if g.name != "" {
				a.Groups = append(a.Groups, c.Name+"="+g.name)
			}
		}
	}
	for _, f := range e.rootFields("") {
		a.Unsaid = append(a.Unsaid, f.Name)
	}
	return a
}

// rootFields returns those that are shared in one way.
func (e *Engine) rootFields(sharding model.Sharding) (fields []model.Field) {
	if root := e.schema.Entity(e.schema.Root); root != nil {
		for _, f := range root.Fields {
			if f.Sharding == sharding && !f.Retired {
				fields = append(fields, f)
			}
		}
	}
	return fields
}
