// Package errand is the app on which deferred replies, effects, errors and the rules of channels are tested.
package errand

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Clerk has the handlers.
type Clerk struct {
	// Hung ends the jobs that hang, which ignore their contexts.
	Hung <-chan struct{}
}

//tandem:handler
func (*Clerk) onWait(tx *app.Tx, m *Wait) (*Text, error) {
	if _, waiting := State(tx).Tickets().Get(m.Name); waiting {
		return nil, errors.New("the handler has run twice")
	}
	State(tx).Tickets().Put(m.Name, tx.Defer(m.Within.Value))
	return nil, app.Later
}

//tandem:handler
func (*Clerk) onWake(tx *app.Tx, m *Wake) error {
	ticket, waiting := State(tx).Tickets().Get(m.Name)
	switch {
	case !waiting:
		return fmt.Errorf("waking: %w", &Sorry{Name: m.Name, Error_: 7})
	case m.Refuse:
		return tx.Refuse(ticket, &Sorry{Name: m.Name})
	case m.Wrongly:
		return tx.Reply(ticket, m)
	}
	return tx.Reply(ticket, &Text{Text: "hello, " + m.Name})
}

//tandem:handler
func (*Clerk) onWakeAll(tx *app.Tx, _ *WakeAll) (err error) {
	for name, ticket := range State(tx).Tickets().All() {
		err = errors.Join(err, tx.Reply(ticket, &Text{Text: "hello, " + name}))
	}
	return err
}

//tandem:handler
func (*Clerk) onRun(tx *app.Tx, m *Run) (*Text, error) {
	tx.Start(&Job{Trouble: m.Trouble, Ticket: tx.Defer(time.Hour)})
	return nil, app.Later
}

//tandem:effect concurrency=2 timeout=20ms attempts=3 backoff=1ms
func (c *Clerk) work(_ context.Context, e app.Effect, m *Job) (*Text, error) {
	e.Log.Info("working")
	switch m.Trouble {
	case TroubleHangs:
		<-c.Hung
	case TroublePanics:
		panic("a secret")
	case TroubleFails:
		return nil, errors.New("out of order")
	case TroubleRefuses:
		return nil, &Sorry{Error_: int32(e.Attempt)}
	}
	return &Text{Text: e.TraceParent}, nil
}

//tandem:answer
func (*Clerk) onWorked(tx *app.Tx, m *Job, text *Text, err error) error {
	switch {
	case State(tx).Jammed():
		return errors.New("jammed")
	case err != nil:
		return tx.Refuse(m.Ticket, err)
	}
	tx.Log().Info("worked")
	return tx.Reply(m.Ticket, text)
}

//tandem:handler
func (*Clerk) onJam(tx *app.Tx, m *Jam) error {
	State(tx).SetJammed(m.Jammed)
	return nil
}

//tandem:handler
func (*Clerk) onWho(tx *app.Tx, _ *Who) (*Text, error) {
	tx.SendSelf(&Mint{Name: tx.Caller()})
	return &Text{Text: tx.Caller()}, nil
}

//tandem:command
func (*Clerk) onText(tx *app.Tx, _ *Text) (*Text, error) {
	tx.SendSelf(&Mint{Name: tx.Caller()})
	return &Text{Text: tx.Caller()}, nil
}

//tandem:handler
func (*Clerk) onMint(tx *app.Tx, m *Mint) error {
	Minted.Send(tx, m)
	return nil
}

//tandem:handler
func (*Clerk) onBoom(*app.Tx, *Boom) error { panic("a secret") }

//tandem:handler
func (*Clerk) onForm(_ *app.Tx, m *Form) (*Form, error) { return m, nil }

//tandem:handler
func (*Clerk) onMisuse(tx *app.Tx, m *Misuse) error {
	tx.Start(&Job{})
	tx.SendSelf(&Mint{Name: "undone"})
	switch m.How {
	case "self":
		tx.SendSelf(m)
	case "timer":
		Timer(tx, m).After(time.Second)
	case "start":
		tx.Start(m)
	case "send":
		Asks.Send(tx, m)
	case "deadline":
		tx.Defer(48 * time.Hour)
	case "ticket":
		return tx.Reply("nonsense", nil)
	case "later":
		return app.Later
	case "wrapped":
		tx.Defer(time.Second)
		return fmt.Errorf("wrapped: %w", app.Later)
	}
	return nil
}
