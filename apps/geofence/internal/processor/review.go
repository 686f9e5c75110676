package processor

import (
	"maps"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Late fixes are judged by difference. Their stretch of the track is rehearsed without them, which
// gives the alerts that have been raised, and with them, which gives those that should have been.
// What the second has more than the first is raised, and marked late.

const (
	// A tentative alert waits this long for the rest of its buffer.
	withholdFor   = 5 * time.Second
	maxMismatches = 64
)

func withheldTimer(tx *app.Tx, id fleet.VehicleID) app.Timer {
	return fleet.Timer(tx, &fleet.RaiseWithheld{Vehicle: id})
}

//tandem:handler
func (p *Processor) onReview(tx *app.Tx, m *fleet.Review) error {
	v, found := fleet.State(tx).Vehicles().Get(m.Vehicle)
	if !found || !p.records {
		return nil
	}
	known, err := track.Decode(nil, m.Known)
	if err != nil {
		return err
	}
	late, err := track.Decode(nil, m.Late)
	if err != nil {
		return err
	}
	count(tx, v, fleet.ReasonStale.Times(m.Repeats))
	if len(late) == 0 {
		return nil
	}
	tally, _ := v.Tally().Get()
	tally.SetLate(tally.Late() + uint64(len(late)))
	v.SetFixes(v.Fixes() + uint64(len(late)))

	whole := track.Merge(known, late)
	end := track.Time(&whole[len(whole)-1])
	newest, err := track.Decode(nil, v.Tail())
	if err != nil {
		return err
	}
	// The late points may also bear on those that have come since they were sent to the recorder.
	newest = slices.DeleteFunc(newest, func(point track.Point) bool { return track.Time(&point).Before(end) })
	before, err := p.rehearse(tx, v, track.Merge(known, newest))
	if err != nil {
		return err
	}
	after, err := p.rehearse(tx, v, track.Merge(whole, newest))
	if err != nil {
		return err
	}
	p.correctStays(v, before, after, end)
	if after.isPresent {
		settleDoubts(v, before, after)
	}
	raiseDifference(tx, v, before.alerts, after.alerts)
	return nil
}

// correctStays gives the stays that are still going on their true beginning, so that each gets one dwelt, on time.
func (p *Processor) correctStays(v fleet.Vehicle, before, after *rehearsal, end time.Time) {
	for number, stay := range after.stays {
		visit, found := v.Visits().Get(number)
		if !found || visit.EnteredAt().IsZero() || visit.EnteredAt().Truncate(time.Millisecond).After(end) || stay == before.stays[number] {
			continue
		}
		if visit.Dwelt() && !before.stays[number].dwelt { // a fix after the stretch has raised it
			place := p.zones.byNumber[number].id
			after.alerts = slices.DeleteFunc(after.alerts, func(f finding) bool {
				return f.Event == fleet.EventDwelt && f.Place == place && !f.At.Before(stay.enteredAt)
			})
		}
		visit.SetEnteredAt(stay.enteredAt)
		visit.SetDwelt(visit.Dwelt() || stay.dwelt)
	}
}

// settleDoubts is for a vehicle whose every fix since the late ones has been too near an edge or a limit to
// be on either side. It is on the side where they left it, so that their alerts are followed by the opposite ones.
func settleDoubts(v fleet.Vehicle, before, after *rehearsal) {
	if v.Speeding() == before.speeding {
		v.SetSpeeding(after.speeding)
	}
	if v.OffRoute() == before.offRoute && v.RouteNumber() == after.route {
		v.SetOffRoute(after.offRoute)
	}
	for _, number := range slices.Sorted(maps.Keys(before.stays)) {
		if _, stayed := after.stays[number]; !stayed {
			v.Visits().Delete(number)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(after.stays)) {
		if _, known := before.stays[number]; !known {
			visit, _ := v.Visits().GetOrAdd(number)
			visit.SetEnteredAt(after.stays[number].enteredAt)
			visit.SetDwelt(after.stays[number].dwelt)
		}
	}
}

func isSameKind(a, b *fleet.Alert) bool { return a.Event == b.Event && a.Place == b.Place }

func isSame(a, b *fleet.Alert) bool { return isSameKind(a, b) && a.At.Equal(b.At) }

func raiseDifference(tx *app.Tx, v fleet.Vehicle, before, after []finding) {
	backlog, _ := v.Backlog().GetOrAdd()
	raised, mismatches := asRaised(before, backlog.Mismatches().Slice())
	missing, covered := subtract(after, raised)
	mismatches = append(mismatches, covered...)
	for _, f := range missing {
		f.Late = true
		if f.tentative && len(mismatches) < 2*maxMismatches {
			mismatches = append(mismatches, fleet.Mismatch{Alert: f.Alert})
			withheldTimer(tx, v.ID()).After(withholdFor)
		} else {
			raise(tx, v, &f.Alert)
		}
	}
	backlog.Mismatches().Clear()
	for i, m := range mismatches {
		if m.RaisedAs.IsZero() || i >= len(mismatches)-maxMismatches {
			backlog.Mismatches().Append(m)
		}
	}
}

// asRaised corrects a rehearsal's alerts to what was in fact raised, and returns the mismatches that it had no use for.
func asRaised(found []finding, mismatches []fleet.Mismatch) (raised []fleet.Alert, others []fleet.Mismatch) {
	for _, f := range found {
		if i := slices.IndexFunc(mismatches, func(m fleet.Mismatch) bool { return isSame(&m.Alert, &f.Alert) }); i >= 0 {
			f.At = mismatches[i].RaisedAs
			mismatches = slices.Delete(mismatches, i, i+1)
		}
		if !f.At.IsZero() {
			raised = append(raised, f.Alert)
		}
	}
	return raised, mismatches
}

// subtract returns the findings that no raised alert stands for, and those that one with another time stands for.
func subtract(found []finding, raised []fleet.Alert) (missing []finding, covered []fleet.Mismatch) {
	type key struct {
		event fleet.Event
		place fleet.PlaceID
		at    int64
	}
	keyOf := func(a *fleet.Alert) key { return key{a.Event, a.Place, a.At.UnixMilli()} }
	unmatched := map[key]int{}
	for i := range raised {
		unmatched[keyOf(&raised[i])]++
	}
	for _, f := range found {
		if unmatched[keyOf(&f.Alert)] > 0 {
			unmatched[keyOf(&f.Alert)]--
		} else {
			missing = append(missing, f)
		}
	}
	for _, alert := range raised {
		if unmatched[keyOf(&alert)] == 0 {
			continue
		}
		unmatched[keyOf(&alert)]--
		if i := counterpart(missing, &alert); i >= 0 {
			covered = append(covered, fleet.Mismatch{Alert: missing[i].Alert, RaisedAs: alert.At})
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return missing, covered
}

// counterpart returns which finding an alert has reported: the last of its kind before it, or else the first after. It returns -1 for none.
func counterpart(found []finding, alert *fleet.Alert) int {
	best := -1
	for i := range found {
		if isSameKind(&found[i].Alert, alert) && (best < 0 || !found[i].At.After(alert.At)) {
			best = i
		}
	}
	return best
}

//tandem:handler
func (*Processor) onRaiseWithheld(tx *app.Tx, m *fleet.RaiseWithheld) error {
	v, _ := fleet.State(tx).Vehicles().Get(m.Vehicle) // its removal cancels the timer
	backlog, _ := v.Backlog().Get()
	if backlog.Points().Len() > 0 { // more of the buffer has come
		withheldTimer(tx, m.Vehicle).After(withholdFor)
		return nil
	}
	mismatches := backlog.Mismatches().Slice()
	backlog.Mismatches().Clear()
	for _, mismatch := range mismatches {
		if mismatch.RaisedAs.IsZero() {
			raise(tx, v, &mismatch.Alert)
		} else {
			backlog.Mismatches().Append(mismatch)
		}
	}
	return nil
}
