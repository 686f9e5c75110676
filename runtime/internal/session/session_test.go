package session_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// primary is a Service on an engine, whose records become stable when the test says.
type primary struct {
	*session.Service
	t       *testing.T
	env     *envtest.Env
	network linktest.Network
	engine  *engine.Engine
	server  *session.Server
}

func newPrimary(t *testing.T) *primary {
	p := &primary{t: t, env: envtest.New(env.Limits{})}
	var err error
	p.engine, err = engine.New(ledger.NewKeeper().Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: math.MaxInt64, LimitBytes: math.MaxInt64, ChunkBytes: 256}, RecordBytes: 4 << 10,
		Log: p.env.Log, Elapsed: p.env.Clock.Elapsed, Overdue: p.env.Overdue,
	})
	must(t, err)
	p.server, err = session.NewServer(p.env.Env, p.engine, session.Config{Network: &p.network})
	must(t, err)
	p.engine.Lead()
	p.Service = p.server.Serve(session.Leadership{Cluster: "cluster", Epoch: 1}, request.Dispatcher{Engine: p.engine}, backpressure.NewGate(p.env.Env, p.engine))
	return p
}

// batch runs one, and returns the last record.
func (p *primary) batch() uint64 {
	p.server.Greet()
	p.engine.Begin(1, p.env.Clock.Wall())
	must(p.t, p.engine.Start())
	p.Take()
	if p.engine.Pending() {
		p.HoldOutput()
		p.engine.Seal(0, false)
	}
	return p.engine.Last().Seq
}

func (p *primary) release(stable uint64) {
	p.Release(session.Progress{Stable: stable, Retained: stable, Synced: stable})
	p.Write(false)
}

type client struct {
	*link.Link
	t *testing.T
}

func (p *primary) dial(mode frame.Mode, channel string) client {
	c := client{link.New(p.env.Env, p.network.Connect()), p.t}
	c.say(frame.Hello{Mode: mode, Model: "ledger", Channel: channel, Name: channel, Instance: 1}.AppendTo(nil))
	return c
}

func (p *primary) connect(mode frame.Mode, channel string) client {
	c := p.dial(mode, channel)
	p.release(p.batch())
	c.expect(frame.KindWelcome)
	return c
}

func (c client) say(b []byte) {
	c.Out = append(c.Out, b...)
	c.Flush()
}

// expect fails the test unless frames of exactly these kinds have come.
func (c client) expect(want ...block.Kind) {
	c.t.Helper()
	var got []block.Kind
	for b, _ := c.Next(); b != nil; b, _ = c.Next() {
		got = append(got, b.Kind())
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("got frames of kinds %v, want %v", got, want)
	}
}

func (c client) deposit() {
	order := ledger.Order{Action: ledger.ActionDeposit, Amount: 1}
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: 1}, Packed: frame.Pack(nil, ledger.TypeOfOrder, order.AppendTo(nil))}
	c.say(batch.AppendTo(nil))
}

func (c client) ask(verb frame.Verb) {
	q := frame.Request{ID: 1, Verb: verb, Message: transport.Message{Type: ledger.TypeOfBump, Payload: new(ledger.Bump).AppendTo(nil)}}
	c.say(q.AppendTo(nil))
}

// submit returns where the job's outcomes will be put.
func (p *primary) submit(job session.Job) *[]error {
	outcomes := new([]error)
	job.Epoch = 1
	job.Work = func(*txn.Tx) error { return nil }
	job.Done = func(err error) { *outcomes = append(*outcomes, err) }
	p.Submit(job)
	return outcomes
}

func TestNoResultLeavesBeforeItsRecordIsStable(t *testing.T) {
	p := newPrimary(t)
	sender := p.connect(frame.Send, "orders")
	caller := p.connect(frame.Call, "calls")
	reader := p.connect(frame.Subscribe, "entries")
	newcomer := p.dial(frame.Watch, "orders")
	sender.deposit()
	caller.ask(frame.Deliver)
	outcomes := p.submit(session.Job{})
	record := p.batch()

	p.release(record - 1)
	for _, c := range []client{sender, caller, reader, newcomer} {
		c.expect()
	}
	if len(*outcomes) > 0 || p.Drained() {
		t.Fatal("the job has been answered")
	}

	p.release(record)
	sender.expect(frame.KindAck)
	caller.expect(frame.KindReply)
	reader.expect(frame.KindBatch)
	newcomer.expect(frame.KindWelcome)
	if !slices.Equal(*outcomes, []error{nil}) || !p.Drained() {
		t.Errorf("the job's outcomes are %v", *outcomes)
	}
}

func TestADuplicateIsAckedOnlyOnceItsFirstCopyIsStable(t *testing.T) {
	p := newPrimary(t)
	sender := p.connect(frame.Send, "orders")
	sender.deposit()
	first := p.batch()
	sender.deposit()
	second := p.batch()
	p.release(first - 1)
	sender.expect()
	p.release(second)
	sender.expect(frame.KindAck)
	if got := p.engine.Counters; got != (engine.Counters{Processed: 1, Duplicates: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestAJobThatWaitsForTheDiskHoldsUpNoOther(t *testing.T) {
	p := newPrimary(t)
	synced := p.submit(session.Job{Synced: true})
	plain := p.submit(session.Job{})
	record := p.batch()
	for i, progress := range []session.Progress{
		{Stable: record}, {Stable: record, Retained: record}, {Stable: record, Retained: record, Synced: record},
	} {
		p.Release(progress)
		if len(*plain)+len(*synced) != i || p.WantsSync() != (i < 2) {
			t.Fatalf("at %+v, the outcomes are %v and %v", progress, *plain, *synced)
		}
	}
}

func TestAServiceThatClosesReleasesNothing(t *testing.T) {
	p := newPrimary(t)
	sender := p.connect(frame.Send, "orders")
	sender.deposit()
	ran := p.submit(session.Job{})
	p.batch()
	waiting := p.submit(session.Job{})
	p.Close()
	sender.expect(frame.KindRefusal)
	for _, outcomes := range []*[]error{ran, waiting} {
		if len(*outcomes) != 1 || !errors.Is((*outcomes)[0], session.ErrNotLeading) {
			t.Errorf("a job's outcomes are %v", *outcomes)
		}
	}
}
