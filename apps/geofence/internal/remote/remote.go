// Package remote is a client of a running geofencing system.
package remote

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/client"
)

// Addresses are those of each pair's nodes, separated by commas.
type Addresses struct {
	Master, Processor  string
	Receiver, Recorder string // each is empty if it is not needed
}

// System has a connection to each pair, which follows its failovers. It is safe for concurrent use.
type System struct {
	Master    fleet.AdminCaller
	Processor Processor
	Receiver  fleet.ArchiveCaller
	Recorder  fleet.RecordingsCaller // if HasRecorder

	at      Addresses
	options client.Options
	closers []func()
}

// Connect waits until each pair has a primary, or ctx ends.
func Connect(ctx context.Context, at Addresses, options client.Options) (_ *System, err error) {
	s := &System{at: at, options: options}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.Master, err = fleet.Admin.Connect(ctx, at.Master, options); err != nil {
		return nil, fmt.Errorf("the master: %w", err)
	}
	s.closers = append(s.closers, s.Master.Close)
	if s.Processor.EnquiriesCaller, err = fleet.Enquiries.Connect(ctx, at.Processor, options); err != nil {
		return nil, fmt.Errorf("the processor: %w", err)
	}
	s.closers = append(s.closers, s.Processor.Close)
	if at.Receiver != "" {
		if s.Receiver, err = fleet.Archive.Connect(ctx, at.Receiver, options); err != nil {
			return nil, fmt.Errorf("the receiver: %w", err)
		}
		s.closers = append(s.closers, s.Receiver.Close)
	}
	if s.HasRecorder() {
		if s.Recorder, err = fleet.Recordings.Connect(ctx, at.Recorder, options); err != nil {
			return nil, fmt.Errorf("the recorder: %w", err)
		}
		s.closers = append(s.closers, s.Recorder.Close)
	}
	return s, nil
}

// HasRecorder reports whether tracks can be asked for.
func (s *System) HasRecorder() bool { return s.at.Recorder != "" }

// Close disconnects.
func (s *System) Close() {
	for _, disconnect := range s.closers {
		disconnect()
	}
}

// Publish waits until the processor has every definition that the master has taken so far.
func (s *System) Publish(ctx context.Context) error {
	revision, err := s.Master.Publish(ctx, &fleet.Publish{})
	backoff := pace.Backoff{First: time.Millisecond, Longest: 50 * time.Millisecond}
	for err == nil {
		var summary *fleet.Summary
		if summary, err = s.Processor.GetSummary(ctx, &fleet.GetSummary{}); err != nil || summary.Revision >= revision.Number {
			break
		}
		err = backoff.Wait(ctx)
	}
	return err
}

// Vehicles yields every vehicle that is there throughout, once, or ends with an error.
func (s *System) Vehicles(ctx context.Context) iter.Seq2[*fleet.VehicleStatus, error] {
	return func(yield func(*fleet.VehicleStatus, error) bool) {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			page, err := s.Processor.ListVehicles(ctx, &fleet.ListVehicles{Cursor: cursor})
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page.Vehicles {
				if !yield(&page.Vehicles[i], nil) {
					return
				}
			}
			cursor = page.Next
		}
	}
}

// Alerts yields all in the history that match, or ends with an error. The search's limit is a page's.
func (s *System) Alerts(ctx context.Context, search fleet.FindAlerts) iter.Seq2[report.Alert, error] {
	return func(yield func(report.Alert, error) bool) {
		for more := true; more; {
			page, err := s.Receiver.FindAlerts(ctx, &search)
			if err != nil {
				yield(report.Alert{}, err)
				return
			}
			for i := range page.Alerts {
				if !yield(report.Of(&page.Alerts[i], page.Origin), nil) {
					return
				}
			}
			search.Cursor, more = page.Cursor, page.More
		}
	}
}

// Totals is what the processor's replicated state adds up to.
type Totals struct {
	fleet.Summary
	Fixes uint64 // that were not ignored
}

// Totals adds up the vehicles' own counts. It is exact if no fixes come meanwhile.
func (s *System) Totals(ctx context.Context) (totals Totals, err error) {
	for vehicle, err := range s.Vehicles(ctx) {
		if err != nil {
			return totals, err
		}
		totals.Fixes += vehicle.Fixes
	}
	summary, err := s.Processor.GetSummary(ctx, &fleet.GetSummary{})
	if err == nil {
		totals.Summary = *summary
	}
	return totals, err
}
