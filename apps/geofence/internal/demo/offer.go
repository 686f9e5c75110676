package demo

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
	"github.com/tandem-platform/tandem/internal/load"
)

// sharedWindow is about as many fixes as one sender may have unacked. Many
// senders share it, or their queues would grow with their number.
const sharedWindow = 1 << 16

// escort calls drive, once the senders have connected, and may do more meanwhile.
type escort func(ctx context.Context, drive func() error) error

// offer sends a run's fixes, and waits for their acks.
func (d *demo) offer(ctx context.Context, run *load.Run, around escort) error {
	if d.options.Connections > 1 {
		return d.offerOverMany(ctx, run, around)
	}
	return d.system.SendFixes(ctx, run.Acked, func(sender *system.Sender) error {
		send := func(_ uint64, due time.Time) error {
			fix, _ := d.source.Next(due)
			return sender.Send(ctx, fix)
		}
		return around(ctx, func() error { return run.Drive(ctx, send, nil) })
	})
}

// offerOverMany keeps each vehicle to one connection, so that its fixes stay in
// order. In each round of the fleet, a connection's vehicles report one after another,
// or if they are interleaved, each fix is on another connection than the last.
func (d *demo) offerOverMany(ctx context.Context, run *load.Run, around escort) error {
	connections, onAcks := run.Connections(d.options.Connections), make([]func(uint64), d.options.Connections)
	for connection := range onAcks {
		var previous uint64
		onAcks[connection] = func(count uint64) {
			connections.Acked(connection, int(count-previous))
			previous = count
		}
	}
	return d.system.SendFixesOver(ctx, onAcks, func(senders []*system.Sender) error {
		send := func(_ uint64, due time.Time) error {
			vehicles := uint64(d.options.Vehicles)
			connection := int(d.source.Count() % vehicles * uint64(len(senders)) / vehicles)
			if d.options.Interleave {
				connection = int(d.source.Count() % vehicles % uint64(len(senders)))
			}
			fix, _ := d.source.Next(due)
			connections.Sending(connection, due)
			return senders[connection].Send(ctx, fix)
		}
		return around(ctx, func() error {
			return run.Drive(ctx, send, func() error { return connections.Await(ctx, sharedWindow) })
		})
	})
}
