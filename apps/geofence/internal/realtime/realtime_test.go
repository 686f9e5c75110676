package realtime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/tandem-platform/tandem/apps/geofence/internal/realtime"
	"github.com/tandem-platform/tandem/internal/testkit"
)

const feed = `{"header":{"gtfsRealtimeVersion":"2.0","timestamp":1700000000},"entity":[
	{"id":"1","vehicle":{"vehicle":{"id":"bus-1","label":"Airport"},"trip":{"routeId":"801"},"timestamp":1699999990,"position":{"latitude":30.2672,"longitude":-97.7431,"speed":10}}},
	{"id":"2","vehicle":{"position":{"latitude":1,"longitude":2}}},
	{"id":"3","vehicle":{"vehicle":{"label":"tram"},"timestamp":1700000005000,"position":{"latitude":3,"longitude":4,"speed":-1}}},
	{"id":"4","vehicle":{"position":{"latitude":-97,"longitude":30}}},
	{"id":"5","vehicle":{"vehicle":{"id":"in the garage"}}},
	{"id":"6","isDeleted":true,"vehicle":{"position":{"latitude":1,"longitude":2}}}]}`

func asProtobuf(t testing.TB, text string) []byte {
	var message gtfs.FeedMessage
	testkit.Must(t, protojson.Unmarshal([]byte(text), &message))
	snapshot, err := proto.Marshal(&message)
	testkit.Must(t, err)
	return snapshot
}

func TestFixes(t *testing.T) {
	const want = "bus-1 1699999990 {30.2672 -97.7431} 36 801;2 1700000000 {1 2} absent ;tram 1700000005 {3 4} absent ;"
	for _, snapshot := range [][]byte{asProtobuf(t, feed), []byte(feed)} {
		fixes, skipped, err := realtime.Fixes(snapshot)
		testkit.Must(t, err)
		var got strings.Builder
		for _, fix := range fixes {
			fmt.Fprintf(&got, "%v %d %v %v %v;", fix.Vehicle, fix.At.Unix(), fix.Position, fix.Speed, fix.Route)
		}
		if got.String() != want || len(skipped) != 1 {
			t.Fatalf("got %s, without %v", &got, skipped)
		}
		testkit.ExpectError(t, skipped[0], `entity "4": latitude -97`)
	}
}

func TestWhatIsNoFeedOfPositionsIsRefused(t *testing.T) {
	updates := asProtobuf(t, `{"header":{"gtfsRealtimeVersion":"2.0"},"entity":[{"id":"1","tripUpdate":{"trip":{"tripId":"9"}}}]}`)
	for snapshot, want := range map[string]string{
		"": "no header", `{"error":"no key"}`: "no header", "<html>Log in</html>": "not GTFS-realtime",
		string(updates): "trip updates", strings.Repeat("x", realtime.MaxBytes+1): "limit of 16 MiB",
	} {
		_, _, err := realtime.Fixes([]byte(snapshot))
		testkit.ExpectError(t, err, want)
	}
}

func FuzzFixes(f *testing.F) {
	f.Add(asProtobuf(f, feed))
	f.Add([]byte(feed))
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		fixes, _, _ := realtime.Fixes(snapshot)
		for _, fix := range fixes {
			if fix.Vehicle.IsZero() || fix.Check() != nil {
				t.Errorf("it took %+v", fix)
			}
		}
	})
}
