// Package printer takes the receiver's place where no history is wanted: it
// prints the processor's alerts as lines of JSON.
package printer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/transport/client"
)

// Run prints until ctx ends. An alert is acked only once it is written.
func Run(ctx context.Context, processor string, options client.Options, stdout io.Writer) error {
	options.Name = "printer"
	alerts, err := fleet.Alerts.Subscribe(ctx, processor, options)
	if err != nil {
		return err
	}
	defer alerts.Close()
	out := bufio.NewWriter(stdout)
	encoder := json.NewEncoder(out)
	for {
		m, err := alerts.Next(ctx)
		if err != nil {
			return err
		}
		if raised, ok := m.(*fleet.Raise); ok {
			if err := encoder.Encode(report.Of(&raised.Alert, "")); err != nil {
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
