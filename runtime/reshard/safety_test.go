package reshard_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/reshard"
)

// onLog is a log that acts when a reshard is about to do something.
type onLog struct {
	slog.Handler
	message string
	act     func()
}

func (onLog) Enabled(context.Context, slog.Level) bool { return true }

func (h onLog) Handle(_ context.Context, r slog.Record) error {
	if r.Message == h.message {
		h.act()
	}
	return nil
}

const (
	copying  = "copying partitions"
	shedding = "deleting the partitions that have moved"
)

// reshardWith calls act before each step of one kind.
func (w *world) reshardWith(layout, message string, act func(cutOff func())) error {
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	options := reshard.Options{Client: w.options}
	options.Client.Logger = slog.New(onLog{slog.DiscardHandler, message, func() { act(cancel) }})
	_, err := reshard.Run(ctx, layout, options)
	return err
}

func atOnce(cutOff func()) { cutOff() }

func (w *world) restart(pair launch.Pair, flags func(*launch.Node) []string) {
	for _, n := range pair {
		n.Kill()
	}
	w.startPair(pair, flags)
}

func (w *world) startPair(pair launch.Pair, flags func(*launch.Node) []string) {
	for _, n := range pair {
		must(w.T, n.Start(flags(n)...))
	}
}

// addToBoth expects the count of an account on each of two shards to reach a number.
func (w *world) addToBoth(first launch.Pair, count uint64) {
	w.Helper()
	w.sendTo(first, false, &tally.Add{Account: accountOn(0)}, &tally.Add{Account: accountOn(1)})
	w.expectCounts(first, w.options, map[string][2]uint64{accountOn(0): {count, count}, accountOn(1): {count, count}})
}

func operatorsMistakes(w *world) {
	keeper := w.start("keeper", 1, 1)
	w.addToBoth(keeper[0], 1)

	w.restart(keeper[1], func(*launch.Node) []string { return []string{"--subscribers=totals=audit"} })
	_, err := reshard.Run(w.ctx, keeper.Addresses(), reshard.Options{Client: w.options})
	expectError(w.T, err, "the same --subscribers")
	w.restart(keeper[1], func(*launch.Node) []string { return []string{"--subscribers=totals=-audit"} })

	// Were both to go on, one could be halfway through replacing the copy when the other deleted the original.
	err = w.reshardWith(keeper.Addresses(), copying, func(func()) {
		expectError(w.T, w.reshardWith(keeper.Addresses(), copying, atOnce), "reshard it again")
	})
	expectError(w.T, err, "a later run has taken over")

	expectError(w.T, w.reshardWith(keeper.Addresses(), shedding, atOnce), "reshard it again")
	empty := w.TempDir()
	w.restart(keeper[1], func(n *launch.Node) []string {
		return []string{"--data=" + filepath.Join(empty, n.Name), "--witness=file:" + filepath.Join(empty, "witness")}
	})
	_, err = reshard.Run(w.ctx, keeper.Addresses(), reshard.Options{Client: w.options})
	expectError(w.T, err, "shard 1 has lost what was copied to it")
	w.restart(keeper[1], func(*launch.Node) []string { return nil })
	w.reshard(keeper)
	w.addToBoth(keeper[0], 2)
}

// startSites starts two shards, one of them spare, with the standby of only the first.
func (w *world) startSites() (east, west launch.Shards, startStandby func(index int)) {
	east, west = w.prepare("keeper", 1, 1), w.prepare("keeper", 1, 1)
	start := func(pair, other launch.Pair, flags ...string) {
		for _, n := range pair {
			must(w.T, n.Start(append(flags, "--other-site="+other.Addresses())...))
		}
	}
	startStandby = func(index int) { start(west[index], east[index], "--standby") }
	startStandby(0)
	start(east[0], west[0])
	start(east[1], west[1], "--bootstrap")
	return east, west, startStandby
}

func loseASiteHalfway(w *world) {
	east, west, startStandby := w.startSites()
	layout := east[0].Addresses() + "," + west[0].Addresses() + "/" + east[1].Addresses() + "," + west[1].Addresses()
	w.addToBoth(east[0], 1)
	w.primary(east[1])
	_, err := reshard.Run(w.ctx, layout, reshard.Options{Client: w.options})
	expectError(w.T, err, "the standby site of shard")
	startStandby(1)
	for _, pair := range east {
		must(w.T, w.primary(pair).Await(w.ctx, func(s admin.Status) bool { return s.Site.Linked && s.Site.Lag.Records == 0 }))
	}

	expectError(w.T, w.reshardWith(layout, shedding, func(cutOff func()) {
		for _, n := range slices.Concat(east[1][:], east[0][:]) {
			n.Kill()
		}
		cutOff()
	}), "reshard it again")
	for _, pair := range west {
		must(w.T, launch.Await(w.ctx, "a promotion", func(ctx context.Context) (err error) {
			if _, err = pair[0].Admin.PromoteSite(ctx); err != nil {
				_, err = pair[1].Admin.PromoteSite(ctx)
			}
			return err
		}))
	}
	_, err = reshard.Run(w.ctx, layout, reshard.Options{Client: w.options, WithoutStandby: true})
	must(w.T, err)
	w.addToBoth(west[0], 2)
}
