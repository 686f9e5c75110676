package system

import (
	"cmp"
	"context"

	"github.com/tandem-platform/tandem/apps/geofence/internal/brokers"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
	"golang.org/x/sync/errgroup"
)

// outlet is a client.Sender or a fabric.Publisher.
type outlet interface {
	Send(ctx context.Context, messageType uint32, payload []byte) error
	Flush(ctx context.Context) error
	Close(ctx context.Context) error
}

// Sender sends fixes to the gateway or the broker. It is for one goroutine.
type Sender struct {
	outlet  outlet
	payload []byte
	count   uint64
}

// Send queues a fix.
func (s *Sender) Send(ctx context.Context, fix *fleet.Fix) error {
	s.payload, s.count = fix.AppendTo(s.payload[:0]), s.count+1
	return s.outlet.Send(ctx, fleet.TypeOfFix, s.payload)
}

// Flush waits until every fix so far is acked.
func (s *Sender) Flush(ctx context.Context) error { return s.outlet.Flush(ctx) }

// SendFixes connects, calls send, and waits until all that it sent is acked. onAck may be nil.
func (s *System) SendFixes(ctx context.Context, onAck func(count uint64), send func(*Sender) error) error {
	return s.SendFixesOver(ctx, []func(uint64){onAck}, func(senders []*Sender) error { return send(senders[0]) })
}

// SendFixesOver is SendFixes with a connection for each of onAcks.
func (s *System) SendFixesOver(ctx context.Context, onAcks []func(count uint64), send func([]*Sender) error) (err error) {
	var senders []*Sender
	defer func() { err = cmp.Or(err, s.closeAll(ctx, senders)) }()
	for _, onAck := range onAcks {
		outlet, err := s.dial(ctx, onAck)
		if err != nil {
			return err
		}
		senders = append(senders, &Sender{outlet: outlet})
	}
	return send(senders)
}

func (s *System) dial(ctx context.Context, onAck func(count uint64)) (outlet, error) {
	if s.topics.fixes == "" {
		return client.Dial(ctx, s.gateway, fleet.Fixes.Name(), client.Options{OnAck: onAck, Logger: s.log, Credentials: s.security.credentials})
	}
	channel, err := brokers.Channel(s.topics.fixes, fleet.Fixes.Name())
	if err != nil {
		return nil, err
	}
	return channel.Publish(ctx, fabric.Options{OnAck: onAck, Logger: s.log})
}

func (s *System) closeAll(ctx context.Context, senders []*Sender) error {
	ctx, cancel := context.WithTimeout(ctx, finishTimeout)
	defer cancel()
	var closing errgroup.Group
	for _, sender := range senders {
		closing.Go(func() error { return sender.outlet.Close(ctx) })
		if s.topics.fixes != "" {
			s.published += sender.count
		}
	}
	return closing.Wait()
}
