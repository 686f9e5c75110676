// Package echo is the app that is put between two topics.
package echo

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Handlers answer each ping.
type Handlers struct{}

// New returns the handlers.
func New() *Handlers { return new(Handlers) }

// OnPing counts, so that a ping handled twice shows even if its pong is dropped as a repeat.
//
//tandem:handler
func (*Handlers) OnPing(tx *app.Tx, m *Ping) error {
	handled := State(tx).Handled() + 1
	State(tx).SetHandled(handled)
	Pongs.Send(tx, &Pong{Key: m.Key, Number: m.Number, Due: m.Due, Handled: handled, Padding: make([]byte, m.AnswerBytes)})
	return nil
}
