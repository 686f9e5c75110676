package rest

import (
	"context"
	"fmt"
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
	web.WriteJSON(w, http.StatusOK, api.Status{
		Vehicles: catalogue.Vehicles, Routes: catalogue.Routes, Zones: catalogue.Zones, PlacesVersion: catalogue.PlacesVersion,
		Alerts: summary.Alerts, Ignored: api.Ignored(summary.Ignored),
	})
	return nil
}

// settings are kept in two places: by the master, and by the receiver.
type settings struct {
	rules     fleet.Settings
	retention fleet.Retention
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
	return settings{catalogue.Settings, archive.Retention}, nil
}

// fields points into the settings.
func (s *settings) fields() api.Settings {
	duration := func(d *time.Duration) *api.Duration { return (*api.Duration)(d) }
	return api.Settings{
		MaxAccuracy: &s.rules.MaxAccuracy, Margin: &s.rules.Margin, MaxGap: duration(&s.rules.MaxGap),
		SpeedLimit: &s.rules.SpeedLimit, ConfirmSpeed: &s.rules.ConfirmSpeed, Silence: duration(&s.rules.Silence),
		KeepAlerts: &s.retention.Alerts, KeepFor: duration(&s.retention.Age),
	}
}

func (s settings) with(given *api.Settings) settings {
	to := s.fields()
	*to.MaxAccuracy, *to.Margin = or(given.MaxAccuracy, *to.MaxAccuracy), or(given.Margin, *to.Margin)
	*to.MaxGap, *to.Silence = or(given.MaxGap, *to.MaxGap), or(given.Silence, *to.Silence)
	*to.SpeedLimit, *to.ConfirmSpeed = or(given.SpeedLimit, *to.SpeedLimit), or(given.ConfirmSpeed, *to.ConfirmSpeed)
	*to.KeepAlerts, *to.KeepFor = or(given.KeepAlerts, *to.KeepAlerts), or(given.KeepFor, *to.KeepFor)
	return s
}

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

// saveSettings checks the rules before it sends the retention, so that a refusal of either changes neither.
func (s *service) saveSettings(ctx context.Context, old, changed settings) error {
	if err := changed.rules.Check(); err != nil {
		return invalid(err)
	}
	calls, cancel := context.WithTimeoutCause(ctx, patience, errNoPrimary)
	defer cancel()
	if changed.retention != old.retention {
		if err := s.system.Receiver.DefineRetention(calls, &fleet.DefineRetention{Retention: changed.retention}); err != nil {
			return inDoubt(fmt.Errorf("keep_alerts and keep_for: %w", err))
		}
	}
	if changed.rules != old.rules {
		if err := s.system.Master.DefineSettings(calls, &fleet.DefineSettings{Settings: changed.rules}); err != nil {
			return inDoubt(err)
		}
	}
	return s.publish(ctx)
}
