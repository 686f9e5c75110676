package rest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
)

func (s *service) catalogue(ctx context.Context) (*fleet.Catalogue, error) {
	return ask(ctx, s.system.Master.GetCatalogue, &fleet.GetCatalogue{})
}

func (s *service) archive(ctx context.Context) (*fleet.ArchiveStatus, error) {
	return ask(ctx, s.system.Receiver.GetArchive, &fleet.GetArchive{})
}

func (s *service) getStatus(w http.ResponseWriter, r *http.Request) error {
	catalogue, err := s.catalogue(r.Context())
	if err != nil {
		return err
	}
	summary, err := ask(r.Context(), s.system.Processor.GetSummary, &fleet.GetSummary{})
	if err != nil {
		return err
	}
	status := api.Status{
		Vehicles: catalogue.Vehicles, Routes: catalogue.Routes, Zones: catalogue.Zones, PlacesVersion: catalogue.PlacesVersion,
		Alerts: summary.Alerts, Ignored: api.Ignored(summary.Ignored),
	}
	recorder, err := s.recorder(r.Context())
	if err != nil {
		return err
	}
	if s.system.HasRecorder() {
		status.TrackBytes = &recorder.Bytes
	}
	web.WriteJSON(w, http.StatusOK, status)
	return nil
}

// recorder returns zeros if there is none.
func (s *service) recorder(ctx context.Context) (*fleet.RecorderStatus, error) {
	if !s.system.HasRecorder() {
		return new(fleet.RecorderStatus), nil
	}
	return ask(ctx, s.system.Recorder.GetRecorder, &fleet.GetRecorder{})
}

// settings are kept by the master, the receiver and the recorder.
type settings struct {
	rules     fleet.Settings
	retention fleet.Retention
	tracks    fleet.TrackRetention // zero if there is no recorder
}

func (s *service) settings(ctx context.Context) (settings, error) {
	catalogue, err := s.catalogue(ctx)
	if err != nil {
		return settings{}, err
	}
	archive, err := s.archive(ctx)
	if err != nil {
		return settings{}, err
	}
	recorder, err := s.recorder(ctx)
	if err != nil {
		return settings{}, err
	}
	return settings{catalogue.Settings, archive.Retention, recorder.Retention}, nil
}

const mib = 1 << 20

func (s settings) fields() api.Settings {
	duration := func(d time.Duration) *api.Duration { return new(api.Duration(d)) }
	fields := api.Settings{
		MaxAccuracy: &s.rules.MaxAccuracy, Margin: &s.rules.Margin, MaxGap: duration(s.rules.MaxGap),
		SpeedLimit: &s.rules.SpeedLimit, ConfirmSpeed: &s.rules.ConfirmSpeed, Silence: duration(s.rules.Silence),
		KeepAlerts: &s.retention.Alerts, KeepFor: duration(s.retention.Age),
	}
	if s.tracks != (fleet.TrackRetention{}) {
		fields.KeepTracksMiB = new(s.tracks.Bytes / mib)
		fields.KeepTracksFor = duration(s.tracks.Age)
	}
	return fields
}

func (s settings) with(given *api.Settings) settings {
	take(&s.rules.MaxAccuracy, given.MaxAccuracy)
	take(&s.rules.Margin, given.Margin)
	take(&s.rules.MaxGap, (*time.Duration)(given.MaxGap))
	take(&s.rules.Silence, (*time.Duration)(given.Silence))
	take(&s.rules.SpeedLimit, given.SpeedLimit)
	take(&s.rules.ConfirmSpeed, given.ConfirmSpeed)
	take(&s.retention.Alerts, given.KeepAlerts)
	take(&s.retention.Age, (*time.Duration)(given.KeepFor))
	take(&s.tracks.Age, (*time.Duration)(given.KeepTracksFor))
	if given.KeepTracksMiB != nil {
		s.tracks.Bytes = min(*given.KeepTracksMiB, math.MaxUint64/mib) * mib
	}
	return s
}

// take sets a field, if it was given.
func take[T any](field, given *T) { *field = or(given, *field) }

func (s *service) getSettings(w http.ResponseWriter, r *http.Request) error {
	current, err := s.settings(r.Context())
	if err == nil {
		web.WriteJSON(w, http.StatusOK, current.fields())
	}
	return err
}

func (s *service) patchSettings(w http.ResponseWriter, r *http.Request) error {
	given, err := readJSON[api.Settings](r)
	if err != nil {
		return err
	}
	unlock, err := s.locks.lock(r.Context(), "settings", "")
	if err != nil {
		return err
	}
	defer unlock()
	old, err := s.settings(r.Context())
	if err != nil {
		return err
	}
	changed := old.with(given)
	if err := s.saveSettings(r.Context(), old, changed); err != nil {
		return err
	}
	web.WriteJSON(w, http.StatusOK, changed.fields())
	return nil
}

// saveSettings checks the rest before it sends the alerts' retention, so that a refusal of any changes none.
func (s *service) saveSettings(ctx context.Context, old, changed settings) error {
	err := changed.rules.Check()
	if changed.tracks != old.tracks {
		if !s.system.HasRecorder() {
			return errNoRecorder
		}
		err = cmp.Or(err, changed.tracks.Check())
	}
	if err != nil {
		return invalid(err)
	}
	calls, cancel := context.WithTimeoutCause(ctx, patience, errNoPrimary)
	defer cancel()
	if changed.retention != old.retention {
		if err := s.system.Receiver.DefineRetention(calls, &fleet.DefineRetention{Retention: changed.retention}); err != nil {
			return inDoubt(fmt.Errorf("keep_alerts and keep_for: %w", err))
		}
	}
	if changed.tracks != old.tracks {
		if err := s.system.Recorder.DefineTrackRetention(calls, &fleet.DefineTrackRetention{Retention: changed.tracks}); err != nil {
			return inDoubt(err)
		}
	}
	if changed.rules != old.rules {
		if err := s.system.Master.DefineSettings(calls, &fleet.DefineSettings{Settings: changed.rules}); err != nil {
			return inDoubt(err)
		}
	}
	return s.publish(ctx)
}
