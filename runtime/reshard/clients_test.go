package reshard_test

import (
	"context"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
)

// soon bounds what would otherwise hang until the test's end.
func (w *world) soon() context.Context {
	ctx, cancel := context.WithTimeout(w.ctx, 30*time.Second)
	w.Cleanup(cancel)
	return ctx
}

func (w *world) subscribeToOne(addresses, name string) *client.Subscriber {
	w.Helper()
	s, err := client.Subscribe(w.soon(), addresses, tally.Totals.Name(), client.Options{Logger: w.options.Logger, Name: name, OneShard: true})
	must(w.T, err)
	w.Cleanup(func() { s.Close() })
	return s
}

func subscribersHarmNobody(w *world) {
	keeper := w.start("keeper", 2, 0)
	w.sendTo(keeper[0], false, &tally.Add{Account: accountOn(0)}, &tally.Add{Account: accountOn(1)})
	second := w.subscribeToOne(keeper[1].Addresses(), "")
	m, err := second.Next(w.ctx)
	must(w.T, err)

	// One that waits its turn has won shard 0, as it may in a failover, and cannot have shard 1.
	first, waiting := w.subscribeToOne(keeper[0].Addresses(), "waiting"), make(chan error)
	ctx, giveUp := context.WithCancel(w.ctx)
	defer giveUp()
	go func() {
		_, err := tally.Totals.Subscribe(ctx, keeper.Addresses(), client.Options{Logger: w.options.Logger, Name: "waiting"})
		waiting <- err
	}()
	for err == nil {
		_, err = first.Next(w.ctx)
	}
	expectError(w.T, err, "has taken the name")
	first = w.subscribeToOne(keeper[0].Addresses(), "")
	giveUp()
	expectError(w.T, <-waiting, "canceled")
	first.Close()
	second.Close()

	// A position of shard 1 must not pass for an ack on shard 0.
	_, err = tally.Totals.Subscribe(w.ctx, keeper.Addresses(), client.Options{Logger: w.options.Logger, After: m.Position})
	expectError(w.T, err, "one shard at a time")
	_, err = w.subscribeToOne(keeper[0].Addresses(), "").Next(w.soon())
	must(w.T, err)
}

func clientsFollowAddresses(w *world) {
	keeper := w.start("keeper", 2, 0, "--subscribers=totals=echo")
	echo := w.start("echo", 1, 0, "--subscribe=totals:echo="+keeper[0].Addresses())
	echoes, err := tally.Echoes.Subscribe(w.ctx, echo.Addresses(), w.options)
	must(w.T, err)
	defer echoes.Close()
	adds, err := tally.Adds.Dial(w.ctx, keeper[0].Addresses(), w.options)
	must(w.T, err)
	addOne := func(want uint64) {
		must(w.T, adds.Send(w.ctx, &tally.Add{Account: accountOn(1)}))
		m, err := echoes.Next(w.soon())
		if must(w.T, err); m.(*tally.Total).Count != want {
			w.Fatalf("got %+v, want the count %d", m, want)
		}
	}
	addOne(1)

	moved, err := w.group.Addresses(2)
	must(w.T, err)
	for _, n := range keeper[1] {
		n.Kill()
	}
	for i, n := range keeper[1] {
		must(w.T, n.Start("--listen="+moved[i], "--peer="+moved[1-i]))
	}
	_, err = reshard.Run(w.ctx, fmt.Sprintf("%s/%s,%s", keeper[0].Addresses(), moved[0], moved[1]), reshard.Options{Client: w.options})
	must(w.T, err)
	addOne(2)
	must(w.T, adds.Close(w.ctx))
}
