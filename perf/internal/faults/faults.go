// Package faults strikes a real pair, again and again, under a load whose
// history is checked for linearizability.
package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	trafficAccounts = 100_000
	roundTimeout    = time.Minute
)

// Options say what to run. The nodes and their witness are this program, with the commands bank and witness.
type Options struct {
	Count    int
	Rate     float64 // of the deposits beside the transfers
	Sync     bool
	Hosts    Hosts // if empty, all is on loopback, and there are no partitions
	Progress io.Writer
	Log      io.Writer // for the processes' own
}

// Report is what a run that passed has seen.
type Report struct {
	Transfers int
	Deposits  int64
	Gaps      map[string][]time.Duration // the longest between acks, for each fault of each kind
}

type run struct {
	options Options
	group   *launch.Group
	pair    launch.Pair
	witness *launch.Server
	traffic *bank.Traffic
}

// Run returns an error if anything is lost, repeated or out of order, or if the pair fails to recover.
func Run(ctx context.Context, options Options) (Report, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{options: options}
	r.group, ctx = launch.NewGroup(ctx, options.Log)
	defer r.group.Close()
	dir, err := r.group.TempDir()
	if err != nil {
		return Report{}, err
	}
	if err := r.start(ctx, dir); err != nil {
		return Report{}, err
	}
	h, err := openHistory(ctx, r.pair.Addresses(), fail)
	if err != nil {
		return Report{}, err
	}
	if r.traffic, err = bank.StartTraffic(ctx, r.pair.Addresses(), trafficAccounts, options.Rate); err != nil {
		return Report{}, err
	}
	report := Report{Gaps: map[string][]time.Duration{}}
	deck := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.partitions && options.Hosts == "" })
	for i := range options.Count {
		if i%len(deck) == 0 {
			rand.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		k := deck[i%len(deck)]
		gap, err := r.round(ctx, h, k)
		if err != nil {
			return report, fmt.Errorf("fault %d, %s: %w", i+1, k.name, err)
		}
		report.Gaps[k.name] = append(report.Gaps[k.name], gap)
		fmt.Fprintf(options.Progress, "fault %d of %d: %s: gap %v\n", i+1, options.Count, k.name, gap.Round(time.Millisecond))
	}
	report.Transfers = h.checked
	report.Deposits, err = r.finish(ctx)
	return report, err
}

func (r *run) start(ctx context.Context, dir string) (err error) {
	addresses := []string{
		fmt.Sprint(ip(firstNodeHost), ":", nodePort), fmt.Sprint(ip(firstNodeHost), ":", adminPort),
		fmt.Sprint(ip(secondNodeHost), ":", nodePort), fmt.Sprint(ip(secondNodeHost), ":", adminPort), fmt.Sprint(ip(witnessHost), ":", witnessPort),
	}
	on := r.options.Hosts.on
	if r.options.Hosts == "" {
		if addresses, err = r.group.Addresses(len(addresses)); err != nil {
			return err
		}
		on = func(_ int, command ...string) []string { return command }
	}
	node := []string{launch.Self(), "bank", "--insecure", "--witness", addresses[4], fmt.Sprint("--sync=", r.options.Sync)}
	r.pair = r.group.NewPairAt("bank", dir, [2]launch.Place{
		{Address: addresses[0], Admin: addresses[1], Command: on(firstNodeHost, node...)},
		{Address: addresses[2], Admin: addresses[3], Command: on(secondNodeHost, node...)},
	})
	r.witness, err = r.group.StartServer(ctx, "witness", addresses[4], on(witnessHost, launch.Self(), "witness", filepath.Join(dir, "witness"), addresses[4])...)
	if err != nil {
		return err
	}
	return r.pair.Start(ctx)
}

// round strikes once, and waits until the pair is whole again.
func (r *run) round(ctx context.Context, h *history, k kind) (gap time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	err = h.during(ctx, func() error {
		primary, backup, err := r.pair.Roles(ctx)
		if err != nil {
			return err
		}
		_ = pace.Sleep(ctx, rand.N(100*time.Millisecond)) // if ctx ends, so does what follows
		r.traffic.TakeGap()
		if err := k.strike(ctx, target{r, primary, backup}); err != nil {
			return err
		}
		err = errors.Join(r.traffic.Flush(ctx), r.awaitWhole(ctx))
		gap = r.traffic.TakeGap()
		return err
	})
	return gap, err
}

// awaitWhole waits for the pair to be in sync and to reach its witness, and
// fails if a node has noticed what must never happen.
func (r *run) awaitWhole(ctx context.Context) error {
	primary, _, err := r.pair.Roles(ctx)
	if err != nil {
		return err
	}
	var trouble error
	err = primary.Await(ctx, func(s admin.Status) bool {
		if s.Mismatches+s.Gaps+s.DeadLetters > 0 {
			trouble = fmt.Errorf("%s reports %+v", primary.Name, s)
		}
		return s.WitnessTrouble == ""
	})
	return errors.Join(err, trouble)
}

// finish checks that all the money is there, and that the replicas agree.
func (r *run) finish(ctx context.Context) (deposits int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if deposits, err = r.traffic.Stop(ctx); err != nil {
		return 0, err
	}
	if err := bank.CheckMoney(ctx, r.pair.Addresses(), deposits+sharedAccounts*openingBalance); err != nil {
		return 0, err
	}
	return deposits, r.pair.Compare(ctx)
}
