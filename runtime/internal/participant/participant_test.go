package participant_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/participant"
	"github.com/tandem-platform/tandem/transport/shard"
)

// primary is one shard's engine, with a batch under way.
type primary struct {
	*testing.T
	*participant.Participant
	engine *engine.Engine
	plan   move.Plan
	synced uint64 // the last record that is fsynced
}

// newPrimary returns the only shard of an app if index is 0, or else a spare. Its plan is to go from one shard to two.
func newPrimary(t *testing.T, index int) *primary {
	quiet := slog.New(slog.DiscardHandler)
	never := func() bool { return false }
	e, err := engine.New(new(tally.Keeper).Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 30, LimitBytes: 1 << 30, ChunkBytes: 64 << 10}, RecordBytes: 1 << 30, Log: quiet,
		Elapsed: func() time.Duration { return 0 }, Overdue: never, Founding: engine.Founding{Index: index},
	})
	testkit.Must(t, err)
	p := &primary{T: t, engine: e, plan: move.Plan{Generation: 1, Count: 1, Next: "a:1/b:1", Run: 1}}
	e.Lead()
	isSynced := func(record uint64) bool { return record <= p.synced }
	p.Participant = participant.New(e, participant.Config{Log: quiet, Overdue: never, Synced: isSynced, Shipped: isSynced})
	t.Cleanup(p.EndTask)
	e.Begin(1, time.Unix(1, 0))
	testkit.Must(t, e.Start())
	return p
}

func (p *primary) try(step move.Step) move.Answer {
	p.Helper()
	step.Plan = p.plan
	encoded, err := move.Encode(&step)
	testkit.Must(p, err)
	reply, err := p.Take(encoded)
	testkit.Must(p, err)
	answer, err := move.Decode[move.Answer](reply)
	testkit.Must(p, err)
	return answer
}

// take returns the answer to the last of some steps, none of which may be refused.
func (p *primary) take(steps ...move.Step) (answer move.Answer) {
	p.Helper()
	for _, step := range steps {
		answer = p.try(step)
		if answer.Refusal != "" {
			p.Fatalf("%s was refused: %s", step.Action, answer.Refusal)
		}
	}
	return answer
}

func (p *primary) expectRefusal(step move.Step, want string) {
	p.Helper()
	if got := p.try(step).Refusal; !strings.Contains(got, want) {
		p.Errorf("%s has the refusal %q, want %q", step.Action, got, want)
	}
}

func (p *primary) expectPhase(want move.Phase) {
	p.Helper()
	if got := p.take(describe).Standing.Phase; got != want {
		p.Errorf("it is %v, want %v", got, want)
	}
}

// channelOf returns the channel that carries a message.
func (p *primary) channelOf(m app.Message) *engine.Channel {
	schema := p.engine.Model()
	name := schema.MessageWithID(m.ModelID()).Name
	i := slices.IndexFunc(schema.Channels, func(c *model.Channel) bool { return slices.Contains(c.Messages, name) })
	return p.engine.Channels.Named(schema.Channels[i].Name)
}

// call runs a message's handler, and decodes its reply unless that is nil.
func (p *primary) call(m, reply app.Message) {
	p.Helper()
	got, err := p.engine.Call(p.channelOf(m), engine.Call{Type: m.ModelID(), Payload: m.AppendTo(nil)})
	testkit.Must(p, err)
	if reply != nil {
		testkit.Must(p, reply.Decode(got.Payload))
	}
}

// ownerOf returns which of two shards a message goes to.
func (p *primary) ownerOf(m app.Message) int {
	return int(shard.OwnersAmong(2)[p.engine.Shard.Routing.Partition(m.ModelID(), m.AppendTo(nil))])
}

var (
	describe     = move.Step{Action: move.Describe}
	claim        = move.Step{Action: move.Claim}
	pause        = move.Step{Action: move.Enter, Phase: move.Paused}
	resume       = move.Step{Action: move.Resume}
	beginCopy    = move.Step{Action: move.Enter, Phase: move.Copying}
	beginCleanUp = move.Step{Action: move.Enter, Phase: move.CleaningUp}
	cleanUp      = move.Step{Action: move.CleanUp}
	commit       = move.Step{Action: move.Commit}
)

// copyOver passes the moving partitions to the second shard, in steps of so many bytes.
func copyOver(from, to *primary, stepBytes int) {
	for number, done := 0, false; !done; number++ {
		exported := from.take(move.Step{Action: move.Export, Number: number, To: 1, Limit: stepBytes})
		if len(exported.Data) > stepBytes {
			from.Fatalf("a step has %d bytes, over its limit of %d", len(exported.Data), stepBytes)
		}
		to.take(move.Step{Action: move.Import, Number: number, To: 1, Data: exported.Data})
		done = exported.Done
	}
}

