package devices

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
)

const (
	ownTracksTopics = "owntracks/+/+"
	consumer        = "geofence"
	retryPause      = 500 * time.Millisecond
)

// ParseBroker reads an MQTT broker's URL, whose topic is by default OwnTracks' own.
func ParseBroker(url string) (*fabric.Topic, error) {
	place, params, _ := strings.Cut(url, "?")
	if place = strings.TrimSuffix(place, "/"); strings.Count(place, "/") == len("//") {
		url = place + "/" + ownTracksTopics + "?" + params
	}
	return fabric.Parse(url, mqtt.Driver())
}

// Subscribe takes OwnTracks' fixes from a broker until ctx ends. Each is acked
// only once its outcome is stable, so the broker keeps it through any failure here.
func Subscribe(ctx context.Context, topic *fabric.Topic, config Config) {
	s := newServer(config)
	for troubled := false; ctx.Err() == nil; _ = pace.Sleep(ctx, pace.Jitter(retryPause)) {
		reader, err := topic.NewReader(ctx, fabric.Reading{Consumer: consumer, Logger: s.Log})
		if err == nil {
			s.Log.Info("subscribed to devices", "topic", topic)
			troubled, err = false, s.follow(ctx, reader)
			reader.Close()
		}
		if !troubled && ctx.Err() == nil {
			s.Log.Warn("cannot read from the devices' broker; trying again", "topic", topic, "error", err)
		}
		troubled = true
	}
}

func (s *server) follow(ctx context.Context, reader fabric.Reader) error {
	for {
		records, err := reader.Read(ctx)
		if err != nil {
			return err
		}
		err = s.insistOnAll(ctx, s.byVehicle(records))
		if err != nil {
			return err
		}
		err = reader.Ack(len(records))
		if err != nil {
			return err
		}
	}
}

// insistOnAll sends each vehicle's fixes in order, since one that is overtaken is late.
func (s *server) insistOnAll(ctx context.Context, byVehicle map[fleet.VehicleID][]fleet.Fix) error {
	var vehicles errgroup.Group
	vehicles.SetLimit(maxUnderWay)
	for _, fixes := range byVehicle {
		vehicles.Go(func() error { return s.insist(ctx, fixes) })
	}
	return vehicles.Wait()
}

func (s *server) byVehicle(records []fabric.Record) map[fleet.VehicleID][]fleet.Fix {
	fixes := map[fleet.VehicleID][]fleet.Fix{}
	for _, record := range records {
		if fix, isFix, err := parseMessage(record.Subject, record.Body); err != nil {
			s.complain("dropped a device's message", "topic", fmt.Sprintf("%.200s", record.Subject), "error", err)
			if !fix.Vehicle.IsZero() {
				fixes[fix.Vehicle] = append(fixes[fix.Vehicle], unreadable(fix.Vehicle))
			}
		} else if isFix {
			fixes[fix.Vehicle] = append(fixes[fix.Vehicle], fix)
		}
	}
	return fixes
}

// insist returns once the processor has taken or refused each fix, or ctx has ended.
func (s *server) insist(ctx context.Context, fixes []fleet.Fix) error {
	for len(fixes) > 0 {
		switch status, err := s.deliver(ctx, fixes[:1]); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && status == http.StatusServiceUnavailable:
			s.complain("a device's fix is waiting", "vehicle", fixes[0].Vehicle, "error", err)
			_ = pace.Sleep(ctx, pace.Jitter(retryPause)) // the next try finds that ctx has ended
			continue
		case err != nil:
			s.complain("dropped a device's message", "vehicle", fixes[0].Vehicle, "error", err)
		}
		fixes = fixes[1:]
	}
	return nil
}

// parseMessage takes the vehicle from the topic alone, which is what a broker's access rules guard.
func parseMessage(topic string, payload []byte) (_ fleet.Fix, isFix bool, _ error) {
	if len(payload) == 0 { // it clears a retained message
		return fleet.Fix{}, false, nil
	} else if len(payload) > maxBodyBytes {
		return fleet.Fix{}, false, fmt.Errorf("it is over the limit of %d KiB", maxBodyBytes>>10)
	}
	var d document
	if err := json.Unmarshal(bytes.TrimPrefix(payload, []byte("\uFEFF")), &d); err != nil {
		return fleet.Fix{}, false, fmt.Errorf("it is not OwnTracks' JSON: %w", err)
	}
	switch d.Type {
	case "location":
	case "":
		return fleet.Fix{}, false, errors.New(`it has no "_type"`)
	case "encrypted":
		return fleet.Fix{}, false, errEncrypted
	default:
		return fleet.Fix{}, false, nil
	}
	levels := strings.Split(topic, "/")
	vehicle := norm.NFC.String(strings.Join(levels[max(0, len(levels)-2):], "/"))
	if _, err := fleet.ParseVehicleID(vehicle); err != nil {
		return fleet.Fix{}, false, fmt.Errorf("USER/DEVICE is its vehicle's id: %w", err)
	}
	fix, err := d.ownTracksFix(vehicle)
	if err == nil && fix.At.IsZero() {
		err = errors.New(`it has no "tst", without which a redelivery would be a second fix`)
	}
	return fix, err == nil, err
}
