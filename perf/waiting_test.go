package main

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/errand"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

// BenchmarkWaiting times one message, on the primary and its backup together, beside few and many waiting callers and pending effects.
func BenchmarkWaiting(b *testing.B) {
	for _, work := range []struct {
		name    string
		message errand.AsksMessage
	}{
		{"plain", new(errand.Jam)},
		{"deferred-effect", new(errand.Run)},
	} {
		for _, waiting := range []int{10, 100_000} {
			b.Run(fmt.Sprint(work.name, "/", waiting), func(b *testing.B) {
				asks := newWaitingApp(b, waiting)
				for b.Loop() {
					if err := asks.Call(work.message, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// newWaitingApp returns an app with some effects that await a retry, and twice as many callers. Its clock stands still, so they stay.
func newWaitingApp(b *testing.B, waiting int) apptest.Port[errand.AsksMessage] {
	a := apptest.New(b, func() *errand.Clerk { return new(errand.Clerk) })
	apptest.Stub(a, func(_ app.Effect, m *errand.Job) (*errand.Text, error) {
		if m.Trouble == errand.TroubleFails {
			return nil, errors.New("out of order")
		}
		return new(errand.Text), nil
	})
	asks := apptest.On(a, errand.Asks)
	for i := range waiting {
		for _, m := range []errand.AsksMessage{
			&errand.Wait{Name: fmt.Sprint(i), Within: state.Some(time.Hour)},
			&errand.Run{Trouble: errand.TroubleFails},
		} {
			if err := asks.Call(m, nil); !errors.Is(err, apptest.ErrWaiting) {
				b.Fatalf("got %v, want a call that waits", err)
			}
		}
	}
	return asks
}
