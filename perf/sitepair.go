package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// sitePair is a site's nodes, with the flags that join it to the other.
type sitePair struct {
	launch.Pair
	flags []string
}

// reach makes a site call another's nodes over a link, whose near end is at host.
func (s *sitePair) reach(other launch.Pair, link *launch.Link, host string) error {
	var addresses []string
	for _, n := range other {
		address, err := link.Forward(host, n.Address)
		if err != nil {
			return err
		}
		addresses = append(addresses, address)
	}
	s.flags = append(s.flags, "--other-site="+strings.Join(addresses, ","))
	return nil
}

func (s *sitePair) start() error {
	return errors.Join(s.Pair[0].Start(s.flags...), s.Pair[1].Start(s.flags...))
}

// leader waits until the site has a backup in sync, and a node with a role whose status meets a condition.
func (s *sitePair) leader(ctx context.Context, role admin.Role, condition func(admin.Status) bool) (leader *launch.Node, err error) {
	err = launch.Await(ctx, "a "+string(role), func(ctx context.Context) (failures error) {
		for _, n := range s.Pair {
			status, err := n.Admin.Status(ctx)
			if err == nil && status.Role == role && status.Paired && condition(status) {
				leader = n
				return nil
			}
			failures = errors.Join(failures, err, fmt.Errorf("%s is %s at record %d, with site %+v", n.Name, status.Role, status.Record, status.Site))
		}
		return failures
	})
	return leader, err
}

func always(admin.Status) bool { return true }

func isFollowed(s admin.Status) bool {
	return s.Site.Linked && !s.Site.Copying && s.Site.Lag.Micros < 500_000
}

// compareSites has all four nodes take a snapshot at one record, and returns an error if their states differ.
func compareSites(ctx context.Context, primary, standby *sitePair) error {
	if _, err := standby.leader(ctx, admin.Standby, isFollowed); err != nil {
		return err
	}
	leader, err := primary.leader(ctx, admin.Primary, isFollowed)
	if err != nil {
		return err
	}
	nodes := slices.Concat(primary.Pair[:], standby.Pair[:])
	var want admin.Status
	await := func(n *launch.Node, condition func(admin.Status) bool) {
		if err == nil {
			err = n.Await(ctx, func(s admin.Status) bool { return !s.Snapshotting && condition(s) })
		}
	}
	// A node that is still busy with one snapshot would skip the next.
	await(leader, func(s admin.Status) bool { want = s; return true })
	for _, n := range nodes {
		await(n, func(s admin.Status) bool { return s.Record >= want.Record })
	}
	before := want.Record
	err = errors.Join(err, leader.Admin.Snapshot(ctx))
	await(leader, func(s admin.Status) bool { want = s; return s.HashRecord > before })
	for _, n := range nodes {
		var got admin.Status
		if await(n, func(s admin.Status) bool { got = s; return s.HashRecord == want.HashRecord }); err == nil && (got.Hash != want.Hash || got.Mismatches > 0) {
			return fmt.Errorf("%s differs from %s after record %d", n.Name, leader.Name, want.HashRecord)
		}
	}
	return err
}
