package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const siteRoundTrip = 50 * time.Millisecond

// siteRun measures how far a standby site is behind, and what one that is cut off costs the primary.
type siteRun struct {
	accounts        uint64
	rate            float64
	duration, round time.Duration
	rounds          int

	out io.Writer
}

func siteCommand() *cobra.Command {
	var r siteRun
	command := &cobra.Command{Use: "site", Short: "Measure a standby site's lag, and what a stalled link costs the primary"}
	command.Flags().Uint64Var(&r.accounts, "accounts", 100_000, "how many accounts")
	command.Flags().Float64Var(&r.rate, "rate", 130_000, "deposits a second, while the lag is measured")
	command.Flags().DurationVar(&r.duration, "duration", 20*time.Second, "of that; the link is then cut for a fifth as long")
	command.Flags().IntVar(&r.rounds, "rounds", 20, "flat out, for each of the pair with a stalled link and the pair with none")
	command.Flags().DurationVar(&r.round, "round", time.Second, "how long each lasts")
	return measuring(command, r.run)
}

func (r *siteRun) run(ctx context.Context, table io.Writer) error {
	if r.accounts == 0 || r.rate <= 0 || r.rounds < 1 || r.duration <= 0 || r.round <= 0 {
		return errors.New("every flag must be over zero")
	}
	r.out = table
	if err := launch.Run(ctx, os.Stderr, r.measureLag); err != nil {
		return err
	}
	return launch.Run(ctx, os.Stderr, r.measureStall)
}

func newSite(group *launch.Group, dir, name string, flags ...string) (*sitePair, error) {
	pair, err := group.NewPair(name, filepath.Join(dir, name), launch.Self(), "bank", "--log-level=error")
	return &sitePair{pair, flags}, err
}

// startSites starts a pair, and a standby pair that follows it.
func (r *siteRun) startSites(ctx context.Context, group *launch.Group, dir string, link *launch.Link) (east, west *sitePair, primary *launch.Node, err error) {
	east, eastErr := newSite(group, dir, "east")
	west, westErr := newSite(group, dir, "west", "--standby")
	if err := errors.Join(eastErr, westErr); err != nil {
		return nil, nil, nil, err
	}
	if err := errors.Join(east.reach(west.Pair, link, launch.Loopback), west.reach(east.Pair, link, launch.Loopback), east.start(), west.start(), bank.Fill(ctx, east.Addresses(), r.accounts, r.accounts)); err != nil {
		return nil, nil, nil, err
	}
	primary, err = east.leader(ctx, admin.Primary, isFollowed)
	return east, west, primary, err
}

func (r *siteRun) measureLag(ctx context.Context, group *launch.Group, dir string) error {
	link := launch.NewDistantLink(ctx, siteRoundTrip)
	east, west, primary, err := r.startSites(ctx, group, dir, link)
	if err != nil {
		return err
	}
	standby, err := west.leader(ctx, admin.Standby, isFollowed)
	if err != nil {
		return err
	}
	traffic, err := bank.StartTraffic(ctx, east.Addresses(), r.accounts, r.rate)
	if err != nil {
		return err
	}
	if err := r.sampleLag(ctx, primary, standby, traffic); err != nil {
		return err
	}
	link.Stall(true)
	time.Sleep(r.duration / 5)
	link.Cut(0)
	link.Stall(false)
	mendedAt := time.Now()
	if err := standby.Await(ctx, func(s admin.Status) bool { return time.Since(s.Site.RecordTime) < 5*siteRoundTrip }); err != nil {
		return err
	}
	fmt.Fprintf(r.out, "After a cut of %v under that load, it was within %v again in %.2f s.\n", r.duration/5, 5*siteRoundTrip, time.Since(mendedAt).Seconds())
	if _, err := traffic.Stop(ctx); err != nil {
		return err
	}
	return compareSites(ctx, east, west)
}

