package reshard_test

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

func TestShards(t *testing.T) {
	program := launchtest.Build(t, "../../internal/testapps/tally/node")
	// They mostly wait, so all run at once, and not only one for each processor.
	var running sync.WaitGroup
	defer running.Wait()
	for name, test := range map[string]func(*world){
		"grow and shrink under load":              growAndShrink,
		"a crash halfway loses nothing":           crashHalfway,
		"shards that had got to different places": mergeUnequalMarks,
		"what would lose or reorder is refused":   refuseUnsafe,
		"a relay follows":                         relayFollows,
		"groups read apart":                       groupsReadApart,
		"subscribers harm nobody":                 subscribersHarmNobody,
		"clients follow new addresses":            clientsFollowAddresses,
		"an operator's mistakes lose nothing":     operatorsMistakes,
		"another shard's key is refused":          anotherShardsKeyIsRefused,
		"misplaced entries are kept":              misplacedEntriesAreKept,
		"a site is lost halfway":                  loseASiteHalfway,
		"a backup taken halfway is finished":      restoreHalfway,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(newWorld(t, program)) }) })
	}
}

func (w *world) startBoth(keepers, spareKeepers, spareEchoes int) (keeper, echo launch.Shards, l *load) {
	keeper = w.start("keeper", keepers, spareKeepers, "--subscribers=totals=echo,audit")
	echo = w.start("echo", 1, spareEchoes, "--subscribe=totals:echo="+keeper[0].Addresses()+"?@type=Total")
	return keeper, echo, w.startLoad(keeper[0], echo[0])
}

func growAndShrink(w *world) {
	keeper, echo, l := w.startBoth(2, 1, 1)
	for _, to := range []launch.Shards{keeper, echo, keeper[:1], echo[:1], keeper} {
		l.advance()
		w.reshard(to)
	}
	l.advance()
	l.finish(keeper)
}

func crashHalfway(w *world) {
	keeper, _, l := w.startBoth(2, 1, 0)
	l.advance()
	copies := 0
	err := w.reshardWith(keeper.Addresses(), copying, func(cutOff func()) {
		if copies++; copies == 2 {
			cutOff()
		}
	})
	expectError(w.T, err, "reshard it again")
	expectError(w.T, reshard.Abort(w.ctx, keeper.Addresses(), reshard.Options{Client: w.options}), "can only be finished")
	if status := w.status(keeper[1]); status.Shard != 1 || status.Shards != 2 || status.Resharding != keeper.Addresses() {
		w.Errorf("halfway, a shard's status is %+v", status)
	}
	_, err = reshard.Run(w.ctx, keeper[:2].Addresses(), reshard.Options{Client: w.options})
	expectError(w.T, err, "is under way")
	for _, pair := range keeper {
		w.primary(pair)
		for _, n := range pair {
			n.Kill()
		}
		for _, n := range pair {
			must(w.T, n.Start())
		}
	}

	// The second time, a primary is killed as soon as it has taken some of a copy.
	victim, killed := w.primary(keeper[2]), make(chan error, 1)
	err = w.reshardWith(keeper.Addresses(), copying, func(func()) {
		if copies++; copies == 3 {
			before := w.status(keeper[2]).Record
			go func() {
				err := victim.Await(w.ctx, func(s admin.Status) bool { return s.Record > before })
				victim.Kill()
				killed <- err
			}()
		}
	})
	must(w.T, err)
	must(w.T, <-killed)
	must(w.T, victim.Start())
	w.reshard(keeper) // once more changes nothing
	l.advance()
	l.finish(keeper)
}

// accountOn returns a name that belongs to one of two shards.
func accountOn(index int) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint("account-", i); int(shard.OwnersAmong(2)[shard.Of([]byte(name))]) == index {
			return name
		}
	}
}

// forward gives a shard the start of a log whose messages go to two in turn.
func (w *world) forward(to launch.Pair, length uint64) *client.Forwarder {
	options := w.options
	options.Name, options.OneShard = "log", true
	f, err := client.Forward(w.ctx, to.Addresses(), tally.Adds.Name(), options)
	must(w.T, err)
	f.Prove(transport.Position{Epoch: 7, Seq: 200*length - 199}, proofAfter(length))
	for i := range length {
		add := tally.Add{Account: accountOn(int(i % 2))}
		must(w.T, f.Send(w.ctx, transport.Message{Position: transport.Position{Epoch: 7, Seq: 200*i + 1}, Type: tally.TypeOfAdd, Payload: add.AppendTo(nil)}))
	}
	must(w.T, f.Close(w.ctx))
	return f
}

func proofAfter(length uint64) transport.Proof {
	return transport.Proof{{Epoch: length, Seq: 1000 - length}, {Epoch: 10 * length}}
}

func (w *world) expectCounts(from launch.Pair, options client.Options, want map[string][2]uint64) {
	w.Helper()
	totals, err := tally.Totals.Subscribe(w.ctx, from.Addresses(), options)
	must(w.T, err)
	defer totals.Close()
	w.readCounts(totals, want)
}

func (w *world) readCounts(totals tally.TotalsSubscriber, want map[string][2]uint64) {
	w.Helper()
	for ; len(want) > 0; totals.Ack() {
		m, err := totals.Next(w.ctx)
		must(w.T, err)
		total := m.(*tally.Total)
		span := want[total.Account]
		if want[total.Account] = [2]uint64{span[0] + 1, span[1]}; total.Count != span[0] {
			w.Fatalf("got %+v, want the count %d", total, span[0])
		} else if span[0] == span[1] {
			delete(want, total.Account)
		}
	}
}

