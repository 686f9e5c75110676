package engine_test

import (
	"errors"
	"log/slog"
	"reflect"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

func TestADeadLetterIsACauseOnlyOnceItSucceeds(t *testing.T) {
	binding, failure := ledger.NewKeeper().Bind(), errors.New("not yet")
	for i, h := range binding.Handlers {
		binding.Handlers[i].Handle = func(tx *txn.Tx, payload []byte) error { return errors.Join(h.Handle(tx, payload), failure) }
	}
	e, err := engine.New(binding, engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 20, LimitBytes: 1 << 20}, RecordBytes: 1 << 20, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
	})
	if err != nil {
		t.Fatal(err)
	}
	failed := run(t, e, 5, 1)
	e.Channels.ReleaseAll()
	failure = nil
	dispatcher(e).Answer(e.Channels.Named(transport.DeadLetters), &frame.Request{Verb: frame.Retry, Message: transport.Message{Position: transport.Position{Epoch: 1, Seq: 1}}})
	retried, _ := journal.ParseRecord(e.Seal(0, false))
	causes, err := cause.Parse(nil, retried.Causes, len(retried.Ops))
	if len(failed.Causes) > 0 || err != nil || len(causes) != 1 {
		t.Fatalf("the failure has causes %x, and the retry %v, error %v", failed.Causes, causes, err)
	}
	order := ledger.Order{Action: ledger.ActionClose, Account: 25}
	want := cause.Cause{Origin: cause.Origin{Kind: cause.Retry, Channel: 1, Source: "sender", Epoch: 1}, Seq: 5, Type: ledger.TypeOfOrder, Payload: order.AppendTo(nil), End: causes[0].End}
	if !reflect.DeepEqual(causes[0], want) {
		t.Errorf("got %+v, want %+v", causes[0], want)
	}
}