func TestAReshardLeavesEachRowAndTimerWithItsOwner(t *testing.T) {
	for _, stepBytes := range []int{1, 100, move.MaxDataBytes} {
		t.Run(fmt.Sprint(stepBytes, " bytes"), func(t *testing.T) {
			shards := []*primary{newPrimary(t, 0), newPrimary(t, 1)}
			first := shards[0]
			var accounts [2]int
			for i := range 40 {
				add := &tally.Add{Account: fmt.Sprint("account-", i), Remind: true}
				first.call(add, nil)
				accounts[first.ownerOf(add)]++
				first.call(&tally.Bump{Teller: int32(i)}, nil)
			}
			first.call(&tally.Raise{Name: "for all"}, nil)

			for _, p := range shards {
				p.take(claim, pause, beginCopy)
			}
			copyOver(first, shards[1], stepBytes)
			copyOver(first, shards[1], stepBytes) // as a second run would
			for _, p := range shards {
				p.take(beginCleanUp, cleanUp, commit)
			}

			for index, p := range shards {
				if got, want := p.take(describe).Standing.Place, (shard.Place{Index: index, Count: 2, Generation: 1}); got != want {
					t.Errorf("shard %d is at %+v, want %+v", index, got, want)
				}
				var census tally.Census
				p.call(&tally.Survey{}, &census)
				if timers := p.engine.Timers.Len(); int(census.Accounts) != accounts[index] || timers != accounts[index] || census.Raises != 1 {
					t.Errorf("shard %d has %+v and %d timers; want %d accounts, each with a timer, and the shared raise", index, census, timers, accounts[index])
				}
			}
			for i := range 40 {
				bump := &tally.Bump{Teller: int32(i)}
				var bumps tally.Bumps
				shards[first.ownerOf(bump)].call(bump, &bumps)
				if bumps.Count != 2 {
					t.Errorf("teller %d has the count %d, want 2", bump.Teller, bumps.Count)
				}
			}
		})
	}
}

func TestPhasesGoInOrder(t *testing.T) {
	p := newPrimary(t, 0)
	p.take(claim)
	p.expectRefusal(beginCopy, "cannot enter while it is serving")
	p.take(pause, resume)
	p.expectPhase(move.Serving)
	p.take(pause)
	p.expectRefusal(move.Step{Action: move.Export, To: 1}, "cannot export while it is paused")
	p.take(beginCopy, pause)
	p.expectPhase(move.Copying)
	p.expectRefusal(resume, "cannot resume while it is copying")
	p.expectRefusal(commit, "cannot commit while it is copying")
	p.take(beginCleanUp, commit)
	if !p.take(pause).Done {
		t.Error("a step of a finished reshard is not reported as done")
	}
	p.expectPhase(move.Serving)
}

func TestOnlyTheLastRunToClaimGoesOn(t *testing.T) {
	p := newPrimary(t, 0)
	p.take(claim, pause)
	p.plan.Run = 2
	p.expectRefusal(beginCopy, "a later run")
	p.take(claim)
	p.plan.Run = 1
	p.expectRefusal(beginCopy, "a later run")
	p.plan.Next = "a:1/c:1"
	p.expectRefusal(claim, "another reshard")
	p.expectPhase(move.Paused)
}

func TestASeriesTakesOnlyItsNextStep(t *testing.T) {
	p := newPrimary(t, 0)
	export := func(series uint64, number int) move.Step {
		return move.Step{Action: move.Export, Series: series, Number: number, To: 1, Limit: 1}
	}
	p.take(claim, pause, beginCopy, export(5, 0), export(5, 1))
	p.expectRefusal(export(5, 1), "start the series again")
	p.expectRefusal(export(5, 3), "start the series again")
	p.expectRefusal(export(6, 2), "start the series again")
	p.take(export(5, 2))
	p.EndTask()
	p.expectRefusal(export(5, 3), "start the series again")
	p.expectRefusal(move.Step{Action: move.Import, To: 1}, "no part in a move from shard 0 to shard 1")
}

func TestBadDataIsRefused(t *testing.T) {
	for data, want := range map[string]string{
		"\x00\x00\x00\x00\x01":      "an item has 0 bytes",
		"\xff\xff\xff\xff\x01":      "an item has 4294967295 bytes",
		"\x00\x00\x00\x01\x7f":      "no known kind",
		"\x00\x00\x00\x03\x09\xa1x": "another model",
	} {
		spare := newPrimary(t, 1)
		spare.take(claim, pause, beginCopy)
		spare.expectRefusal(move.Step{Action: move.Import, To: 1, Data: []byte(data)}, want)
	}
	if _, err := newPrimary(t, 0).Take([]byte("not a step")); err == nil {
		t.Error("a step that cannot be read is no error")
	}
}

func TestACoordinatorThatWaitsAsksForAnFsync(t *testing.T) {
	p := newPrimary(t, 0)
	p.take(claim, pause)
	if p.WantsSync() {
		t.Error("it wants an fsync for which nobody waits")
	}
	if got := p.take(describe); got.Synced || got.Shipped || !p.WantsSync() {
		t.Errorf("before the fsync, it answers %+v, and wants one: %t", got, p.WantsSync())
	}
	p.engine.Seal(0, false)
	p.synced = p.engine.Last().Seq
	if got := p.take(describe); !got.Synced || !got.Shipped || p.WantsSync() {
		t.Errorf("after the fsync, it answers %+v, and wants one: %t", got, p.WantsSync())
	}
}
