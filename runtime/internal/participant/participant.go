// Package participant is a shard's side of a reshard. It takes the coordinator's
// steps one at a time, each in the batch under way on a primary's engine.
package participant

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
)

var (
	errOutOfSeries = errors.New("this primary did not take the step before; start the series again")
	errOlder       = errors.New("its program is older than its data, and cannot move what it does not know; run the later program, or one that has retired its additions")
)

// Config is what a Participant must know of its node.
type Config struct {
	Log *slog.Logger
	// Overdue reports whether the batch has run long enough.
	Overdue func() bool
	// Synced reports whether this node has fsynced a record.
	Synced func(record uint64) bool
	// Shipped reports whether the standby site, if there is one, has a record.
	Shipped func(record uint64) bool
}

// Participant is what one primary remembers between the steps of a reshard.
type Participant struct {
	config Config
	engine *engine.Engine

	leader    uint64 // one of the epochs in which it has led, and so no other primary's
	changedIn uint64 // the last record that may hold a step
	awaited   uint64 // a coordinator waits for the fsync of this record

	series uint64
	next   int
	task   task
}

// task is an audit, an export, an import or a cleanup, which goes on over many batches.
type task interface {
	advance(data []byte) (move.Answer, error)
	stop()
}

// New returns the Participant of an engine that has just begun to lead.
func New(e *engine.Engine, config Config) *Participant {
	return &Participant{config: config, engine: e, changedIn: e.Last().Seq + 1}
}

// EndTask gives up any series of steps that is under way. Call it when the engine stops leading.
func (p *Participant) EndTask() {
	if p.task != nil {
		p.task.stop()
		p.task = nil
	}
}

// Take takes an encoded step, and returns the encoded answer. Only a step that cannot
// be read is an error, which is how a coordinator recognizes a node of another release.
func (p *Participant) Take(encoded []byte) ([]byte, error) {
	step, err := move.Decode[move.Step](encoded)
	if err != nil {
		return nil, err
	}
	answer, err := p.takeStep(&step)
	if err != nil {
		answer = move.Answer{Refusal: txn.Describe(err)}
	}
	return move.Encode(&answer)
}

func (p *Participant) takeStep(step *move.Step) (move.Answer, error) {
	if step.Action == move.Describe {
		return p.describe(), nil
	}
	next, err := shard.ParseLayout(step.Plan.Next)
	s := p.engine.Shard.Standing()
	switch {
	case err != nil:
		return move.Answer{}, err
	case p.engine.Shard.LacksLayout():
		return move.Answer{}, engine.ErrNoLayout
	case step.Action != move.Claim && step.Action != move.Resume && p.engine.CarriesLater():
		return move.Answer{}, errOlder
	case len(p.engine.Segments.Live()) > 0:
		return move.Answer{}, engine.ErrRetainedStay
	case step.Plan.Count < 1 || step.Plan.Count > shard.MaxShards:
		return move.Answer{}, fmt.Errorf("no app has %d shards", step.Plan.Count)
	case s.Place.Generation == step.Plan.Generation && s.Layout == step.Plan.Next && step.Action != move.Export && step.Action != move.Import:
		return move.Answer{Done: true}, nil
	case s.Place.Generation >= step.Plan.Generation || s.Phase != move.Serving && s.Next != step.Plan.Next:
		return move.Answer{}, errors.New("another reshard has overtaken this one")
	case step.Action != move.Claim && s.Run != step.Plan.Run:
		return move.Answer{}, errors.New("a later run has taken over this reshard")
	}
	p.changedIn = p.engine.Last().Seq + 1
	target := shard.Place{Index: s.Place.Index, Count: len(next), Generation: step.Plan.Generation}
	if step.Action.IsSeries() {
		return p.advanceTask(step, target)
	}
	return move.Answer{}, p.changePhase(step, target)
}

