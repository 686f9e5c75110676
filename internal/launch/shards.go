package launch

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// Shards are the pairs of a sharded app, spare ones included.
type Shards []Pair

// NewShards prepares an app that starts with count shards, and some spare ones.
// The first is as NewPair would make it, and the next are NAME-1-a and NAME-1-b.
func (g *Group) NewShards(name, dir string, count, spare int, command ...string) (shards Shards, err error) {
	for index := range count + spare {
		folder := name
		if index > 0 {
			folder = fmt.Sprint(name, "-", index)
		}
		pair, err := g.NewPair(folder, dir, command...)
		if err != nil {
			return nil, err
		}
		shards = append(shards, pair)
	}
	for index, pair := range shards {
		for _, n := range pair {
			n.command = append(n.command, "--pair="+name, fmt.Sprint("--shard=", index)) // the last --pair counts
			if index < count && count > 1 {
				n.command = append(n.command, "--shards="+shards[:count].Addresses())
			}
		}
	}
	return shards, nil
}

// Start starts every pair at once, and waits until each is in sync.
func (s Shards) Start(ctx context.Context) error {
	flags := [2][]string{{"--bootstrap"}, nil}
	for i, role := range []admin.Role{admin.Primary, admin.Backup} {
		var starting errgroup.Group
		for _, pair := range s {
			starting.Go(func() error {
				if err := pair[i].Start(flags[i]...); err != nil {
					return err
				}
				return pair[i].Await(ctx, func(s admin.Status) bool { return s.Role == role })
			})
		}
		if err := starting.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// Addresses returns their layout.
func (s Shards) Addresses() string {
	pairs := make([]string, len(s))
	for i, pair := range s {
		pairs[i] = pair.Addresses()
	}
	return strings.Join(pairs, "/")
}
