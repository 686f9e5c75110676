package recorder_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/recorder"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

func TestRetentionBySizeAndByAge(t *testing.T) {
	const limit, age = 1 << 20, time.Hour
	a := apptest.New(t, func() *recorder.Recorder { return recorder.New(recorder.NewDisk()) })
	requests := apptest.On(a, fleet.Recordings)
	stored := func() uint64 {
		var status fleet.RecorderStatus
		testkit.Must(t, requests.Call(&fleet.GetRecorder{}, &status))
		return status.Bytes
	}
	testkit.ExpectError(t, requests.Call(&fleet.DefineTrackRetention{Retention: fleet.TrackRetention{Age: age}}, nil), "keep_tracks_mib")
	testkit.Must(t, requests.Call(&fleet.DefineTrackRetention{Retention: fleet.TrackRetention{Bytes: limit, Age: age}}, nil))

	record := &fleet.Record{Vehicle: fleet.MustVehicleID("bus"), Points: track.Encode(make([]track.Point, 1000))}
	for range 3 * limit / len(record.Points) {
		testkit.Must(t, apptest.On(a, fleet.Tracks).Send(record))
		if stored() > limit+limit/16 {
			t.Fatalf("it holds %d bytes", stored())
		}
	}
	a.Failover()
	a.Advance(age - time.Minute)
	if stored() < limit-limit/8 {
		t.Errorf("it holds only %d bytes", stored())
	}
	a.Advance(2 * time.Minute)
	if stored() != 0 {
		t.Errorf("it still holds %d bytes", stored())
	}
}
