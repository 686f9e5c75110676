package faults

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
)

// outage is long enough for every timeout to pass, and for service to resume
// while the fault still holds.
const outage = 1200 * time.Millisecond

// target is the pair as a fault finds it.
type target struct {
	*run
	primary, backup *launch.Node
}

// kind is a fault. When strike returns, the fault has ended.
type kind struct {
	name       string
	partitions bool
	strike     func(context.Context, target) error
}

var kinds = []kind{
	{"SIGKILL the primary", false, func(ctx context.Context, t target) error { return t.kill(ctx, t.primary) }},
	{"SIGKILL the backup", false, func(ctx context.Context, t target) error { return t.kill(ctx, t.backup) }},
	{"SIGKILL both", false, func(_ context.Context, t target) error {
		// Pausing first denies the second to die the time to take over.
		err := errors.Join(t.primary.Signal(pauseSignal), t.backup.Signal(pauseSignal))
		t.primary.Kill()
		t.backup.Kill()
		return errors.Join(err, t.backup.Start(), t.primary.Start())
	}},
	{"SIGKILL and wipe the primary", false, func(ctx context.Context, t target) error {
		t.primary.Kill()
		return errors.Join(os.RemoveAll(t.primary.Dir), t.primary.Start(), t.traffic.Flush(ctx))
	}},
	{"SIGKILL the witness", false, func(ctx context.Context, t target) error {
		t.witness.Kill()
		return errors.Join(pace.Sleep(ctx, outage), t.traffic.Flush(ctx), t.witness.Start(ctx))
	}},
	{"SIGSTOP the primary", false, func(ctx context.Context, t target) error { return t.pause(ctx, t.primary) }},
	{"SIGSTOP the backup", false, func(ctx context.Context, t target) error { return t.pause(ctx, t.backup) }},
	{"SIGTERM the primary", false, func(ctx context.Context, t target) error {
		return errors.Join(t.primary.Stop(), t.traffic.Flush(ctx), t.primary.Start())
	}},
	{"switchover", false, func(ctx context.Context, t target) error { return t.primary.Admin.Switchover(ctx) }},
	{"isolate the primary", true, func(ctx context.Context, t target) error {
		return t.part(ctx, t.hostOf(t.primary), t.hostOf(t.backup), witnessHost, clientHost)
	}},
	{"isolate the backup", true, func(ctx context.Context, t target) error {
		return t.part(ctx, t.hostOf(t.backup), t.hostOf(t.primary), witnessHost, clientHost)
	}},
	{"leave the primary only its clients", true, func(ctx context.Context, t target) error {
		return t.part(ctx, t.hostOf(t.primary), t.hostOf(t.backup), witnessHost)
	}},
	{"cut the link between the nodes", true, func(ctx context.Context, t target) error {
		return t.part(ctx, t.hostOf(t.primary), t.hostOf(t.backup))
	}},
	{"cut that link one way", true, func(ctx context.Context, t target) error {
		return errors.Join(t.options.Hosts.deafen(ctx, t.hostOf(t.primary), t.hostOf(t.backup)), t.endure(ctx), t.options.Hosts.heal(ctx))
	}},
}

// endure waits out a fault, and demands service before it ends.
func (t target) endure(ctx context.Context) error {
	return errors.Join(pace.Sleep(ctx, outage), t.traffic.Flush(ctx))
}

func (t target) kill(ctx context.Context, node *launch.Node) error {
	node.Kill()
	return errors.Join(pace.Sleep(ctx, outage/10), t.traffic.Flush(ctx), node.Start())
}

func (t target) pause(ctx context.Context, node *launch.Node) error {
	return errors.Join(node.Signal(pauseSignal), t.endure(ctx), node.Signal(resumeSignal))
}

func (t target) hostOf(node *launch.Node) int {
	if node == t.pair[0] {
		return firstNodeHost
	}
	return secondNodeHost
}

// part cuts a host off from some others, both ways.
func (t target) part(ctx context.Context, host int, others ...int) error {
	hosts := t.options.Hosts
	err := hosts.deafen(ctx, host, others...)
	for _, other := range others {
		err = errors.Join(err, hosts.deafen(ctx, other, host))
	}
	return errors.Join(err, t.endure(ctx), hosts.heal(ctx))
}
