package compat

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
)

const accounts = 16

// startShards runs two shards of the tally, each a node alone.
func startShards(t *testing.T, dir string, flags ...string) (w *world, shards []node, layout string) {
	w = newWorldOf(t, "keeper")
	addresses := w.addresses(2)
	for i, address := range addresses {
		n := w.start(filepath.Join(dir, "shards", fmt.Sprint(i), "a"), address, append(flags, fmt.Sprint("--shard=", i))...)
		n.await(func(s admin.Status) bool { return s.Role == admin.Primary })
		shards = append(shards, n)
	}
	return w, shards, strings.Join(addresses, "/")
}

func addToEach(w *world, layout string) (resumed uint64) {
	sender, err := tally.Adds.Dial(w.ctx, layout, client.Options{Name: "clerk"})
	must(w.t, err)
	resumed = sender.Resume()
	for i := range accounts {
		must(w.t, sender.Send(w.ctx, &tally.Add{Account: fmt.Sprint(i)}))
	}
	must(w.t, sender.Close(w.ctx))
	return resumed
}

func makeShards(t *testing.T, dir string) {
	w, shards, layout := startShards(t, dir, "--subscribers=totals=audit")
	addToEach(w, shards[0].listen)
	_, err := reshard.Run(w.ctx, layout, reshard.Options{Force: true})
	must(t, err)
	for _, n := range shards {
		must(t, n.Stop())
	}
}

// It also holds the hash of keys: an account that was looked for on another shard would start again.
func TestOldShardsKeepTheirKeysAndGroups(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w, _, layout := startShards(t, dir)
		if resumed := addToEach(w, layout); resumed != accounts {
			t.Errorf("the clerk resumes after message %d, want %d", resumed, accounts)
		}
		totals, err := tally.Totals.Subscribe(w.ctx, layout, client.Options{Group: "audit"})
		must(t, err)
		defer totals.Close()
		counts := map[uint64]int{}
		for range 2 * accounts {
			m, err := totals.Next(w.ctx)
			must(t, err)
			counts[m.(*tally.Total).Count]++
		}
		if counts[1] != accounts || counts[2] != accounts {
			t.Errorf("want each account to reach 1 and then 2; got so many of each count: %v", counts)
		}
	})
}
