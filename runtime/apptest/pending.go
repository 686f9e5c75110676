package apptest

import (
	"errors"

	"github.com/tandem-platform/tandem/runtime/glue"
)

// ErrWaiting is the error for a call whose handler has deferred its reply, which has yet to come.
var ErrWaiting = errors.New("the reply has been deferred, and has yet to come")

// Pending is a call that may yet be waiting for its reply.
type Pending struct{ outcome }

// Result returns the call's error, or [ErrWaiting]. On success it decodes the reply into reply, unless reply is nil.
func (p *Pending) Result(reply glue.Message) error { return p.decode(reply) }

// await runs all that a call has led to, and follows its reply if that has been deferred.
func (c *cluster) await(got outcome) Pending {
	if got.ticket == "" {
		c.runUntil(c.now)
		return Pending{got}
	}
	return *c.follow(got)
}

func (c *cluster) follow(got outcome) *Pending {
	pending := &Pending{got}
	if got.ticket != "" {
		c.awaited[got.ticket] = append(c.awaited[got.ticket], pending)
	}
	c.runUntil(c.now)
	return pending
}

func (p *pair) noteAnswers() {
	for _, answered := range p.primary.Waiters.TakeAnswered() {
		for _, pending := range p.awaited[answered.Ticket] {
			pending.outcome = outcomeOf(&answered.Reply)
		}
		delete(p.awaited, answered.Ticket)
	}
}
