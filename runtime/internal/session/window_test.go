package session_test

import (
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

func TestCallsThatComeTogetherRunOnceAndInOrderWhereverABatchEnds(t *testing.T) {
	const calls = 200
	p := newPrimary(t)
	caller := p.connect(frame.Call, "orders")
	var frames []byte
	for id := range int32(calls) {
		order := ledger.Order{Action: ledger.ActionDeposit, Account: id % 7, Amount: int64(id)}
		q := frame.Request{ID: uint64(id), Message: transport.Message{Type: ledger.TypeOfOrder, Payload: order.AppendTo(nil)}}
		if id%50 == 49 {
			q.Verb = frame.DeliverEach
			q.Message.Payload = frame.AppendCall(nil, "key", q.ID, q.Message.Payload)
		}
		frames = q.AppendTo(frames)
	}
	caller.say(frames)

	batches := 0
	for answered := uint64(0); answered < calls; batches++ {
		if batches == calls {
			t.Fatalf("only %d calls were answered", answered)
		}
		p.release(p.batch())
		for b, _ := caller.Next(); b != nil; b, _ = caller.Next() {
			reply, err := frame.ParseReply(b)
			if err != nil || reply.ID != answered || reply.Outcome != frame.Done {
				t.Fatalf("reply %d is %+v, with error %v", answered, reply, err)
			}
			answered++
		}
	}
	var total int64
	must(t, p.engine.RunLocal(func(tx *txn.Tx) error {
		for _, account := range ledger.State((*app.Tx)(tx)).Accounts().All() {
			total += account.Balance()
		}
		return nil
	}, true))
	if want := int64(calls * (calls - 1) / 2); total != want || batches < 3 {
		t.Errorf("the accounts have %d after %d batches, want %d after several", total, batches, want)
	}
}
