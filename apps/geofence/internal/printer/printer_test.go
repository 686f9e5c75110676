package printer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

func TestBothFormsSayTheSame(t *testing.T) {
	const want = `{"number":7,"vehicle":"van\n1","time":"1970-01-01T00:00:09Z","event":"speeding","place":"depot","lat":1.5,"lon":-2,"speed_kmh":61}`
	m := &fleet.Raise{Alert: fleet.Alert{
		Number: 7, Vehicle: fleet.MustVehicleID("van\n1"), At: time.Unix(9, 0), Event: fleet.EventSpeeding,
		Place: fleet.MustPlaceID("depot"), Position: fleet.Point{Lat: 1.5, Lon: -2}, Speed: 61,
	}}
	var plain, packed bytes.Buffer
	out := bufio.NewWriter(&packed)
	if err := errors.Join(jsonTo(&plain)(m), packedTo(out)(m), out.Flush()); err != nil || plain.String() != want+"\n" {
		t.Fatalf("got %q, error %v", &plain, err)
	}
	line, _, _ := bytes.Cut(packed.Bytes(), []byte("\n"))
	alert, err := Unpack(line)
	if got, _ := json.Marshal(alert); err != nil || string(got) != want {
		t.Errorf("unpacked %s, error %v", got, err)
	}
	if _, err := Unpack(line[:8]); err == nil {
		t.Error("a line that is cut short was taken")
	}
}
