package request_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
)

// primary is a till's engine, with a batch under way.
type primary struct {
	*testing.T
	request.Dispatcher
	now time.Time
}

func newPrimary(t *testing.T) *primary {
	e, err := engine.New(new(till.Handlers).Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 30, LimitBytes: 1 << 30, ChunkBytes: 64 << 10}, RecordBytes: 1 << 30, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
	})
	testkit.Must(t, err)
	p := &primary{T: t, Dispatcher: request.Dispatcher{Engine: e}, now: time.Unix(1_800_000_000, 0)}
	e.Lead()
	e.Begin(1, p.now)
	testkit.Must(t, e.Start())
	return p
}

// nextBatch makes the last batch stable, and begins another after some time.
func (p *primary) nextBatch(after time.Duration) {
	p.Engine.Seal(0, false)
	p.Engine.Channels.ReleaseAll()
	p.now = p.now.Add(after)
	p.Engine.Begin(1, p.now)
}

func encode(m app.Message) transport.Message {
	return transport.Message{Type: m.ModelID(), Payload: m.AppendTo(nil)}
}

func deposit(amount int64) transport.Message { return encode(&till.Deposit{Amount: amount}) }

// expect makes a request, and checks its outcome and a part of its payload.
func (p *primary) expect(channel string, q frame.Request, outcome frame.Outcome, text string) frame.Reply {
	p.Helper()
	q.ID = 7
	reply := p.Answer(p.Engine.Channels.Named(channel), &q)
	if reply.ID != q.ID || reply.Outcome != outcome || !strings.Contains(string(reply.Payload), text) {
		p.Fatalf("request %d got outcome %v and %q; want request %d, %v and %q", reply.ID, reply.Outcome, reply.Payload, q.ID, outcome, text)
	}
	return reply
}

// expectBalance makes a call that replies with a balance.
func (p *primary) expectBalance(q frame.Request, want int64) {
	p.Helper()
	var got till.Balance
	testkit.Must(p, got.Decode(p.expect("orders", q, frame.Done, "").Payload))
	if got.Amount != want {
		p.Fatalf("the balance is %d, want %d", got.Amount, want)
	}
}

var peek = frame.Request{Message: encode(&till.Peek{})}

func TestACallWithNoKeyRunsEachTime(t *testing.T) {
	p := newPrimary(t)
	p.expectBalance(frame.Request{Message: deposit(5)}, 5)
	p.expectBalance(frame.Request{Message: deposit(5)}, 10)
}

func TestARepeatedKeyGetsTheFirstReply(t *testing.T) {
	p := newPrimary(t)
	keyed := frame.Request{Key: "k", Message: deposit(5)}
	p.expectBalance(keyed, 5)
	p.expectBalance(frame.Request{Message: deposit(1)}, 6)
	p.nextBatch(frame.KeyLifetime - time.Second)
	p.expectBalance(keyed, 5)
	p.expect("orders", frame.Request{Key: "k", Message: deposit(6)}, frame.KeyReused, "")
	p.expectBalance(peek, 6)
	if got := p.Engine.Counters.Duplicates; got != 1 {
		t.Errorf("counted %d duplicates, want 1", got)
	}
	p.nextBatch(2 * time.Second)
	p.expectBalance(keyed, 11)
}

func TestAFailureIsRememberedUnderItsKey(t *testing.T) {
	p := newPrimary(t)
	withdraw := frame.Request{Key: "k", Message: encode(&till.Withdraw{Amount: 3})}
	p.expect("orders", withdraw, frame.Failed, "3 short")
	p.expectBalance(frame.Request{Message: deposit(10)}, 10)
	p.expect("orders", withdraw, frame.Failed, "3 short")
	p.expectBalance(peek, 10)
}

func TestOnlyAHigherSerialRunsAKeyAgain(t *testing.T) {
	p := newPrimary(t)
	p.expectBalance(frame.Request{Key: "k", Serial: 1, Message: deposit(5)}, 5)
	p.expectBalance(frame.Request{Key: "k", Serial: 2, Message: deposit(5)}, 10)
	p.expectBalance(frame.Request{Key: "k", Serial: 2, Message: deposit(5)}, 10)
	p.expect("orders", frame.Request{Key: "k", Serial: 1, Message: deposit(5)}, frame.KeyReused, "")
	p.expectBalance(peek, 10)
}

