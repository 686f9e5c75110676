package system

import (
	"cmp"
	"context"
	"sync"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/transport/client"
)

// SendFixes connects to the gateway, calls send, and waits until all that it
// sent is acked. onAck may be nil.
func (s *System) SendFixes(ctx context.Context, onAck func(count uint64), send func(fleet.FixesSender) error) error {
	return s.SendFixesOver(ctx, []func(uint64){onAck}, func(senders []fleet.FixesSender) error { return send(senders[0]) })
}

// SendFixesOver is SendFixes with a connection for each of onAcks.
func (s *System) SendFixesOver(ctx context.Context, onAcks []func(count uint64), send func([]fleet.FixesSender) error) (err error) {
	var senders []fleet.FixesSender
	defer func() { err = cmp.Or(err, closeAll(ctx, senders)) }()
	for _, onAck := range onAcks {
		sender, err := fleet.Fixes.Dial(ctx, s.gateway, client.Options{OnAck: onAck, Logger: s.log, Credentials: s.security.credentials})
		if err != nil {
			return err
		}
		senders = append(senders, sender)
	}
	return send(senders)
}

func closeAll(ctx context.Context, senders []fleet.FixesSender) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	errs := make([]error, len(senders))
	var closing sync.WaitGroup
	for i, sender := range senders {
		closing.Go(func() { errs[i] = sender.Close(ctx) })
	}
	closing.Wait()
	return cmp.Or(errs...)
}
