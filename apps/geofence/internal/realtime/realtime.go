// Package realtime reads the vehicles' positions in a GTFS-realtime feed.
package realtime

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

// MaxBytes is the limit on one snapshot of a feed.
const MaxBytes = 16 << 20

// Fixes reads a snapshot, as protobuf or as its JSON. It says why it passed over any vehicles.
func Fixes(snapshot []byte) (fixes []fleet.Fix, skipped []error, err error) {
	feed, err := decode(snapshot)
	if err != nil {
		return nil, nil, err
	}
	for _, entity := range feed.GetEntity() {
		if entity.GetVehicle().GetPosition() == nil || entity.GetIsDeleted() {
			continue
		}
		fix, err := fixOf(entity, feed.GetHeader().GetTimestamp())
		if err != nil {
			skipped = append(skipped, fmt.Errorf("entity %.60q: %w", entity.GetId(), err))
		} else {
			fixes = append(fixes, fix)
		}
	}
	if len(fixes)+len(skipped) == 0 && len(feed.GetEntity()) > 0 {
		return nil, nil, errors.New("it has no vehicle positions; is it the feed of trip updates or of alerts?")
	}
	return fixes, skipped, nil
}

func decode(snapshot []byte) (*gtfs.FeedMessage, error) {
	if len(snapshot) > MaxBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxBytes>>20)
	}
	feed := new(gtfs.FeedMessage)
	// Feeds leave out fields that the standard requires, and add their own.
	unmarshal := proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal
	if bytes.HasPrefix(snapshot, []byte("{")) {
		unmarshal = protojson.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal
	}
	err := unmarshal(snapshot, feed)
	if err == nil && feed.GetHeader() == nil {
		err = errors.New("it has no header")
	}
	if err != nil {
		return nil, fmt.Errorf("it is not GTFS-realtime: %w", err)
	}
	return feed, nil
}

func fixOf(entity *gtfs.FeedEntity, feedTime uint64) (fix fleet.Fix, err error) {
	v := entity.GetVehicle()
	id := cmp.Or(v.GetVehicle().GetId(), v.GetVehicle().GetLabel(), entity.GetId())
	var idErr, routeErr error
	fix.Vehicle, idErr = fleet.ParseVehicleID(norm.NFC.String(id))
	fix.Route, routeErr = fleet.ParsePlaceID(norm.NFC.String(v.GetTrip().GetRouteId()))
	position := v.GetPosition()
	if position.Latitude == nil || position.Longitude == nil {
		return fix, errors.New("its position lacks a latitude or a longitude")
	}
	fix.Position = fleet.Point{Lat: widen(position.GetLatitude()), Lon: widen(position.GetLongitude())}
	if position.Speed != nil && position.GetSpeed() >= 0 {
		fix.Speed = state.Some(position.GetSpeed() * float32(fleet.SpeedUnitMps.Kmh()))
	}
	// No count of seconds is this high, and some feeds give milliseconds.
	const leastMilliseconds = 1e11
	if count := int64(cmp.Or(v.GetTimestamp(), feedTime)); count >= leastMilliseconds {
		fix.At = time.UnixMilli(count).UTC()
	} else if count > 0 {
		fix.At = time.Unix(count, 0).UTC()
	}
	return fix, cmp.Or(idErr, fleet.CheckID(id), routeErr, fix.Check())
}

// widen gives the decimal that a float32 stands for, with no digits that the feed did not mean.
func widen(degrees float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(degrees), 'g', -1, 32), 64)
	return wide
}
