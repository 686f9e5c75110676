package backup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// app is the primaries of one app's shards, in order.
type app []*primary

// appKey is the same for the shards of one app.
type appKey struct {
	model, addresses string
	count            int
	generation       uint64
}

func (p *primary) key() appKey {
	place := p.part.Standing.Place
	addresses := cmp.Or(p.part.Standing.Layout, p.part.Pair) // a restored shard may have no layout yet
	if place.Count == 1 {
		addresses = p.part.Cluster
	}
	return appKey{p.part.Model, addresses, place.Count, place.Generation}
}

// groupApps sorts primaries into apps, and refuses any app of which no whole cut can be taken.
// A spare shard has no partitions, and is in no app.
func groupApps(primaries []*primary) ([]app, error) {
	var apps []app
	indexes := map[appKey]int{}
	for _, p := range primaries {
		standing := p.part.Standing
		place := standing.Place
		switch {
		case standing.Phase != move.Serving:
			return nil, fmt.Errorf(`%v: a reshard of %s is under way; let "tandem reshard" finish, or abort it`, p.node, p.part.Pair)
		case p.part.Retains:
			return nil, fmt.Errorf("%v: %w", p.node, errRetained)
		case place.Index < 0 || place.Count > shard.MaxShards:
			return nil, fmt.Errorf("%v: no app has a %v", p.node, place)
		case !standing.Owns():
			continue
		}
		index, known := indexes[p.key()]
		if !known {
			index = len(apps)
			indexes[p.key()] = index
			apps = append(apps, make(app, place.Count))
		}
		other := apps[index][place.Index]
		if other != nil {
			return nil, fmt.Errorf("%v and %v are both %v of %s; is one of them a copy?", other.node, p.node, place, p.part.Pair)
		}
		apps[index][place.Index] = p
	}
	if len(apps) == 0 {
		return nil, errors.New("none of those nodes has data: they are all spare shards")
	}
	var missing error
	for _, a := range apps {
		missing = errors.Join(missing, a.checkWhole())
	}
	return apps, missing
}

func (a app) checkWhole() error {
	index := slices.Index(a, nil)
	if index < 0 {
		return nil
	}
	known := a[slices.IndexFunc(a, func(p *primary) bool { return p != nil })]
	return fmt.Errorf("shard %d of %s is missing from the list; %v says that it has %d shards, which listen at %s",
		index, known.part.Pair, known.node, len(a), cmp.Or(known.part.Standing.Layout, "addresses that it does not know"))
}

// splitsBroadcast reports whether a broadcast has reached only some of the app's shards.
func (a app) splitsBroadcast() bool {
	return slices.ContainsFunc(a, func(p *primary) bool { return p.part.Broadcasts != a[0].part.Broadcasts })
}

// parts names the app's shards, so that no name is among those of earlier parts.
func (a app) parts(earlier []Part) []Part {
	base := a[0].part.Pair
	if !partName.MatchString(base + "-1024.255") {
		base = "app"
	}
	for try := 1; ; try++ {
		name := base
		if try > 1 {
			name = fmt.Sprint(base, "-", try)
		}
		parts := a.named(name)
		if !slices.ContainsFunc(parts, func(part Part) bool { return !isFreeName(part.Name, earlier) }) {
			return parts
		}
	}
}

func (a app) named(name string) (parts []Part) {
	for index, p := range a {
		part := Part{Name: name, Model: p.part.Model, Shard: index, Shards: len(a), Cluster: p.part.Cluster}
		part.Epoch = p.part.Last.Epoch
		part.Record = p.part.Last.Seq
		if len(a) > 1 {
			part.Name = fmt.Sprint(name, ".", index)
		}
		parts = append(parts, part)
	}
	return parts
}

// notices says in what ways the cut of some apps falls short of all the primaries' system.
func notices(primaries []*primary, apps []app) (notices []string) {
	add := func(format string, args ...any) {
		notice := fmt.Sprintf(format, args...)
		if !slices.Contains(notices, notice) {
			notices = append(notices, notice)
		}
	}
	included := map[string]bool{}
	for _, p := range primaries {
		included[p.part.Cluster] = p.part.Standing.Owns()
		if !p.part.Standing.Owns() {
			add("%v is a spare shard of %s, and is left out", p.node, p.part.Pair)
		}
	}
	for _, a := range apps {
		name := a[0].part.Pair
		if a.splitsBroadcast() {
			add("a broadcast had reached only some shards of %s; after a restore, the rest get it only from a named sender that resumes, or from an app in the backup", name)
		}
		for _, p := range a {
			for _, feed := range p.part.Feeds {
				from := strings.Join(feed.Addresses, ",")
				if feed.Cluster == "" {
					add("%s has not reached the app at %s that feeds its channel %s, so that app may not be in the backup", name, from, feed.Channel)
				} else if !included[feed.Cluster] {
					add("%s is fed on channel %s by the app at %s, which is not in the backup; a restore loses what that app sends after the cut", name, feed.Channel, from)
				}
			}
		}
	}
	return notices
}
