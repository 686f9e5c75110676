package compat

import (
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/depot"
	"github.com/tandem-platform/tandem/internal/testapps/depot/later"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

// The stamped bin is on the shard of later.Cursed, which has been upgraded. Its twin is on the other shard.
const (
	upgradedShard = 1
	stampedBin    = "nails"
	twinBin       = stampedBin + "'s twin"
)

func hasOneBinLeft(s admin.Status) bool {
	return len(s.Migrations) == 1 && s.Migrations[0].Left == 1 && s.Migrations[0].Failed == 1
}

// makeDepot stops halfway through an upgrade. One shard has migrated all but a bin that
// cannot be migrated. The other runs the earlier program, and has parked a message from the later.
func makeDepot(t *testing.T, dir string) {
	w := newWorldOf(t, "depot")
	addresses := w.addresses(2)
	layout := addresses[0] + "/" + addresses[1]
	data := t.TempDir()
	upgraded := w.startShard(data, upgradedShard, addresses[upgradedShard], layout)
	earlier := w.startShard(t.TempDir(), 1-upgradedShard, addresses[1-upgradedShard], layout)
	sender, err := depot.Orders.Dial(w.ctx, layout, client.Options{})
	must(t, err)
	for _, bin := range []string{stampedBin, twinBin, later.Cursed} {
		must(t, sender.Send(w.ctx, &depot.Put{Bin: bin, Amount: 7}))
	}
	must(t, sender.Close(w.ctx))

	must(t, upgraded.Stop())
	w.app = "later-depot"
	upgraded = w.startShard(data, upgradedShard, addresses[upgradedShard], layout)
	upgraded.await(hasOneBinLeft)
	caller, err := later.Orders.Connect(w.ctx, upgraded.listen, client.Options{OneShard: true})
	must(t, err)
	defer caller.Close()
	must(t, caller.Stamp(w.ctx, &later.Stamp{Bin: stampedBin}))
	earlier.await(func(s admin.Status) bool { return s.OlderThanData })
	upgraded.await(func(s admin.Status) bool { return s.Timers == 0 && s.Effects == 0 })
	upgraded.snapshot()
	earlier.snapshot()
	w.backUp(filepath.Join(dir, "depot.backup"), upgraded, earlier)
}

func TestAnOldUpgradeCarriesOn(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		w := newWorldOf(t, "later-depot")
		shards, layout := w.startRestored(filepath.Join(dir, "depot.backup"))
		shards[upgradedShard].await(hasOneBinLeft)
		shards[1-upgradedShard].await(func(s admin.Status) bool { return s.Processed > 0 }) // the parked message
		caller, err := later.Orders.Connect(w.ctx, layout, client.Options{})
		must(t, err)
		defer caller.Close()
		for bin, want := range map[string]later.Sight{
			stampedBin: {Count: 7, Migrations: 1, Stamps: 1, Echoes: 2, Parts: 1, Archived: 1, Colours: 1},
			twinBin:    {Count: 7, Migrations: 1, Echoes: 1},
		} {
			got, err := caller.Peek(w.ctx, &later.Peek{Bin: bin})
			must(t, err)
			if *got != want {
				t.Errorf("%s: got %+v, want %+v", bin, *got, want)
			}
		}
	})
}
