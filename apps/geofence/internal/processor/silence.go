package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A fix only notes the time, which is cheaper than moving a timer. The timer
// looks at the note when it fires, and sets itself again if it is early.

// hear takes a sign of life. A fix that is ignored or late is none, since it does not say where the vehicle is.
func (s *step) hear() {
	v := s.vehicle
	if v.Silent() {
		v.SetSilent(false)
		raise(s.tx, v, &fleet.Alert{At: s.tx.Now(), Event: fleet.EventResumed, Position: s.from})
	}
	if s.settings.Silence > 0 {
		vigil, _ := v.Vigil().GetOrAdd()
		vigil.SetHeardAt(s.tx.Now())
		keepVigil(s.tx, v, vigil, s.settings.Silence)
	}
}

func keepVigil(tx *app.Tx, v fleet.Vehicle, vigil fleet.Vigil, silence time.Duration) {
	if vigil.Silence() != silence {
		vigil.SetSilence(silence)
		silenceTimer(tx, v.ID()).At(vigil.HeardAt().Add(silence))
	}
}

// reviseVigil applies a change to a vehicle's limit. One that is not yet
// under a vigil, and has reported before, is given the whole time from now.
func reviseVigil(tx *app.Tx, v fleet.Vehicle) {
	silence := silenceOf(tx, v)
	_, tried := v.Tally().Get()
	switch {
	case silence == 0:
		if v.Vigil().Delete() {
			silenceTimer(tx, v.ID()).Cancel()
		}
	case (v.Fixes() > 0 || tried) && !v.Silent():
		vigil, added := v.Vigil().GetOrAdd()
		if added {
			vigil.SetHeardAt(tx.Now())
		}
		keepVigil(tx, v, vigil, silence)
	}
}

func silenceOf(tx *app.Tx, v fleet.Vehicle) time.Duration {
	settings := fleet.State(tx).Settings()
	applyLimits(tx, v, &settings)
	return settings.Silence
}

func silenceTimer(tx *app.Tx, id fleet.VehicleID) app.Timer {
	return fleet.Timer(tx, &fleet.CheckSilence{Vehicle: id})
}

//tandem:handler
func (*Processor) onCheckSilence(tx *app.Tx, m *fleet.CheckSilence) error {
	v, _ := fleet.State(tx).Vehicles().Get(m.Vehicle) // its removal cancels the timer
	vigil, _ := v.Vigil().Get()
	silence := silenceOf(tx, v)
	if due := vigil.HeardAt().Add(silence); due.After(tx.Now()) {
		vigil.SetSilence(silence)
		silenceTimer(tx, m.Vehicle).At(due)
		return nil
	}
	v.Vigil().Delete()
	if silence > 0 {
		v.SetSilent(true)
		raise(tx, v, &fleet.Alert{At: tx.Now(), Event: fleet.EventSilent, Position: v.Position()})
	}
	return nil
}
