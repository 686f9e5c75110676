package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// ErrNoLayout is the error for whatever needs the addresses that a restore has dropped.
var ErrNoLayout = errors.New("this shard was restored from a backup, and has not been told where the others are; start it with --shards")

// origin is a primary's copy of the stored origin. It may change between
// batches, when the state must not, so the next Seal stores it.
type origin struct {
	builtin.Origin
	changed bool
}

// Origin returns what a primary knows of the restore that made its cluster.
func (e *Engine) Origin() builtin.Origin { return e.origin.Origin }

// SetClaim decides whether a restored cluster may read a subscription.
func (e *Engine) SetClaim(subscription string, granted bool) {
	was, decided := e.origin.Claims[subscription]
	if decided && was == granted {
		return
	}
	if e.origin.Claims == nil {
		e.origin.Claims = map[string]bool{}
	}
	e.origin.Claims[subscription] = granted
	e.origin.changed = true
	e.WantRecord()
}

func (e *Engine) storeOrigin() {
	if !e.origin.changed {
		return
	}
	e.origin.changed = false
	e.binding.State.Builtin.SetOrigin(e.origin.Origin)
	e.commitBuiltin()
}

// LacksLayout reports whether the pair is one of several shards, and has no addresses for them.
func (e *Engine) LacksLayout() bool {
	return e.place.Owns() && e.place.Place.Count > 1 && e.place.Layout == ""
}

// HasLeft reports whether the app had a shard at an address when it was backed up, and has none there now.
func (e *Engine) HasLeft(address string) bool {
	return slices.Contains(e.origin.OldAddresses, address) && !slices.Contains(addressesIn(e.place.Standing), address)
}

func addressesIn(standing move.Standing) []string {
	addresses := strings.FieldsFunc(standing.Layout+"/"+standing.Next, func(c rune) bool { return c == ',' || c == '/' })
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// adoptRestore makes a backup's state that of a new cluster, in its first record.
func (e *Engine) adoptRestore() error {
	founding := e.config.Founding
	e.origin = origin{Origin: e.binding.State.Builtin.Origin()}
	isNew := founding.Restored.Cluster != "" && founding.Restored.Cluster != e.origin.Cluster
	if isNew {
		e.origin = origin{Origin: builtin.Origin{Note: founding.Restored}, changed: true}
		e.origin.OldAddresses = addressesIn(e.Standing())
		e.inheritMarks()
	}
	switch founding.TakeOver {
	case "":
	case e.origin.Cluster:
		e.origin.TookOver = true
		e.origin.changed = true
	default:
		e.config.Log.Warn("--take-over has no effect, because it does not name the cluster that a restore made here", "given", founding.TakeOver)
	}
	if isNew || e.LacksLayout() {
		return e.replaceLayout()
	}
	return nil
}

// inheritMarks gives each restored upstream the marks of its original, since a
// source is named by its cluster. The old names keep theirs, in case this
// cluster is told to take over from its original in the live system.
func (e *Engine) inheritMarks() {
	stored := e.binding.State.Builtin.Floors()
	for _, old := range slices.Clone(e.sources.all) {
		cluster, channel, _ := strings.Cut(old.name, "/")
		if !e.origin.IsOriginal(cluster) {
			continue
		}
		name := e.origin.Successors[cluster] + "/" + channel
		e.sources.advance(e.sources.get(name), old.mark)
		encoded, found := stored.Get(old.name)
		if found {
			stored.Put(name, encoded)
			e.commitBuiltin()
		}
	}
}

// replaceLayout drops every address that came with the backup, and takes those of --shards.
func (e *Engine) replaceLayout() error {
	old := e.Standing()
	given := e.config.Founding.Layout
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
	err := e.checkNewLayout()
	if err != nil {
		return err
	}
	if next != old {
		e.setStanding(next)
	}
	if e.LacksLayout() {
		e.config.Log.Warn(ErrNoLayout.Error())
	}
	return nil
}

// checkNewLayout refuses a --shards by which a copy would send its clients to the
// original. A node that listens at an old address has replaced the one that did, so it may name the others.
func (e *Engine) checkNewLayout() error {
	const advice = "so this restored node's clients could reach the cluster that was backed up; give only new addresses, or --take-over=%s if that is what you want"
	founding := e.config.Founding
	isOld := func(address string) bool { return slices.Contains(e.origin.OldAddresses, address) }
	if e.origin.TookOver || founding.Index >= len(founding.Layout) || isOld(founding.OwnAddress) {
		return nil
	}
	if founding.OwnAddress == "" {
		own := shard.Layout{founding.Layout[founding.Index]}
		return fmt.Errorf("--shards puts shard %d at %v, which is not this node's --listen, "+advice, founding.Index, own, e.origin.Cluster)
	}
	given := slices.Concat(founding.Layout...)
	index := slices.IndexFunc(given, isOld)
	if index >= 0 {
		return fmt.Errorf("--shards still has the old address %s, "+advice, given[index], e.origin.Cluster)
	}
	return nil
}