func mergeUnequalMarks(w *world) {
	keeper := w.start("keeper", 2, 0)
	w.forward(keeper[0], 20)
	w.forward(keeper[1], 6)
	w.expectCounts(keeper[1], w.options, map[string][2]uint64{accountOn(0): {1, 10}, accountOn(1): {1, 3}})
	w.reshard(keeper[:1])
	merged := w.forward(keeper[0], 24)
	if merged.Resume().Seq != 1001 || merged.Proof() != proofAfter(20) {
		w.Errorf("it resumes after %v with the proof %v, want the slower shard's 1001 and the faster one's proof", merged.Resume(), merged.Proof())
	}
	if proof := w.forward(keeper[0], 24).Proof(); proof != proofAfter(24) {
		w.Errorf("the next proof is %v", proof)
	}
	w.expectCounts(keeper[1], w.options, map[string][2]uint64{accountOn(0): {11, 12}, accountOn(1): {4, 12}})
	if status := w.status(keeper[0]); status.Processed != 10+2+9 {
		w.Errorf("it has processed %d", status.Processed)
	}
}

func (w *world) sendTo(pair launch.Pair, oneShard bool, messages ...tally.AddsMessage) {
	options := w.options
	options.OneShard = oneShard
	adds, err := tally.Adds.Dial(w.ctx, pair.Addresses(), options)
	must(w.T, err)
	for _, m := range messages {
		must(w.T, adds.Send(w.ctx, m))
	}
	must(w.T, adds.Close(w.ctx))
}

func refuseUnsafe(w *world) {
	keeper, stranger := w.start("keeper", 2, 1), w.start("keeper", 1, 0)
	try := func(to launch.Shards, force bool) error {
		_, err := reshard.Run(w.ctx, to.Addresses(), reshard.Options{Client: w.options, Force: force})
		return err
	}
	expectError(w.T, try(keeper[1:], false), "the first in the list is shard 1")
	expectError(w.T, try(launch.Shards{keeper[0], keeper[2], keeper[1]}, false), "listed as shard 1 was started as shard 2")
	_, err := tally.Adds.Dial(w.ctx, stranger.Addresses()+"/"+keeper[1].Addresses(), w.options)
	expectError(w.T, err, "this is shard 0 of 1, and the client takes it for shard 0 of 2")

	w.sendTo(keeper[1], true, &tally.Raise{})
	expectError(w.T, try(keeper, false), "not all handled the same broadcasts")
	w.sendTo(keeper[0], true, &tally.Add{Account: accountOn(1)}) // so the app was not left paused
	must(w.T, w.primary(keeper[0]).Admin.DeadLetters(w.ctx, func(letter admin.DeadLetter) error {
		expectError(w.T, fmt.Errorf("%s", letter.Cause), "its key belongs to shard 1, and this is shard 0 of 2")
		return nil
	}))
	expectError(w.T, try(keeper, false), "shard 0 has 1 unread messages on channel dead-letters")
	must(w.T, try(keeper, true))
}

func relayFollows(w *world) {
	keeper := w.start("keeper", 1, 1)
	listener, err := new(net.ListenConfig).Listen(w.ctx, "tcp", "127.0.0.1:0")
	must(w.T, err)
	ctx, stop := context.WithCancel(w.ctx)
	relayed := make(chan error)
	go func() {
		relayed <- client.Relay(ctx, listener, keeper[0].Addresses(), tally.Adds.Name(), nil, w.options)
	}()
	defer func() { stop(); must(w.T, <-relayed) }()
	adds, err := tally.Adds.Dial(w.ctx, listener.Addr().String(), w.options)
	must(w.T, err)
	for count := range uint64(3) {
		w.reshard(keeper[:1+count%2])
		must(w.T, adds.Send(w.ctx, &tally.Add{Account: accountOn(0)}))
		must(w.T, adds.Send(w.ctx, &tally.Add{Account: accountOn(1)}))
		w.expectCounts(keeper[0], w.options, map[string][2]uint64{accountOn(0): {count + 1, count + 1}, accountOn(1): {count + 1, count + 1}})
	}
	must(w.T, adds.Close(w.ctx))
}

func groupsReadApart(w *world) {
	pair := w.start("keeper", 1, 0, "--subscribers=totals=billing,audit")[0]
	in := func(group, filter string) client.Options {
		return client.Options{Logger: w.options.Logger, Group: group, Filter: filter}
	}
	for want, options := range map[string]client.Options{
		"kept for the groups audit, billing; name one": in("", ""),
		`did you mean "audit"?`:                        in("adit", ""),
		`has no field "acount"`:                        in("audit", "acount=a"),
	} {
		_, err := tally.Totals.Subscribe(w.ctx, pair.Addresses(), options)
		expectError(w.T, err, want)
	}
	w.sendTo(pair, false, &tally.Add{Account: "a"}, &tally.Add{Account: "b"}, &tally.Add{Account: "a"})
	primary := w.primary(pair)
	billing, err := tally.Totals.Subscribe(w.ctx, pair.Addresses(), in("billing", ""))
	must(w.T, err)
	w.readCounts(billing, map[string][2]uint64{"a": {1, 2}, "b": {1, 1}})

	// An ack is not confirmed. It leaves in this Next, and so is in a record no later than the second message's.
	w.sendTo(pair, false, &tally.Add{Account: "b"})
	_, err = billing.Next(w.ctx)
	must(w.T, err)
	w.sendTo(pair, false, &tally.Add{Account: "b"})
	primary.Kill()
	billing.Close()
	w.expectCounts(pair, in("billing", ""), map[string][2]uint64{"b": {2, 3}})
	w.expectCounts(pair, in("audit", "account=b"), map[string][2]uint64{"b": {1, 3}})
	must(w.T, primary.Start())
	must(w.T, w.primary(pair).Await(w.ctx, func(s admin.Status) bool { return s.OutboxMessages["totals"] == 0 }))
}
