package engine

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Origin is what a primary knows of the restore that made its cluster, if one did.
// It may change between batches, when the state must not, so the next Seal stores it.
type Origin struct {
	builtin.Origin

	founding Founding
	log      *slog.Logger
	shard    *Shard
	sources  *Sources
	changed  bool
}

// SetClaim decides whether a restored cluster may read a subscription.
func (o *Origin) SetClaim(subscription string, granted bool) {
	was, decided := o.Claims[subscription]
	if decided && was == granted {
		return
	}
	if o.Claims == nil {
		o.Claims = map[string]bool{}
	}
	o.Claims[subscription] = granted
	o.changed = true
	o.shard.draft.Want()
}

func (o *Origin) store() {
	if !o.changed {
		return
	}
	o.changed = false
	o.shard.state.Builtin.SetOrigin(o.Origin)
	o.shard.draft.CommitBuiltin()
}

// HasLeft reports whether the app had a shard at an address when it was backed up, and has none there now.
func (o *Origin) HasLeft(address string) bool {
	return slices.Contains(o.OldAddresses, address) && !slices.Contains(addressesIn(o.shard.standing), address)
}

func addressesIn(standing move.Standing) []string {
	addresses := strings.FieldsFunc(standing.Layout+"/"+standing.Next, func(c rune) bool { return c == ',' || c == '/' })
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// adopt makes a backup's state that of a new cluster, in its first record.
func (o *Origin) adopt() error {
	founding := o.founding
	o.Origin = o.shard.state.Builtin.Origin()
	o.changed = false
	isNew := founding.Restored.Cluster != "" && founding.Restored.Cluster != o.Cluster
	if isNew {
		o.Origin = builtin.Origin{Note: founding.Restored}
		o.changed = true
		o.OldAddresses = addressesIn(o.shard.Standing())
		o.inheritWatermarks()
	}
	switch founding.TakeOver {
	case "":
	case o.Cluster:
		o.TookOver = true
		o.changed = true
	default:
		o.log.Warn("--take-over has no effect, because it does not name the cluster that a restore made here", "given", founding.TakeOver)
	}
	if isNew || o.shard.LacksLayout() {
		return o.replaceLayout()
	}
	return nil
}

// inheritWatermarks gives each restored upstream the watermarks of its original, since a
// source is named by its cluster. The old names keep theirs, in case this
// cluster is told to take over from its original in the live system.
func (o *Origin) inheritWatermarks() {
	stored := o.shard.state.Builtin.PartitionWatermarks()
	for _, old := range slices.Clone(o.sources.all) {
		cluster, channel, _ := strings.Cut(old.name, "/")
		if !o.IsOriginal(cluster) {
			continue
		}
		name := o.Successors[cluster] + "/" + channel
		o.sources.advance(o.sources.get(name), old.watermark)
		encoded, found := stored.Get(old.name)
		if found {
			stored.Put(name, encoded)
			o.shard.draft.CommitBuiltin()
		}
	}
}

// replaceLayout drops every address that came with the backup, and takes those of --shards.
func (o *Origin) replaceLayout() error {
	old := o.shard.Standing()
	given := o.founding.Layout
	next := move.Standing{Place: old.Place}
	wanted := old.Place.Count
	if old.Phase > move.Paused {
		// Partitions have begun to move, so the reshard can only be finished.
		target := strings.Count(old.Next, "/") + 1
		wanted = max(wanted, target)
		if len(given) != wanted {
			return fmt.Errorf(`this data was backed up during a reshard from %d shards to %d; give --shards the new addresses of all %d, and then finish with "tandem reshard"`, old.Place.Count, target, wanted)
		}
		next.Phase = old.Phase
		next.Next = given[:target].String()
	}
	if len(given) > 0 && wanted > 0 {
		if len(given) != wanted {
			return fmt.Errorf("this data was backed up as %v, and --shards names %d; give the new addresses of all %d", old.Place, len(given), wanted)
		}
		next.Layout = given[:old.Place.Count].String()
	}
	err := o.checkNewLayout()
	if err != nil {
		return err
	}
	if next != old {
		o.shard.SetStanding(next)
	}
	if o.shard.LacksLayout() {
		o.log.Warn(ErrNoLayout.Error())
	}
	return nil
}

// checkNewLayout refuses a --shards by which a copy would send its clients to the
// original. A node that listens at an old address has replaced the one that did, so it may name the others.
func (o *Origin) checkNewLayout() error {
	const advice = "so this restored node's clients could reach the cluster that was backed up; give only new addresses, or --take-over=%s if that is what you want"
	founding := o.founding
	isOld := func(address string) bool { return slices.Contains(o.OldAddresses, address) }
	if o.TookOver || founding.Index >= len(founding.Layout) || isOld(founding.OwnAddress) {
		return nil
	}
	if founding.OwnAddress == "" {
		own := shard.Layout{founding.Layout[founding.Index]}
		return fmt.Errorf("--shards puts shard %d at %v, which is not this node's --listen, "+advice, founding.Index, own, o.Cluster)
	}
	given := slices.Concat(founding.Layout...)
	index := slices.IndexFunc(given, isOld)
	if index >= 0 {
		return fmt.Errorf("--shards still has the old address %s, "+advice, given[index], o.Cluster)
	}
	return nil
}
