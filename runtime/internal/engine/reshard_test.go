package engine_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/participant"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
)

// take takes steps of a reshard from one shard to two, and returns the answer to the last.
func take(t testing.TB, e *engine.Engine, steps ...move.Step) (answer move.Answer, refusal string) {
	return takeUnder(t, e, move.Plan{Generation: 1, Count: 1, Next: "a:1/b:1"}, steps...)
}

func takeUnder(t testing.TB, e *engine.Engine, plan move.Plan, steps ...move.Step) (answer move.Answer, refusal string) {
	for _, step := range steps {
		step.Plan = plan
		encoded, err := move.Encode(&step)
		if err != nil {
			t.Fatal(err)
		}
		reply := dispatcher(e).Answer(e.Channels.Named(model.DeadLetters), &frame.Request{Verb: frame.Reshard, Message: transport.Message{Payload: encoded}})
		if reply.Outcome != frame.Done {
			return answer, string(reply.Payload)
		}
		answer, err = move.Decode[move.Answer](reply.Payload)
		if err != nil {
			t.Fatal(err)
		}
		if answer.Refusal != "" {
			break
		}
	}
	return answer, answer.Refusal
}

// participants has the one that each engine was given when it last began to lead. Its node fsyncs and ships nothing.
var participants = map[*engine.Engine]*participant.Participant{}

func dispatcher(e *engine.Engine) request.Dispatcher {
	return request.Dispatcher{Engine: e, Reshard: participants[e]}
}

func lead(t testing.TB, e *engine.Engine) *engine.Engine {
	e.Lead()
	isNone := func(record uint64) bool { return record == 0 }
	participants[e] = participant.New(e, participant.Config{Log: slog.New(slog.DiscardHandler), Overdue: func() bool { return false }, Synced: isNone, Shipped: isNone})
	t.Cleanup(func() { delete(participants, e) })
	e.Begin(1, time.Unix(1, 0))
	if err := e.Start(); err != nil {
		t.Fatal(err)
	}
	return e
}

var (
	bump      = transport.Message{Type: ledger.TypeOfBump, Payload: new(ledger.Bump).AppendTo(nil)}
	pause     = move.Step{Action: move.Enter, Phase: move.Paused}
	beginCopy = move.Step{Action: move.Enter, Phase: move.Copying}
)

func TestAKeyThatWasRefusedInAPauseWorksAfterIt(t *testing.T) {
	e := lead(t, newEngine(t))
	for _, c := range []struct {
		step move.Step
		want frame.Outcome
	}{{pause, frame.Failed}, {move.Step{Action: move.Resume}, frame.Done}, {pause, frame.Done}} {
		take(t, e, c.step)
		if got := dispatcher(e).Answer(e.Channels.Named("calls"), &frame.Request{Verb: frame.Deliver, Key: "key", Message: bump}); got.Outcome != c.want {
			t.Errorf("after %s, got %v %q, want %v", c.step.Action, got.Outcome, got.Payload, c.want)
		}
	}
}

func TestANewPrimaryDoesNotTakeEarlierStepsForSynced(t *testing.T) {
	e := lead(t, newEngine(t))
	take(t, e, pause)
	e.Seal(0, false)
	if got, refusal := take(t, lead(t, e), move.Step{Action: move.Describe}); got.Synced || got.Shipped || got.Standing.Phase != move.Paused {
		t.Errorf("got %+v %s", got, refusal)
	}
}

func FuzzImport(f *testing.F) {
	from := lead(f, newEngine(f))
	run(f, from, 1, 20)
	dispatcher(from).Answer(from.Channels.Named("calls"), &frame.Request{Verb: frame.Deliver, Key: "key", Message: bump})
	exported, refusal := take(f, from, pause, beginCopy, move.Step{Action: move.Export, To: 1, Limit: move.MaxDataBytes})
	if refusal != "" {
		f.Fatal(refusal)
	}
	f.Add(exported.Data)
	f.Add([]byte("\x00\x00\x00\x08\x01\xa1s\x01\x01\x01\xc4\x00"))                            // a mark of no partitions
	f.Add([]byte("\x00\x00\x00\x05\x06\x00\x02\x07\x80\x00\x00\x00\x05\x06\x01\x03\x07\x80")) // an account, and its note
	f.Fuzz(func(t *testing.T, data []byte) {
		spare, backup := lead(t, newShard(t, 1)), newEngine(t)
		take(t, spare, pause, beginCopy, move.Step{Action: move.Import, To: 1, Data: data})
		record, err := journal.ParseRecord(spare.Seal(0, false))
		if err == nil {
			err = backup.Apply(record)
		}
		if err != nil || hashOf(backup) != hashOf(spare) {
			t.Errorf("its backup differs: %v", err)
		}
	})
}
