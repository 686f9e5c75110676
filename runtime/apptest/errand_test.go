package apptest_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/errand"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
	"github.com/tandem-platform/tandem/transport/client"
)

func newErrands(t *testing.T, shards int) (*apptest.App, apptest.Port[errand.AsksMessage]) {
	a := apptest.NewSharded(t, shards, func() *errand.Clerk { return new(errand.Clerk) })
	return a, apptest.On(a, errand.Asks)
}

func expectIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func TestADeferredReplyIsGivenOnceToEveryCallerWithItsKey(t *testing.T) {
	a, asks := newErrands(t, 3)
	wait := &errand.Wait{Name: "ann"}
	first := asks.WithKey("k").Begin(wait)
	a.Failover()
	second := asks.WithKey("k").Begin(wait)
	expectIs(t, first.Result(nil), apptest.ErrWaiting)
	testkit.ExpectError(t, asks.Call(&errand.Wake{Name: "ann", Wrongly: true}, nil), "the caller awaits Text, not Wake")
	testkit.Must(t, asks.Call(&errand.Wake{Name: "ann"}, nil))
	testkit.Must(t, asks.Call(&errand.Wake{Name: "ann", Refuse: true}, nil))
	a.Advance(2 * time.Hour)
	for i, pending := range []*apptest.Pending{first, second, asks.WithKey("k").Begin(wait)} {
		var got errand.Text
		if err := pending.Result(&got); err != nil || got.Text != "hello, ann" {
			t.Errorf("caller %d got %+v, error %v", i, got, err)
		}
	}
}

func TestADeadlineIsAFinalAnswer(t *testing.T) {
	a, asks := newErrands(t, 1)
	asks = asks.WithKey("tandem-retry:k") // which would be forgotten in ten minutes, had it been answered
	wait := &errand.Wait{Name: "ann"}
	pending := asks.Begin(wait)
	a.Advance(time.Hour - 1)
	expectIs(t, asks.WithKey("tandem-retry:other").Call(&errand.Wait{Name: "bob"}, nil), apptest.ErrWaiting)
	expectIs(t, asks.Call(wait, nil), apptest.ErrWaiting)
	a.Advance(1)
	expectIs(t, pending.Result(nil), client.ErrUnanswered)
	testkit.Must(t, asks.WithKey("").Call(&errand.Wake{Name: "ann"}, nil))
	expectIs(t, asks.Call(wait, nil), client.ErrUnanswered)
}

func TestAStreamsMessageHasNoCallerToAnswer(t *testing.T) {
	a, asks := newErrands(t, 1)
	testkit.Must(t, errors.Join(asks.Send(&errand.Wait{Name: "ann"}), asks.Send(&errand.Wake{Name: "ann"})))
	testkit.ExpectError(t, asks.Send(&errand.Wait{Name: "ann"}), "the handler has run twice")
	if letters := a.DeadLetters(); len(letters) != 1 {
		t.Errorf("got %+v", letters)
	}
}

func TestAModelsErrorIsRememberedUnderItsKey(t *testing.T) {
	a, asks := newErrands(t, 1)
	for range 2 {
		err := asks.WithKey("k").Call(&errand.Wake{Name: "ann"}, nil)
		sorry, isSorry := errors.AsType[*errand.Sorry](err)
		_, isNever := errors.AsType[*errand.Never](err)
		if !isSorry || isNever || *sorry != (errand.Sorry{Name: "ann", Error_: 7}) || err.Error() != "waking: Sorry (name: ann, error: 7)" {
			t.Errorf("got %+v in %v", sorry, err)
		}
		asks.Begin(&errand.Wait{Name: "ann"}) // now the handler would succeed
		a.Failover()
	}
}

func TestAnEffectEndsWithItsAnswerARefusalOrItsLastAttempt(t *testing.T) {
	a, asks := newErrands(t, 2)
	testkit.Must(t, asks.Call(new(errand.Run), nil))
	sorry, _ := errors.AsType[*errand.Sorry](asks.Call(&errand.Run{Trouble: errand.TroubleRefuses}, nil))
	if sorry == nil || sorry.Error_ != 1 {
		t.Errorf("got %+v, want the refusal of the first attempt", sorry)
	}
	for trouble, want := range map[errand.Trouble]string{errand.TroubleFails: "out of order", errand.TroublePanics: "it panicked"} {
		pending := asks.Begin(&errand.Run{Trouble: trouble})
		a.Failover()
		a.Advance(time.Second)
		expectIs(t, pending.Result(nil), client.ErrUnanswered)
		testkit.ExpectError(t, pending.Result(nil), "from Job, which may have taken effect; attempt 3 was the last: "+want)
	}
}