func TestAQueryIsNotRemembered(t *testing.T) {
	p := newPrimary(t)
	keyed := frame.Request{Key: "k", Message: peek.Message}
	p.expectBalance(keyed, 0)
	p.expectBalance(frame.Request{Key: "k", Message: deposit(5)}, 5)
	p.expectBalance(keyed, 5)
}

func TestACommandRunsOnlyOnTheDeadLettersChannel(t *testing.T) {
	p := newPrimary(t)
	correct := frame.Request{Verb: frame.Command, Message: encode(&till.Correct{By: 4})}
	p.expect("orders", correct, frame.Failed, "only on the dead letters' channel")
	p.expect(model.DeadLetters, correct, frame.Done, "")
	p.expectBalance(peek, 4)
}

func TestListingAndAckingAChannel(t *testing.T) {
	p := newPrimary(t)
	list := func(after transport.Position) []transport.Message {
		reply := p.expect("balances", frame.Request{Verb: frame.List, Message: transport.Message{Position: after}}, frame.Done, "")
		listed, err := frame.ParseListed(reply.Payload)
		testkit.Must(t, err)
		return listed
	}
	ack := func(at transport.Position) frame.Request {
		return frame.Request{Verb: frame.Ack, Message: transport.Message{Position: at}}
	}
	for amount := range int64(3) {
		p.expect("orders", frame.Request{Message: deposit(amount)}, frame.Done, "")
	}
	p.nextBatch(0)
	all := list(transport.Position{})
	if len(all) != 3 {
		t.Fatalf("listed %d messages, want 3", len(all))
	}
	second, last := all[1].Position, all[2].Position
	if rest := list(second); len(rest) != 1 || rest[0].Position != last {
		t.Errorf("after %v come %v, want only %v", second, rest, last)
	}
	p.expect("balances", ack(transport.Position{Epoch: last.Epoch, Seq: last.Seq + 1}), frame.Failed, "has not reached")
	p.expect("balances", ack(second), frame.Done, "")
	p.nextBatch(0)
	if got := p.Engine.Channels.Named("balances").Unacked(); got != 1 {
		t.Errorf("%d messages are unacked, want 1", got)
	}
}

func TestABatchStopsAtAFailureOnlyIfAskedTo(t *testing.T) {
	for _, c := range []struct {
		verb     frame.Verb
		outcomes []frame.Outcome
		balance  int64
	}{
		{frame.DeliverEach, []frame.Outcome{frame.Done, frame.Failed, frame.Done}, 7},
		{frame.DeliverUntilFailure, []frame.Outcome{frame.Done, frame.Failed}, 9},
	} {
		p := newPrimary(t)
		p.expectBalance(frame.Request{Message: deposit(10)}, 10)
		batch := frame.Request{Verb: c.verb, Message: transport.Message{Type: till.TypeOfWithdraw}}
		for i, amount := range []int64{1, 100, 2} {
			batch.Message.Payload = frame.AppendCall(batch.Message.Payload, string(rune('a'+i)), 0, (&till.Withdraw{Amount: amount}).AppendTo(nil))
		}
		for range 2 { // the second time, each call is a duplicate
			var outcomes []frame.Outcome
			for r := wire.NewReader(p.expect("orders", batch, frame.Done, "").Payload); r.More(); {
				outcomes = append(outcomes, frame.ReadOutcome(r).Outcome)
			}
			if !slices.Equal(outcomes, c.outcomes) {
				t.Errorf("verb %d has outcomes %v, want %v", c.verb, outcomes, c.outcomes)
			}
			p.expectBalance(peek, c.balance)
		}
	}
}

func TestAMalformedBatchIsRefused(t *testing.T) {
	p := newPrimary(t)
	call := frame.AppendCall(nil, "k", 0, deposit(5).Payload)
	p.expect("orders", frame.Request{Verb: frame.DeliverEach, Message: transport.Message{Type: till.TypeOfDeposit, Payload: call[:len(call)-1]}}, frame.Failed, "")
	p.expectBalance(peek, 0)
}
