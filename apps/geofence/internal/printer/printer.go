// Package printer takes the receiver's place where no history is wanted: it
// prints the processor's alerts, one to a line.
package printer

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"

	"github.com/tandem-platform/tandem/apps/geofence/internal/brokers"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// Source says where the alerts are.
type Source struct {
	Processor string
	Topic     string // a broker's URL, if they go there
	Options   client.Options
}

// Subscriber is that of package client or of package fabric.
type Subscriber interface {
	Next(ctx context.Context) (transport.Message, error)
	Buffered() bool
	Ack()
	Close() error
}

// Subscribe connects as the printer.
func (s Source) Subscribe(ctx context.Context) (Subscriber, error) {
	if s.Options.Name = "printer"; s.Topic == "" {
		return client.Subscribe(ctx, s.Processor, fleet.Alerts.Name(), s.Options)
	}
	channel, err := brokers.Channel(s.Topic, fleet.Alerts.Name())
	if err != nil {
		return nil, err
	}
	return channel.Subscribe(ctx, fabric.Options{Name: s.Options.Name, Logger: s.Options.Logger})
}

// Run prints until ctx ends. An alert is acked only once it is written.
// Lines are JSON, unless they are packed for Unpack, which costs both ends far less.
func Run(ctx context.Context, from Source, packed bool, stdout io.Writer) error {
	alerts, err := from.Subscribe(ctx)
	if err != nil {
		return err
	}
	defer alerts.Close()
	out := bufio.NewWriter(stdout)
	write := jsonTo(out)
	if packed {
		write = packedTo(out)
	}
	for {
		encoded, err := alerts.Next(ctx)
		if err != nil {
			return err
		}
		m, err := fleet.Alerts.Decode(encoded)
		if err != nil {
			return err
		}
		if raised, ok := m.(*fleet.Raise); ok {
			if err := write(raised); err != nil {
				return err
			}
		}
		if !alerts.Buffered() {
			if err := out.Flush(); err != nil {
				return err
			}
			alerts.Ack()
		}
	}
}

func jsonTo(out io.Writer) func(*fleet.Raise) error {
	encoder := json.NewEncoder(out)
	return func(m *fleet.Raise) error { return encoder.Encode(report.Of(&m.Alert, "")) }
}

func packedTo(out *bufio.Writer) func(*fleet.Raise) error {
	var payload []byte
	return func(m *fleet.Raise) error {
		payload = m.AppendTo(payload[:0])
		_, err := out.Write(append(base64.StdEncoding.AppendEncode(out.AvailableBuffer(), payload), '\n'))
		return err
	}
}

// Unpack reads a packed line: a Raise's MessagePack, in base64.
func Unpack(line []byte) (report.Alert, error) {
	const usualBytes = 256
	payload, err := base64.StdEncoding.AppendDecode(make([]byte, 0, usualBytes), line)
	if err != nil {
		return report.Alert{}, err
	}
	var m fleet.Raise
	err = m.Decode(payload)
	return report.Of(&m.Alert, ""), err
}
