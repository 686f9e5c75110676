// Package serve runs the whole geofencing system on this host, for good: each
// role in processes of its own, which are started again if they end.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
)

// Config says how to run the system.
type Config struct {
	Dir   string
	Sync  bool
	Force map[string]int64 // the epoch in which to force a node to lead, by its name
	Log   io.Writer
}

// Backend is the four pairs.
type Backend struct {
	Addresses remote.Addresses
	Remote    *remote.System
	Pairs     []dashboard.Pair

	config    Config
	group     *launch.Group
	pairs     []launch.Pair // the master, the processor, the receiver and the recorder
	processor launch.Pair
	parts     []*launch.Service
}

// Start starts the pairs, and waits until each is in sync. The context that it
// returns ends if a part cannot be kept running.
func Start(ctx context.Context, config Config) (*Backend, context.Context, error) {
	b := &Backend{config: config}
	b.group, ctx = launch.NewGroup(ctx, config.Log)
	if err := b.start(ctx); err != nil {
		b.group.Close()
		return nil, nil, err
	}
	return b, ctx, nil
}

func (b *Backend) start(ctx context.Context) (err error) {
	for _, role := range []string{"master", "processor", "receiver", "recorder"} {
		err := b.addPair(role)
		if err != nil {
			return err
		}
	}
	b.processor = b.pairs[1]
	at := remote.Addresses{Master: b.pairs[0].Addresses(), Processor: b.pairs[1].Addresses(), Receiver: b.pairs[2].Addresses(), Recorder: b.pairs[3].Addresses()}
	subscriptions := [][]string{
		nil,
		{"--subscribe=definitions=" + at.Master, "--subscribe=reviews=" + at.Recorder},
		{"--subscribe=alerts=" + at.Processor},
		{"--subscribe=tracks=" + at.Processor},
	}
	// Both nodes of a pair start at once: after a crash of both, neither leads without the other.
	for i, pair := range b.pairs {
		for _, node := range pair {
			err := node.Keep(append(subscriptions[i], fmt.Sprint("--force-lead=", b.config.Force[node.Name]))...)
			if err != nil {
				return err
			}
		}
	}
	for _, pair := range b.pairs {
		if _, _, err := pair.Roles(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("%w\nif a node's log above gives a --force-lead, give that to serve as --force-lead NODE=EPOCH", err))
		}
	}
	b.Addresses = at
	b.Remote, err = remote.Connect(ctx, b.Addresses, client.Options{Logger: logging.New(b.config.Log, slog.LevelWarn)})
	b.group.Settle()
	return err
}

func (b *Backend) addPair(role string) error {
	// On one host a death is noticed at once, so a long timeout only spares a busy machine needless failovers.
	pair, err := b.group.NewPair(role, b.config.Dir, launch.Self(), role, "--log-level=warn", "--timeout=3s", fmt.Sprint("--sync=", b.config.Sync))
	if err != nil {
		return err
	}
	b.pairs = append(b.pairs, pair)
	b.Pairs = append(b.Pairs, dashboard.Pair{Name: role, Nodes: []admin.Node{pair[0].Admin, pair[1].Admin}})
	return nil
}

// KeepPart runs this program again with some arguments, as a part that is a client of the pairs,
// and waits until it listens at some addresses.
func (b *Backend) KeepPart(ctx context.Context, name string, args, addresses []string) error {
	part, err := b.group.Keep(name, slices.Concat([]string{launch.Self()}, args)...)
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if err := launch.AwaitPort(ctx, address); err != nil {
			_ = part.Stop() // it may not yet listen for signals, and has nothing to save
			return fmt.Errorf("the %s has not started: %w", name, err)
		}
	}
	b.parts = append(b.parts, part)
	return nil
}

// AimAtPrimary waits until the processor has a backup in sync, and returns a
// function that sends its primary SIGKILL.
func (b *Backend) AimAtPrimary(ctx context.Context) (kill func(), err error) {
	primary, _, err := b.processor.Roles(ctx)
	if err != nil {
		return nil, errors.New("the processor has no backup in sync yet")
	}
	return primary.Service.Process().Kill, nil
}

// Close stops the parts, and then every node in good order, from the source of definitions to the end of the alerts' way.
func (b *Backend) Close() (err error) {
	b.group.Mute()
	for _, part := range b.parts {
		err = errors.Join(err, part.Stop())
	}
	b.Remote.Close()
	for _, pair := range b.pairs {
		err = errors.Join(err, launch.StopServices(pair[:]...))
	}
	b.group.Close()
	return err
}
