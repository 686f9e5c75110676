package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on definitions.
const (
	MaxVehicles = 100_000_000
	MaxRoutes   = 1_000_000
	MaxZones    = 10_000_000
	MaxGroups   = 1000

	MaxGroupsOfOne = 16 // of a vehicle, a zone or a webhook

	MaxSpeed    = 10_000 // km/h
	MaxAccuracy = 100_000
	MaxMargin   = 10_000
	MinSilence  = time.Second
	MaxDuration = 10 * 365 * 24 * time.Hour
)

// DefaultSettings returns those of a new system.
func DefaultSettings() Settings {
	return Settings{MaxAccuracy: 200, MaxGap: time.Hour, ConfirmSpeed: 1}
}

// Check returns an error for a setting that is out of range.
func (s Settings) Check() error {
	return cmp.Or(
		Within("max_accuracy", s.MaxAccuracy, 1, MaxAccuracy), Within("margin", s.Margin, 0, MaxMargin),
		Within("max_gap", s.MaxGap, 0, MaxDuration), Within("confirm_speed", s.ConfirmSpeed, 1, 1<<16-1),
		CheckSpeedLimit(s.SpeedLimit), checkSilence(s.Silence),
	)
}

// Check returns an error for a field that is out of range.
func (m *DefineVehicle) Check() error {
	_, zoneErr := LoadTimeZone(m.TimeZone.Value)
	return cmp.Or(CheckID(m.ID.String()), CheckSpeedLimit(m.SpeedLimit.Value), checkSilence(m.Silence.Value), zoneErr)
}

// Check returns an error for a field that is out of range.
func (m *DefineGroup) Check() error {
	if strings.Contains(m.ID.String(), ",") {
		return fmt.Errorf("the id %q has a comma, which separates groups in a list", m.ID)
	}
	return cmp.Or(CheckID(m.ID.String()), CheckSpeedLimit(m.Rule.SpeedLimit), checkSilence(m.Rule.Silence))
}

// Check returns an error for a limit that is out of range.
func (r TrackRetention) Check() error {
	return cmp.Or(Within("keep_tracks_mib", r.Bytes>>20, 1, 1<<24), Within("keep_tracks_for", r.Age, time.Minute, MaxDuration))
}

// CheckSpeedLimit returns an error for a limit that is out of range.
func CheckSpeedLimit(limit float32) error { return Within("speed_limit", limit, 0, MaxSpeed) }

func checkSilence(silence time.Duration) error {
	return Within("silence", cmp.Or(silence, MinSilence), MinSilence, MaxDuration)
}

// CheckID returns an error for an id that could not be shown, or be a part of a URL.
func CheckID(id string) error {
	switch {
	case id == "" || id == "." || id == "..":
		return fmt.Errorf("%q cannot be an id", id)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("the id %q has a control character, or is not UTF-8", id)
	}
	return nil
}

// Within returns an error, naming a setting, if its value is out of range or is not a number.
func Within[Number int | uint16 | uint64 | float32 | float64 | time.Duration](name string, value, lowest, highest Number) error {
	if value >= lowest && value <= highest {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from %v to %v", name, value, lowest, highest)
}
