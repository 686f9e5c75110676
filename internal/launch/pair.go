package launch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	pollInterval = 10 * time.Millisecond
	awaitTimeout = 2 * time.Minute
)

// Node is one node of an app.
type Node struct {
	*Process
	Name    string
	Dir     string
	Address string
	Admin   admin.Node
	Service *Service // in place of Process, after Keep

	group   *Group
	command []string
}

// Place is where a node listens, and the command that runs it there.
type Place struct {
	Address, Admin string
	Command        []string
}

// NewNode prepares a node without starting it. Its command is given the flags for its folder and its ports.
func (g *Group) NewNode(name, dir string, at Place) *Node {
	command := slices.Concat(at.Command, []string{"--data", dir, "--listen", at.Address, "--admin", at.Admin})
	return &Node{Name: name, Dir: dir, Address: at.Address, Admin: admin.Node{Address: at.Admin}, group: g, command: command}
}

// StartAlone starts a node that has no peer, and waits until it leads. It is named as the first of a pair would be.
func (g *Group) StartAlone(ctx context.Context, name, dir string, command ...string) (*Node, error) {
	n := g.NewNode(name+"-a", filepath.Join(dir, name+"-a"), g.Place(command...))
	if err := n.Start(); err != nil {
		return nil, err
	}
	return n, n.Await(ctx, func(s admin.Status) bool { return s.Role == admin.Primary })
}

// Start starts the node, or starts it again, with any further flags.
func (n *Node) Start(flags ...string) (err error) {
	n.Process, err = n.group.Start(n.Name, nil, n.command[0], slices.Concat(n.command[1:], flags)...)
	return err
}

// Await waits until the node's status meets a condition.
func (n *Node) Await(ctx context.Context, condition func(admin.Status) bool) error {
	return Await(ctx, n.Name, func(ctx context.Context) error {
		status, err := n.Admin.Status(ctx)
		if err == nil && !condition(status) {
			err = fmt.Errorf("its status is %+v", status)
		}
		return err
	})
}

// Await tries something until it succeeds, for up to two minutes.
func Await(ctx context.Context, what string, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if ended := pace.Sleep(ctx, pollInterval); ended != nil {
			return fmt.Errorf("waiting for %s: %w (%w)", what, ended, err)
		}
	}
}

// Until waits for a condition, for up to two minutes.
func Until(ctx context.Context, what string, condition func() bool) error {
	return Await(ctx, what, func(context.Context) error {
		if !condition() {
			return errors.New("it has not happened")
		}
		return nil
	})
}

// Pair is the two nodes of an app.
type Pair [2]*Node

// NewPair prepares a pair without starting it. Its nodes are NAME-a and NAME-b,
// with folders of those names in dir, and command is given their flags.
func (g *Group) NewPair(name, dir string, command ...string) (Pair, error) {
	pair := g.NewPairAt(name, dir, [2]Place{g.Place(command...), g.Place(command...)})
	return pair, g.noPort
}

// NewPairAt is NewPair for nodes whose places are given.
func (g *Group) NewPairAt(name, dir string, places [2]Place) (pair Pair) {
	for i, suffix := range []string{"-a", "-b"} {
		pair[i] = g.NewNode(name+suffix, filepath.Join(dir, name+suffix), places[i])
		pair[i].command = append(pair[i].command, "--pair", name, "--peer", places[1-i].Address)
	}
	return pair
}

// Start starts a new pair, the first node as primary, and waits until both are in sync.
func (p Pair) Start(ctx context.Context) error { return Shards{p}.Start(ctx) }

// Addresses returns what a client dials.
func (p Pair) Addresses() string { return strings.Join([]string{p[0].Address, p[1].Address}, ",") }

// Roles waits until both nodes are in sync, and returns the primary and the backup.
func (p Pair) Roles(ctx context.Context) (primary, backup *Node, err error) {
	err = Await(ctx, "a primary and a backup", func(ctx context.Context) error {
		var statuses [2]admin.Status
		for i, n := range p {
			if statuses[i], err = n.Admin.Status(ctx); err != nil {
				return err
			}
		}
		for i, s := range statuses {
			if other := statuses[1-i]; s.Role == admin.Primary && s.Paired && other.Role == admin.Backup && other.Epoch == s.Epoch {
				primary, backup = p[i], p[1-i]
				return nil
			}
		}
		return fmt.Errorf("their statuses are %+v", statuses)
	})
	return primary, backup, err
}

// Compare has both nodes take a snapshot, and returns an error if their states differ.
func (p Pair) Compare(ctx context.Context) error {
	primary, backup, err := p.Roles(ctx)
	if err != nil {
		return err
	}
	var ours, theirs admin.Status
	settle := func(after uint64) error {
		return errors.Join(
			primary.Await(ctx, func(s admin.Status) bool { ours = s; return !s.Snapshotting && s.HashRecord >= after }),
			backup.Await(ctx, func(s admin.Status) bool { theirs = s; return !s.Snapshotting && s.HashRecord >= after }),
		)
	}
	// A backup that is still busy with one snapshot would skip the next.
	if err := errors.Join(settle(0), primary.Admin.Snapshot(ctx)); err != nil {
		return err
	}
	if err := settle(ours.Record + 1); err != nil {
		return err
	}
	if ours.Mismatches > 0 || ours.HashRecord == theirs.HashRecord && ours.Hash != theirs.Hash {
		return fmt.Errorf("the replicas differ: %+v and %+v", ours, theirs)
	}
	return nil
}
