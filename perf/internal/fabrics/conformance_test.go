package fabrics

import (
	"errors"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
)

type cases map[string]func(*rig)

var (
	everywhere = cases{"order": order, "redelivery": redelivery, "failover": failover, "backpressure": backpressure, "oversize": oversize}
	onBrokers  = cases{"json": plainJSON, "publishers": severalPublishers, "filter": filtered}
	onLogs     = cases{"fencing": fencing, "retention": retention, "resumption": resumption, "late": lateStart}

	onSlowLinks   = cases{"slow": slowLink}
	onChangedLogs = cases{"copied": copiedLog, "remade": remadeLog}
)

func TestConformance(t *testing.T) {
	t.Parallel()
	var kinds sync.WaitGroup // they mostly wait, so -parallel is no limit for them
	defer kinds.Wait()
	kinds.Go(func() {
		t.Run("tcp", func(t *testing.T) { runCases(t, Kind{}, nil, everywhere, onSlowLinks, cases{"restart": restart}) })
	})
	for _, kind := range All() {
		kinds.Go(func() { t.Run(kind.Name, func(t *testing.T) { conform(t, kind) }) })
	}
}

func conform(t *testing.T, kind Kind) {
	launchtest.Need(t, kind.Find())
	dir := t.TempDir()
	group, ctx, _ := newGroup(t)
	server, err := kind.Start(ctx, group, dir)
	if err != nil {
		t.Fatal(err)
	}
	runCases(t, kind, server, everywhere, onBrokers, onSlowLinks)
	if rabbit, ok := server.(*rabbitServer); ok {
		rabbit.testOwn(t)
	}
	if kind.Log {
		runCases(t, kind, server, onLogs, onChangedLogs)
	}
	runCases(t, kind, server, cases{"restart": restart}) // alone, since it would disturb the rest
}

func runCases(t *testing.T, kind Kind, server Server, sets ...cases) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, set := range sets {
		running.Go(func() {
			for name, run := range set {
				t.Run(name, func(t *testing.T) { run(newRig(t, kind, server)) })
			}
		})
	}
}

func order(r *rig) {
	r.startAlone("echo", r.bridged())
	s := r.dial()
	r.publish(s, 3000)
	r.expectAll(s, r.subscribe(nil))
}

// redelivery gives a reader's successor all that was not acked, less what it says that it has had.
func redelivery(r *rig) {
	r.startAlone("echo", r.bridged())
	s, first := r.dial(), r.subscribe(nil)
	r.publish(s, 200)
	r.must(r.take(first, 50, false))
	r.must(first.Close())

	r.next, r.handled = [keys]uint64{}, map[uint64]bool{}
	second := r.subscribe(nil)
	r.must(r.take(second, 100, false))
	r.must(second.Close())
	r.expectAll(s, r.subscribe(second))
}

// failover takes away a primary that is on both sides: it consumes one topic, and publishes
// to another. The second is only frozen, and wakes in the belief that it still leads.
func failover(r *rig) {
	r.startPair(r.bridged())
	r.underLoad(func() {
		primary, _, err := r.pair.Roles(r.ctx)
		r.must(err)
		primary.Kill()
		r.must(primary.Start())
	}, func() {
		primary, backup, err := r.pair.Roles(r.ctx)
		r.must(err)
		thaw := freeze(r, primary)
		r.must(backup.Await(r.ctx, func(s admin.Status) bool { return s.Role == admin.Primary }))
		thaw()
	})
}

// restart kills the broker. Direct TCP has only the app to kill.
func restart(r *rig) {
	n := r.startAlone("echo", r.bridged())
	switch server := r.server.(type) {
	case nil:
		r.underLoad(func() { n.Kill(); r.must(n.Start()) })
	case *NATSCluster:
		killLeader := func() {
			leader, _, err := server.Leader(r.ctx, r.pongs.name)
			r.must(err)
			leader.Kill()
		}
		r.underLoad(killLeader, func() { r.must(server.Restart(r.ctx)) })
	default:
		r.underLoad(func() { r.must(server.Restart(r.ctx)) })
	}
}

// backpressure leaves the pongs unread, until the app stops taking pings.
func backpressure(r *rig) {
	const count = 200
	r.startAlone("echo", r.consuming())
	s, sent := r.dial(), make(chan error, 1)
	go func() { sent <- r.send(s, count, echo.Ping{Padding: make([]byte, 48<<10), AnswerBytes: 256 << 10}) }()
	r.awaitStatus(func(status admin.Status) bool {
		if status.Processed >= count {
			r.Fatal("the app took every ping")
		}
		return status.FullOutbox == "pongs"
	})
	from := r.subscribeDirectly(nil)
	r.must(r.take(from, count, true))
	r.must(<-sent)
	r.expectAll(s, from)
}

// oversize has the app send a message that is within Tandem's limit, and over a broker's.
func oversize(r *rig) {
	n := r.startAlone("echo", r.bridged())
	s, from := r.dial(), r.subscribe(nil)
	if err := s.Send(r.ctx, echo.TypeOfPing, make([]byte, transport.MaxMessageBytes+1)); !errors.Is(err, transport.ErrTooLarge) {
		r.Errorf("a message over Tandem's limit got %v", err)
	}
	r.must(r.send(s, keys, echo.Ping{Padding: make([]byte, MaxBytes/8), AnswerBytes: MaxBytes / 8}))
	r.must(r.take(from, keys, true))
	r.awaitStatus(func(status admin.Status) bool { return r.server == nil || status.OutboxMessages["pongs"] == 0 })
	r.must(r.send(s, 1, echo.Ping{AnswerBytes: 2 * MaxBytes}))
	r.must(s.Flush(r.ctx))
	r.awaitStatus(func(status admin.Status) bool { return status.Processed == keys+1 })
	r.publish(s, keys-1)
	if r.server != nil {
		r.awaitLog("over the broker's limit")
		r.awaitStatus(func(status admin.Status) bool { return status.OutboxMessages["pongs"] == keys })
		r.must(n.Stop())
		r.startAlone("echo", r.consuming())
		from = r.subscribeDirectly(nil)
	}
	r.expectAll(s, from)
}
