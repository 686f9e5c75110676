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

// Backend is the three pairs.
type Backend struct {
	Addresses remote.Addresses
	Remote    *remote.System
	Pairs     []dashboard.Pair

	config    Config
	group     *launch.Group
	pairs     []launch.Pair // the master, the processor and the receiver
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

func (b *Backend) start(ctx context.Context) error {
	master, err := b.startPair("master")
	if err != nil {
		return err
	}
	if b.processor, err = b.startPair("processor", "--subscribe=definitions="+master.Addresses()); err != nil {
		return err
	}
	receiver, err := b.startPair("receiver", "--subscribe=alerts="+b.processor.Addresses())
	if err != nil {
		return err
	}
	for _, pair := range b.pairs {
		if _, _, err := pair.Roles(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("%w\nif a node's log above gives a --force-lead, give that to serve as --force-lead NODE=EPOCH", err))
		}
	}
	b.Addresses = remote.Addresses{Master: master.Addresses(), Processor: b.processor.Addresses(), Receiver: receiver.Addresses()}
	b.Remote, err = remote.Connect(ctx, b.Addresses, client.Options{Logger: logging.New(b.config.Log, slog.LevelWarn)})
	b.group.Settle()
	return err
}

// startPair starts both nodes at once: after a crash of both, neither leads without the other.
func (b *Backend) startPair(role string, flags ...string) (launch.Pair, error) {
	// On one host a death is noticed at once, so a long timeout only spares a busy machine needless failovers.
	command := []string{launch.Self(), role, "--log-level=warn", "--timeout=3s", fmt.Sprint("--sync=", b.config.Sync)}
	pair, err := b.group.NewPair(role, b.config.Dir, slices.Concat(command, flags)...)
	if err != nil {
		return pair, err
	}
	for _, node := range pair {
		if err := node.Keep(fmt.Sprint("--force-lead=", b.config.Force[node.Name])); err != nil {
			return pair, err
		}
	}
	b.pairs = append(b.pairs, pair)
	b.Pairs = append(b.Pairs, dashboard.Pair{Name: role, Nodes: []admin.Node{pair[0].Admin, pair[1].Admin}})
	return pair, nil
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
