// Package replay sends recorded positions through the geofencing system, and
// prints the alerts.
package replay

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Options are the command's flags.
type Options struct {
	Positions, Routes string
	Corridor          float64
	Confirm           uint16
	Vehicle           string
	DateOrder         table.DateOrder
	Zone              *time.Location
	KillPrimary       bool
	Data              string
}

// Run replays the files.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) (err error) {
	in, err := readInput(options, stderr)
	if err != nil {
		return err
	}
	out, alerts := csv.NewWriter(stdout), 0
	s, ctx, err := system.Start(ctx, system.Config{Dir: options.Data, Log: stderr, OnAlert: func(alert report.Alert) error {
		alerts++
		return out.Write(alert.Row())
	}})
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, s.Close())
		out.Flush()
		err = errors.Join(err, out.Error())
	}()
	if err := out.Write(report.Header()); err != nil {
		return err
	}
	if err := s.Define(ctx, slices.Values(in.definitions())); err != nil {
		return err
	}
	if err := s.SendFixes(ctx, nil, func(fixes fleet.FixesSender) error { return send(ctx, s, fixes, in.fixes, options.KillPrimary) }); err != nil {
		return err
	}
	tally, err := s.RollCall(ctx)
	if err != nil {
		return err
	} else if tally.Fixes+tally.Ignored.Total() != uint64(len(in.fixes)) {
		return fmt.Errorf("%d fixes were sent, and the processor counts %d", len(in.fixes), tally.Fixes+tally.Ignored.Total())
	}
	fmt.Fprintf(stderr, "fixes: %d (%d ignored as no newer than the vehicle's last); vehicles: %d; alerts: %d; rows skipped: %d\n",
		len(in.fixes), tally.Ignored.Total(), tally.Vehicles, alerts, in.skipped)
	return nil
}

// send kills the primary, if it is to, with a third of the fixes acked and the next third in flight.
func send(ctx context.Context, s *system.System, to fleet.FixesSender, fixes []fleet.Fix, kill bool) error {
	var killPrimary func()
	for i := range fixes {
		if kill && i == len(fixes)/3 {
			err := to.Flush(ctx)
			if err == nil {
				killPrimary, err = s.AimAtPrimary(ctx)
			}
			if err != nil {
				return err
			}
		}
		if kill && i == 2*len(fixes)/3 {
			killPrimary()
		}
		if err := to.Send(ctx, &fixes[i]); err != nil {
			return err
		}
	}
	return nil
}