func (p *Participant) changePhase(step *move.Step, target shard.Place) error {
	was := p.engine.Shard.Standing()
	s := was
	switch {
	case step.Action == move.Claim:
		s.Run = step.Plan.Run
	case step.Action == move.Enter && step.Phase <= s.Phase:
		return nil
	case step.Action == move.Enter && step.Phase == s.Phase+1 && step.Phase <= move.CleaningUp:
		s.Phase = step.Phase
		s.Next = step.Plan.Next
	case step.Action == move.Resume && s.Phase <= move.Paused:
		s.Phase = move.Serving
		s.Next = ""
	case step.Action == move.Commit && s.Phase == move.CleaningUp:
		s = move.Standing{Place: target, Layout: s.Next}
		p.engine.State().Builtin.SetBroadcasts(step.Broadcasts)
		p.engine.Draft.CommitBuiltin()
		p.engine.Self.ForgetShards()
	default:
		return fmt.Errorf("it cannot %.20s while it is %v", step.Action, s.Phase)
	}
	p.EndTask()
	if s.Phase != was.Phase {
		p.config.Log.Info("resharding", "now", s.Phase, "place", s.Place)
	}
	p.engine.Shard.SetStanding(s)
	return nil
}

func (p *Participant) advanceTask(step *move.Step, target shard.Place) (answer move.Answer, err error) {
	phase := p.engine.Shard.Standing().Phase
	switch {
	case !phase.Allows(step.Action):
		return answer, fmt.Errorf("it cannot %s while it is %v", step.Action, phase)
	case step.Number == 0:
		p.EndTask()
		p.task, err = p.newTask(step, target)
		if err != nil {
			return answer, err
		}
		p.series = step.Series
	case p.task == nil || p.series != step.Series || p.next != step.Number:
		return answer, errOutOfSeries
	}
	p.next = step.Number + 1
	answer, err = p.task.advance(step.Data)
	if err != nil || answer.Done {
		p.EndTask()
	}
	return answer, err
}

func (p *Participant) newTask(step *move.Step, target shard.Place) (task, error) {
	if step.Action == move.Audit {
		return newAudit(p.engine, p.config.Overdue), nil
	}
	if step.Action == move.CleanUp {
		return newCleanup(p.engine, target), nil
	}
	moving := move.Moving(step.Plan.Count, target.Count, step.From, step.To)
	switch {
	case moving == shard.Set{}:
	case step.Action == move.Export && step.From == target.Index:
		return newExport(p.engine, p.config.Overdue, moving, target, step.Limit), nil
	case step.Action == move.Import && step.To == target.Index:
		return newImport(p.engine, moving, target), nil
	}
	return nil, fmt.Errorf("it has no part in a move from shard %d to shard %d", step.From, step.To)
}

// WantsSync reports whether a reshard waits for this node's next fsync.
func (p *Participant) WantsSync() bool { return p.awaited != 0 && !p.config.Synced(p.awaited) }

func (p *Participant) describe() move.Answer {
	e := p.engine
	p.awaited = p.changedIn
	p.leader = cmp.Or(p.leader, e.Epoch())
	a := move.Answer{
		Standing: e.Shard.Standing(), Leader: p.leader, Schema: xxhash.Sum64String(e.Schema()), Broadcasts: e.Shard.Broadcasts(),
		Waiting: []move.Backlog{{Channel: model.DeadLetters, Messages: e.DeadLetters.Waiting()}},
		Synced:  p.config.Synced(p.changedIn), Shipped: p.config.Shipped(p.changedIn),
	}
	a.Posts, a.Posted = e.Self.Backlog()
	for _, c := range e.Channels.Declared() {
		a.Waiting = append(a.Waiting, move.Backlog{Channel: c.Name, Messages: c.Unacked()})
		for _, name := range c.GroupNames() {
			a.Groups = append(a.Groups, c.Name+"="+name)
		}
	}
	for _, f := range e.Shard.RootFields("") {
		a.Unsaid = append(a.Unsaid, f.Name)
	}
	return a
}
