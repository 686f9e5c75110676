package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

const tellers = 6

// shardTraffic is the load on a sharded app. Each sender has accounts of its own, and only
// the first broadcasts, so the result of every message is known when it is sent.
type shardTraffic struct {
	*world
	senders []*shardSender
	caller  *shardCaller
	checker *shardChecker
	wires   *wireTraffic

	accounts int           // for each sender
	interval time.Duration // between bursts; zero stops them
	bumps    [tellers]uint64
}

func newShardTraffic(a *App) *shardTraffic {
	n := a.network
	t := &shardTraffic{world: n.world, checker: newShardChecker(n.world), accounts: oneOf(n.world, 3, 20, 60)}
	for i := range 1 + n.random.IntN(2) {
		t.senders = append(t.senders, a.newSender(fmt.Sprint("sender", i), "adds"))
	}
	t.caller = a.newCaller("caller", "calls")
	t.wires = newWireTraffic(a, t.checker)
	a.subscribe("totals", t.checker.onOutput)
	return t
}

func (t *shardTraffic) start(interval time.Duration) {
	t.interval = interval
	t.burst()
}

func (t *shardTraffic) stop() { t.interval = 0 }

func (t *shardTraffic) burst() {
	if t.interval == 0 {
		return
	}
	sender := t.random.IntN(len(t.senders))
	for range oneOf(t.world, 1, 1, 2, 8) {
		note := strings.Repeat("x", oneOf(t.world, 0, 0, 10, 100))
		t.add(sender, tally.Add{Account: fmt.Sprintf("%d-%d", sender, t.random.IntN(t.accounts)), Remind: t.chance(0.2), Note: note})
	}
	if t.chance(0.05) {
		t.checker.expectRaise()
		t.senders[0].send(tally.TypeOfRaise, new(tally.Raise).AppendTo(nil))
	}
	if len(t.caller.queue) == 0 {
		t.bump(t.random.Int32N(tellers))
	}
	t.wires.send()
	t.after(t.about(t.interval), t.burst)
}

func (t *shardTraffic) add(sender int, add tally.Add) {
	t.checker.expectAdd(sender, add)
	t.senders[sender].send(tally.TypeOfAdd, add.AppendTo(nil))
}

func (t *shardTraffic) bump(teller int32) {
	t.bumps[teller]++
	want := t.bumps[teller]
	bump := tally.Bump{Teller: teller}
	t.caller.call(shardCall{message: transport.Message{Type: tally.TypeOfBump, Payload: bump.AppendTo(nil)}, check: t.succeeds(func(reply []byte) {
		var got tally.Bumps
		err := got.Decode(reply)
		if err != nil || got.Count != want {
			t.failf("bump %d of teller %d made the count %d, error %v", want, teller, got.Count, err)
		}
	})})
}

func (t *shardTraffic) touchEveryKey() {
	for _, account := range t.checker.accounts {
		t.add(account.sender, tally.Add{Account: account.next.Account})
	}
	for teller := range int32(tellers) {
		t.bump(teller)
	}
}

// survey expects each shard to hold its own accounts and no others, and every broadcast once.
func (t *shardTraffic) survey(shards int) {
	for index := range shards {
		want := t.checker.census(shard.Place{Index: index, Count: shards})
		survey := transport.Message{Type: tally.TypeOfSurvey, Payload: new(tally.Survey).AppendTo(nil)}
		t.caller.call(shardCall{message: survey, onShard: new(index), check: t.succeeds(func(reply []byte) {
			var got tally.Census
			err := got.Decode(reply)
			if err != nil || got != want {
				t.failf("shard %d of %d has %+v, want %+v; error %v", index, shards, got, want, err)
			}
		})})
	}
}

// done reports whether all that was sent has been acked, answered and seen.
func (t *shardTraffic) done() bool {
	unacked := slices.ContainsFunc(t.senders, func(s *shardSender) bool { return s.acked < uint64(len(s.messages)) })
	return !unacked && len(t.caller.queue) == 0 && t.wires.done() && t.checker.complete()
}

// succeeds fails the run for any outcome but a reply.
func (w *world) succeeds(check func(reply []byte)) func(frame.Reply, bool) {
	return func(reply frame.Reply, _ bool) {
		if reply.Outcome != frame.Done {
			w.failf("a call was answered with %+v: %s", reply, reply.Payload)
			return
		}
		check(reply.Payload)
	}
}
