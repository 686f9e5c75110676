package app

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Tx is the transaction in which a handler runs. Pass it to the model's generated code to reach the
// state, to send on a channel or to set a timer. It is valid until the handler returns.
type Tx glue.Tx

// Now returns the time, in UTC, at which the node took the message. It never goes back, even across a
// failover or a change of the system's clock.
func (tx *Tx) Now() time.Time { return txn.Now((*txn.Tx)(tx)) }

// Caller returns the name of the token or the certificate that sent the message, or of the app for which the
// model keeps its channel. It is empty on a node that asks for no credential, and for a message that is the app's own.
func (tx *Tx) Caller() string { return tx.runtime().Requester().Name }

// TraceParent returns the W3C traceparent of the call that led to the message, or "".
func (tx *Tx) TraceParent() string { return tx.runtime().Requester().TraceParent }

// Log returns the node's logger, with attributes for the message, its caller and its trace. A line
// is written at once, on the handlers' goroutine, even if the handler goes on to fail.
func (tx *Tx) Log() *slog.Logger { return tx.runtime().Log() }

// SendSelf has the app handle a message in a later transaction, exactly once, on the shard that owns the
// message's key. One with no key stays on this shard. The messages from one key to another keep their order.
// SendSelf panics if clients could send the same message, because a channel that takes theirs carries it.
func (tx *Tx) SendSelf(m Message) { tx.runtime().SendSelf(txn.Encode((*txn.Tx)(tx), m)) }

func (tx *Tx) runtime() txn.Runtime { return txn.StateOf((*txn.Tx)(tx)).Runtime }

// Timer schedules a message to be handled later. A model's generated function Timer returns the timer
// for a message:
//
//	Timer(tx, &Expire{Hold: id}).After(10 * time.Minute)
//
// A timer is identified by its message. So any handler can reschedule or cancel it by passing an equal
// message. Timers are part of the state: a failed handler's changes to them are undone, and each timer
// fires once, whichever node is then the primary.
//
// A Timer value is valid until its handler returns.
type Timer glue.Timer

const minPeriod = time.Millisecond

// At sets the timer to fire once, at the due time or as soon after it as possible.
func (t Timer) At(due time.Time) { t.set(due, 0) }

// After sets the timer to fire once, after a delay.
func (t Timer) After(delay time.Duration) { t.set(t.now().Add(delay), 0) }

// Every sets the timer to fire after each period until it is cancelled. The timer does not drift. If it
// misses several periods in an outage, it fires once for all of them. Every panics if the period is
// under a millisecond.
func (t Timer) Every(period time.Duration) {
	if period < minPeriod {
		panic(fmt.Errorf("a timer cannot repeat every %v; the least is %v", period, minPeriod))
	}
	t.set(t.now().Add(period), period)
}

// Cancel stops the timer, and reports whether it was set.
func (t Timer) Cancel() bool {
	_, timers, key := txn.OpenTimer(txn.Timer(t))
	return timers.Cancel(key)
}

// Due returns when the timer next fires, if it is set.
func (t Timer) Due() (due time.Time, set bool) {
	_, timers, key := txn.OpenTimer(txn.Timer(t))
	if schedule, set := timers.Get(key); set {
		return time.Unix(0, schedule.Due).UTC(), true
	}
	return due, false
}

func (t Timer) now() time.Time {
	tx, _, _ := txn.OpenTimer(txn.Timer(t))
	return txn.Now(tx)
}

func (t Timer) set(due time.Time, period time.Duration) {
	tx, timers, key := txn.OpenTimer(txn.Timer(t))
	_, messageType := builtin.OpenTimerKey(key)
	txn.StateOf(tx).Runtime.CheckTimer(messageType)
	// Sub saturates where UnixNano would wrap, so the years after 2262 never come.
	nanos := max(due.Sub(time.Unix(0, 0)), 0)
	timers.Set(key, builtin.Schedule{Due: int64(nanos), Period: int64(period)})
}
