// Package apptest runs an app's handlers in a unit test, with no socket, file or goroutine.
//
// [New] starts an app with an empty state, and [On] returns one of its channels, on which a test can
// send messages and read what the app has sent:
//
//	a := apptest.New(t, newShop)
//	err := apptest.On(a, shop.Orders).Send(&shop.Order{Item: "tea"})
//	a.Failover()
//	a.Advance(time.Hour)
//	receipts := apptest.On(a, shop.Receipts).Received()
//
// The handlers run on the same engine as in production, and every change is replicated to a backup in
// memory. So [App.Failover] exposes any data that the app wrongly keeps outside its state. The clock
// moves only when the test calls [App.Advance], which also fires the timers.
//
// Each method returns once the app has done all that it can without time passing: it has handled its
// messages to itself, and run its effects, on the test's goroutine. [Stub] and [Link] stand in for
// the systems that those call.
//
// Errors from handlers are returned to the test. A misuse of this package, such as naming a channel
// that the app does not have, fails the test at once.
package apptest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/transport/shard"
)

// App is an app under test: a primary and a backup for each shard, and a clock. It is for one
// goroutine.
type App struct {
	*cluster
	// reach is the shards that take messages and are read: all, or the one that OnShard chose.
	reach     []*pair
	requester frame.Requester
}

// cluster is the state that an App shares with the Apps that its OnShard method returns.
type cluster struct {
	t          testing.TB
	bind       func() glue.Binding
	pairs      []*pair // by shard
	owners     *shard.Owners
	now        time.Time
	replicated int
	stand      []func(*glue.Binding) // each puts something in the place of some effects
	awaited    map[string][]*Pending // by ticket

	payload, packed []byte
	last            delivery
}

// New starts an app with an empty state, and runs its start hooks. Its clock
// stands at the start of 2030, UTC, until the test moves it.
func New[H app.Handlers](t testing.TB, newHandlers func() H) *App {
	t.Helper()
	return NewSharded(t, 1, newHandlers)
}

// NewSharded is like [New], for an app that is split into 1 to 256 shards. Each message goes to the
// shard to which a client would send it, and a handler that uses another shard's key fails, as it would
// in production.
func NewSharded[H app.Handlers](t testing.TB, shards int, newHandlers func() H) *App {
	t.Helper()
	c := &cluster{t: t, bind: func() glue.Binding { return newHandlers().Bind() }, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	c.awaited = map[string][]*Pending{}
	if shards < 1 || shards > shard.MaxShards {
		c.must(fmt.Errorf("an app has from 1 to %d shards, not %d", shard.MaxShards, shards))
	}
	c.owners = shard.OwnersAmong(shards)
	for index := range shards {
		c.pairs = append(c.pairs, c.newPair(index, shards))
	}
	c.runUntil(c.now)
	return &App{cluster: c, reach: c.pairs}
}

// OnShard returns the app as a client of only one shard sees it. Every message and command goes to
// that shard, and only its output, dead letters and metrics are read. Failover fails over only that shard.
func (a *App) OnShard(index int) *App {
	a.t.Helper()
	if index < 0 || index >= len(a.pairs) {
		a.must(fmt.Errorf("the app has %d shards, so none is number %d", len(a.pairs), index))
	}
	return &App{cluster: a.cluster, reach: a.pairs[index : index+1], requester: a.requester}
}

// As returns the app as a client that has a name sees it. Its handlers get the name from tx.Caller.
func (a *App) As(caller string) *App {
	return &App{cluster: a.cluster, reach: a.reach, requester: frame.Requester{Name: caller}}
}

func (c *cluster) must(err error) {
	if err != nil {
		c.t.Helper()
		c.t.Fatalf("apptest: %v", err)
	}
}

// Now returns the time that handlers see.
func (a *App) Now() time.Time { return a.now }

// Advance moves the clock forward by d. Each timer that falls due on the way fires, and sees its own
// due time as tx.Now(). So do the retries of effects, and the deadlines of deferred replies.
func (a *App) Advance(d time.Duration) {
	a.t.Helper()
	a.runUntil(a.now.Add(max(d, 0)))
}

// Failover replaces the primary with its backup, and builds a new backup from a snapshot. The backup
// has run no handlers, only hooks, so whatever the app wrongly keeps outside its state is gone
// afterwards.
func (a *App) Failover() {
	a.t.Helper()
	for _, p := range a.reach {
		p.failover()
	}
	a.runUntil(a.now)
}

// Upgrade simulates a rolling upgrade, or a rollback, of every shard. It fails over to a backup that runs
// newHandlers, which may be generated from another version of the model, and runs its migrations. If that
// program cannot take the current state, Upgrade returns the reason and changes nothing.
func Upgrade[H app.Handlers](a *App, newHandlers func() H) error {
	a.t.Helper()
	old := a.bind
	a.bind = func() glue.Binding { return newHandlers().Bind() }
	var upgraded []*engine.Engine
	for _, p := range a.pairs {
		upgraded = append(upgraded, p.newEngine())
		if err := p.copyTo(upgraded[len(upgraded)-1]); err != nil {
			a.bind = old
			return err
		}
	}
	for i, p := range a.pairs {
		p.backup.Close()
		p.adoptBackup(upgraded[i])
		p.failover()
	}
	a.runUntil(a.now)
	return nil
}

// Redeliver gives the app the last message again, as its sender would after losing the ack.
func (a *App) Redeliver() {
	a.t.Helper()
	if a.last.channel == "" {
		a.must(errors.New("nothing has been sent that could be delivered again"))
	}
	a.deliver()
}

// Replicated returns how many bytes the app has replicated to its backups so far.
func (a *App) Replicated() int { return a.replicated }
