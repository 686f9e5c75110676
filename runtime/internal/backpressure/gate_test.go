package backpressure_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
)

const memoryBytes, limitBytes = 64 << 10, 256 << 10

type primary struct {
	*backpressure.Gate
	env    *envtest.Env
	engine *engine.Engine
}

func newPrimary(t *testing.T, binding glue.Binding) *primary {
	p := &primary{env: envtest.New(env.Limits{OutboxMemoryBytes: memoryBytes, OutboxBytes: limitBytes})}
	var err error
	p.engine, err = engine.New(binding, engine.Config{
		Outbox:      outbox.Config{FS: vfstest.NewDisk(rand.New(rand.NewPCG(1, 1))), Dir: "spill", MemoryBytes: memoryBytes, LimitBytes: limitBytes, ChunkBytes: 256},
		RecordBytes: 1 << 30, Log: p.env.Log, Elapsed: p.env.Clock.Elapsed, Overdue: p.env.Overdue,
	})
	testkit.Must(t, err)
	p.engine.Lead()
	p.Gate = backpressure.NewGate(p.env.Env, p.engine)
	p.step()
	testkit.Must(t, p.engine.Start())
	return p
}

func (p *primary) step() {
	p.env.Pass(50 * time.Millisecond)
	p.BeginStep("")
	p.engine.Begin(1, p.env.Clock.Wall())
}

// sender offers one message again and again.
type sender struct {
	backpressure.Feed
	name, channel string
	message       transport.Message
	taken         uint64
}

func publisher(name string) *sender {
	return &sender{name: name, channel: "work", message: transport.Message{Type: hazard.TypeOfPublish, Payload: (&hazard.Publish{Bytes: 100}).AppendTo(nil)}}
}

// flood takes a sender's messages until it is held.
func (p *primary) flood(s *sender) {
	for limit, admitted := p.Admit(&s.Feed); admitted; limit, admitted = p.Admit(&s.Feed) {
		batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: s.taken + 1}, Packed: frame.Pack(nil, s.message.Type, s.message.Payload)}
		last, blocker := p.engine.Process(s.name, p.engine.Channels.Named(s.channel), &batch, limit)
		p.Ran(&s.Feed, blocker)
		s.taken = max(s.taken, last.Seq)
	}
}

func (p *primary) expectBytes(t *testing.T, about int64) {
	t.Helper()
	if got := p.engine.Channels.Named("all").Outbox.Bytes(); got < about-512 || got > about+512 {
		t.Errorf("the outbox holds %d bytes, want about %d", got, about)
	}
}

func TestEachKindOfWorkStopsAtItsOwnLimit(t *testing.T) {
	p := newPrimary(t, new(hazard.Handlers).Bind())
	client, app := publisher("client"), publisher("app")
	app.IsApp = true
	call := func(m transport.Message) frame.Reply {
		return request.Dispatcher{Engine: p.engine}.Answer(p.engine.Channels.Named("work"), &frame.Request{Key: "key", Message: m})
	}
	p.flood(client)
	p.expectBytes(t, memoryBytes)
	p.flood(app)
	p.expectBytes(t, limitBytes)
	if reply := call(client.message); reply.Outcome != frame.Busy || string(reply.Payload) != engine.Reason("all") {
		t.Errorf("a call that would add to the channel gets %+v", reply)
	}

	var total hazard.Total
	testkit.Must(t, total.Decode(call(transport.Message{Type: hazard.TypeOfPeek, Payload: new(hazard.Peek).AppendTo(nil)}).Payload))
	if uint64(total.Count) != client.taken+app.taken {
		t.Errorf("the count is %d after %d messages: one that waits has not been undone", total.Count, client.taken+app.taken)
	}

	all := p.engine.Channels.Named("all")
	p.engine.Channels.ReleaseAll()
	all.Ack(all.Released())
	p.engine.Seal(0, false)
	if reply := call(client.message); reply.Outcome != frame.Done {
		t.Errorf("once there is room, the refused call's key gets %+v", reply)
	}
}

func TestSendersShareATrickleOnlyWhileThereIsASubscriber(t *testing.T) {
	p := newPrimary(t, new(hazard.Handlers).Bind())
	first, second := publisher("first"), publisher("second")
	run := func(subscribed bool) {
		for range 16 * 20 { // a quarter of the time in which the trickle doubles the outbox
			p.step()
			if subscribed {
				p.NoteSubscriber(p.engine.Channels.Named("all"))
			}
			p.flood(first)
			p.flood(second)
		}
	}
	run(false)
	p.expectBytes(t, memoryBytes)
	want := engine.Reason("all")
	if !slices.Equal(p.Reasons(), []string{want}) || p.ReasonFor(&first.Feed) != want || p.ReasonFor(new(backpressure.Feed)) != "" {
		t.Errorf("the reasons are %q, and the sender is told %q", p.Reasons(), p.ReasonFor(&first.Feed))
	}
	before := first.taken
	run(true)
	p.expectBytes(t, memoryBytes+memoryBytes/4)
	if first.taken-before > second.taken+1 || second.taken > first.taken-before+1 {
		t.Errorf("their shares are %d and %d", first.taken-before, second.taken)
	}
}

func TestATimerWaitsForAFullChannelOnlyWithASender(t *testing.T) {
	p := newPrimary(t, ledger.NewKeeper().Bind())
	order := ledger.Order{Action: ledger.ActionRemind, Amount: 1}
	reminders := p.engine.Channels.Named("reminders").Outbox
	for !reminders.Spilling() {
		reminders.Add(1, ledger.TypeOfReminder, make([]byte, 100))
	}
	s := &sender{name: "sender", channel: "orders", message: transport.Message{Type: ledger.TypeOfOrder, Payload: order.AppendTo(nil)}}
	for range 5 {
		p.flood(s)
		p.step()
		p.FireTimers()
	}
	if !p.HoldsTimers() || p.engine.Timers.Len() != 1 || p.engine.Counters.Timers != 0 {
		t.Fatalf("beside a sender that waits, %d timers are pending and %d have fired", p.engine.Timers.Len(), p.engine.Counters.Timers)
	}
	p.env.Pass(time.Second)
	p.step()
	p.FireTimers()
	if p.HoldsTimers() || p.engine.Timers.Len() != 0 || p.engine.Counters.Timers != 1 {
		t.Errorf("with the sender gone, %d timers are pending and %d have fired", p.engine.Timers.Len(), p.engine.Counters.Timers)
	}
}