// sampleLag checks what the primary reports against the age of the standby's last record, by this host's clock.
func (r *siteRun) sampleLag(ctx context.Context, primary, standby *launch.Node, traffic *bank.Traffic) error {
	time.Sleep(r.duration / 20) // until the standby's last record is one of the load's
	first, err := primary.Admin.Status(ctx)
	start, acked, last := time.Now(), traffic.Progress().Acked, first
	var reported, aged []float64
	for err == nil && time.Since(start) < r.duration {
		time.Sleep(37 * time.Millisecond) // out of step with the link's own intervals
		var theirs admin.Status
		if theirs, err = standby.Admin.Status(ctx); err != nil {
			return err
		}
		aged = append(aged, time.Since(theirs.Site.RecordTime).Seconds())
		if last, err = primary.Admin.Status(ctx); err == nil {
			reported = append(reported, float64(last.Site.Lag.Micros)/1e6)
		}
	}
	if err != nil {
		return err
	}
	seconds, sent := time.Since(start).Seconds(), float64(last.Site.SentBytes-first.Site.SentBytes)
	fmt.Fprintf(r.out, "A standby pair, %v away there and back, at %.0f updates a second: the link carried %.1f MB/s, compressed %.1f times.\n",
		siteRoundTrip, float64(traffic.Progress().Acked-acked)/seconds, sent/seconds/1e6, float64(last.Site.UnpackedBytes-first.Site.UnpackedBytes)/sent)
	fmt.Fprintf(r.out, "Lag as the primary reports it:    median %.3f s, most %.3f s\n", middle(reported), slices.Max(reported))
	fmt.Fprintf(r.out, "Age of the standby's last record: median %.3f s, most %.3f s\n", middle(aged), slices.Max(aged))
	return nil
}

func middle(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// racer is a pair that takes turns at running flat out.
type racer struct {
	name      string
	site      *sitePair
	primary   *launch.Node
	rates     []float64
	firstPeak int64
}

func (r *siteRun) measureStall(ctx context.Context, group *launch.Group, dir string) error {
	plain, err := newSite(group, dir, "plain")
	if err != nil {
		return err
	}
	none, stalled, link := &racer{name: "no other site", site: plain}, &racer{name: "stalled link"}, launch.NewDistantLink(ctx, siteRoundTrip)
	if err := errors.Join(plain.start(), bank.Fill(ctx, plain.Addresses(), r.accounts, r.accounts)); err != nil {
		return err
	}
	if none.primary, err = plain.leader(ctx, admin.Primary, always); err != nil {
		return err
	}
	if stalled.site, _, stalled.primary, err = r.startSites(ctx, group, dir, link); err != nil {
		return err
	}
	link.Stall(true)
	var ratios []float64
	for turns := []*racer{stalled, none}; len(ratios) < r.rounds; slices.Reverse(turns) {
		if err := errors.Join(r.race(ctx, turns[0]), r.race(ctx, turns[1])); err != nil {
			return err
		}
		ratios = append(ratios, stalled.rates[len(ratios)]/none.rates[len(ratios)])
	}
	status, err := stalled.primary.Admin.Status(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(r.out, "\nflat out, in turns\tmedian updates a second\tprimary's peak memory after one round\tafter all")
	for _, c := range []*racer{none, stalled} {
		peak, _ := c.primary.Usage()
		fmt.Fprintf(r.out, "%s\t%.0f\t%d MB\t%d MB\n", c.name, middle(c.rates), c.firstPeak/1e6, peak/1e6)
	}
	fmt.Fprintf(r.out, "Stalled over none, round by round: median %.3f, from %.2f to %.2f. The standby ended %.0f s behind.\n",
		middle(ratios), slices.Min(ratios), slices.Max(ratios), float64(status.Site.Lag.Micros)/1e6)
	return nil
}

func (r *siteRun) race(ctx context.Context, c *racer) error {
	traffic, err := bank.StartTraffic(ctx, c.site.Addresses(), r.accounts, 0)
	if err != nil {
		return err
	}
	start := time.Now()
	time.Sleep(r.round)
	sent, err := traffic.Stop(ctx)
	if c.rates = append(c.rates, float64(sent)/time.Since(start).Seconds()); c.firstPeak == 0 {
		c.firstPeak, _ = c.primary.Usage()
	}
	// What it has left to do must not be done in the other's turn.
	return errors.Join(err, c.primary.Await(ctx, func(s admin.Status) bool { return s.Synced == s.Record && !s.Snapshotting }))
}