func TestAnAnswerWhoseHandlerFailsIsKeptAndIsNotFetchedAgain(t *testing.T) {
	a, asks := newErrands(t, 1)
	attempts := 0
	apptest.Stub(a, func(app.Effect, *errand.Job) (*errand.Text, error) {
		attempts++
		return &errand.Text{Text: fmt.Sprint("attempt ", attempts)}, nil
	})
	testkit.Must(t, asks.Call(&errand.Jam{Jammed: true}, nil))
	pending := asks.Begin(new(errand.Run))
	a.Failover()
	letter := a.DeadLetters()[0]
	testkit.ExpectError(t, a.Retry(letter), "jammed")
	testkit.Must(t, errors.Join(asks.Call(new(errand.Jam), nil), a.Retry(letter)))
	var got errand.Text
	if err := pending.Result(&got); err != nil || got.Text != "attempt 1" || attempts != 1 || letter.Source != "effect" {
		t.Errorf("got %+v and error %v from %s, after %d attempts", got, err, letter.Source, attempts)
	}
}

func TestAMisuseUndoesAllThatItsHandlerHadBegun(t *testing.T) {
	a, asks := newErrands(t, 2)
	apptest.Stub(a, func(app.Effect, *errand.Job) (*errand.Text, error) {
		t.Error("an effect has outlived its handler")
		return new(errand.Text), nil
	})
	for how, want := range map[string]string{
		"self": "Misuse is on a channel that clients can send on", "timer": "so it cannot be a timer's", "start": "no //tandem:answer method takes it",
		"send": "channel asks only comes in", "deadline": "up to 24h", "ticket": `"nonsense" is not a ticket`, "later": "needs tx.Defer", "wrapped": "must not be wrapped",
	} {
		testkit.ExpectError(t, asks.Call(&errand.Misuse{How: how}, nil), want)
	}
	testkit.Must(t, apptest.On(a.As("ann"), errand.Asks).Call(new(errand.Who), nil))
	if minted := apptest.On(a, errand.Minted).Received(); len(minted) != 1 || *minted[0].(*errand.Mint) != (errand.Mint{Name: "ann"}) {
		t.Errorf("got %+v", minted)
	}
	testkit.ExpectError(t, apptest.On(a, errand.Minted).Send(new(errand.Mint)), "only the app itself")
	testkit.ExpectError(t, apptest.On(a, errand.Bosses).Send(new(errand.Mint)), "comes only from boss")
	testkit.Must(t, apptest.On(a.As("boss"), errand.Bosses).Send(new(errand.Mint)))
}

func TestRulesAreAppliedBeforeTheHandler(t *testing.T) {
	_, asks := newErrands(t, 1)
	cheap := errand.Line{Price: decimal.Must("0.01")}
	var got errand.Form
	testkit.Must(t, asks.Call(&errand.Form{Name: "ann", Urgent: state.Some(false), Lines: []errand.Line{cheap}}, &got))
	if got.Copies != state.Some[uint8](10) || got.Urgent != state.Some(false) || got.Lines[0].Code != errand.MustCode("misc") || got.Spare.Present {
		t.Errorf("got %+v", got)
	}
	for want, form := range map[string]errand.Form{
		"name: it is required":                               {},
		"name: its length in bytes must be at most 5":        {Name: "annabel"},
		"copies: it must be at least 1":                      {Name: "ann", Copies: state.Some[uint8](0)},
		"ratio: it must be at least 0":                       {Name: "ann", Ratio: math.NaN()},
		"lines: its number of items must be at most 2":       {Name: "ann", Lines: []errand.Line{cheap, cheap, cheap}},
		"lines[1].price: it must be at most 99.5":            {Name: "ann", Lines: []errand.Line{cheap, {Price: decimal.Must("99.51")}}},
		"spare.code: its length in bytes must be at least 2": {Name: "ann", Spare: state.Some(errand.Line{Code: errand.MustCode("x")})},
	} {
		failure, _ := errors.AsType[*client.Failure](asks.Call(&form, nil))
		if failure == nil || !failure.Invalid || failure.Cause != want {
			t.Errorf("got %+v, want %s", failure, want)
		}
	}
}
