package launch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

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
		pair, err := g.newPair(name, folder, dir, command)
		if err != nil {
			return nil, err
		}
		shards = append(shards, pair)
	}
	for index, pair := range shards {
		for _, n := range pair {
			if n.command = append(n.command, fmt.Sprint("--shard=", index)); index < count && count > 1 {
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
		errs := make([]error, len(s))
		var waiting sync.WaitGroup
		for index, pair := range s {
			if errs[index] = pair[i].Start(flags[i]...); errs[index] == nil {
				waiting.Go(func() { errs[index] = pair[i].Await(ctx, func(s admin.Status) bool { return s.Role == role }) })
			}
		}
		if waiting.Wait(); errors.Join(errs...) != nil {
			return errors.Join(errs...)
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
