package dashboard

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard/atlas"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// status is all that the page shows but the map and the lists. Its counts only
// rise; the page works out rates, and the latencies of a recent window.
type status struct {
	Version int          `json:"version"`
	Tiles   string       `json:"tiles,omitempty"`
	Audit   *auditStatus `json:"audit,omitempty"`
	Devices string       `json:"devices,omitempty"`
	Tracks  bool         `json:"tracks"`

	Stalled       []string `json:"stalled,omitempty"`
	Failing       []string `json:"failing_webhooks,omitempty"`
	GroupsVersion int64    `json:"groups_version,omitempty"`

	Pairs     []pairStatus `json:"pairs"`
	Processor *reading     `json:"processor,omitempty"` // this and the next two are absent until they have been read
	Fleet     *fleetStatus `json:"fleet,omitempty"`
	Places    *placeStatus `json:"places,omitempty"`
	Extent    []float64    `json:"extent,omitempty"`
	Now       int64        `json:"now_ms"`
}

type auditStatus struct {
	Audit
	Ready bool `json:"ready"` // the processor has had a primary and a backup since the last kill
}

type reading struct {
	At        int64     `json:"at_ms"`
	Alerts    uint64    `json:"alerts"`
	Ignored   uint64    `json:"ignored"`
	Latencies []uint64  `json:"latencies"`
	Bounds    []float64 `json:"latency_bounds_ms"`
}

type fleetStatus struct {
	At       int64          `json:"at_ms"`
	Vehicles int            `json:"vehicles"`
	States   map[string]int `json:"states"`
	Fixes    uint64         `json:"fixes"`
	Partial  bool           `json:"partial"`
}

type placeStatus struct {
	Version uint64 `json:"version"`
	Routes  int    `json:"routes"`
	Zones   int    `json:"zones"`
	Partial bool   `json:"partial"`
}

// status waits for nothing: it must go on answering while a pair cannot.
func (l *live) status() status {
	s := status{Version: atlas.Version, Tiles: l.Tiles, Now: time.Now().UnixMilli(), Pairs: []pairStatus{}}
	s.Devices = l.Devices
	s.Tracks = l.System.HasRecorder()
	s.Stalled = l.stalled()
	roles, _ := l.roles.peek()
	if roles != nil {
		s.Pairs = roles.pairs
	}
	if l.Demo != nil {
		audit := l.Demo.Audit()
		s.Audit = &auditStatus{Audit: audit, Ready: roles != nil && roles.isWholeSince("processor", audit.LastKill)}
	}
	if archive, _ := l.archive.peek(); archive != nil {
		s.Failing = failingWebhooks(archive)
	}
	if groups, _ := l.groups.peek(); groups != nil {
		s.GroupsVersion = groups.version
	}
	s.Processor, _ = l.readings.peek()
	var extent atlas.Extent
	if c, _ := l.vehicles.peek(); c != nil {
		s.Fleet = &fleetStatus{At: c.meanTime().UnixMilli(), Vehicles: len(c.entries), States: map[string]int{}, Fixes: c.fixes, Partial: c.partial}
		for state, name := range stateNames {
			s.Fleet.States[name] = c.counts[state]
		}
		extent = c.extent
	}
	if p, _ := l.places.peek(); p != nil {
		s.Places = &placeStatus{Version: p.version, Routes: len(p.routes), Zones: len(p.zones), Partial: p.partial}
		extent = extent.Union(p.extent)
	}
	s.Extent = extent.Edges()
	return s
}

func (l *live) loadReading(ctx context.Context, _ *reading) (*reading, error) {
	summary, err := ask(ctx, l.System.Processor.GetSummary, &fleet.GetSummary{})
	if err != nil {
		return nil, err
	}
	r := &reading{At: time.Now().UnixMilli(), Alerts: summary.Alerts, Ignored: summary.Ignored.Total(), Latencies: make([]uint64, fleet.LatencyBuckets)}
	copy(r.Latencies, summary.Latencies)
	for bucket := range fleet.LatencyBuckets {
		r.Bounds = append(r.Bounds, float64(fleet.LatencyBound(bucket))/float64(time.Millisecond))
	}
	return r, nil
}

func (l *live) loadArchive(ctx context.Context, _ *fleet.ArchiveStatus) (*fleet.ArchiveStatus, error) {
	return ask(ctx, l.System.Receiver.GetArchive, &fleet.GetArchive{})
}

func (l *live) loadRecorder(ctx context.Context, _ *fleet.RecorderStatus) (*fleet.RecorderStatus, error) {
	return ask(ctx, l.System.Recorder.GetRecorder, &fleet.GetRecorder{})
}

// stalled returns the names of the pairs that are not answering.
func (l *live) stalled() (names []string) {
	if l.readings.isStalled() {
		names = append(names, "processor")
	}
	if l.archive.isStalled() {
		names = append(names, "receiver")
	}
	if l.groups.isStalled() {
		names = append(names, "master")
	}
	if l.System.HasRecorder() && l.recorder.isStalled() {
		names = append(names, "recorder")
	}
	return names
}

func failingWebhooks(archive *fleet.ArchiveStatus) (ids []string) {
	for _, hook := range archive.Webhooks {
		if hook.Progress.Trouble != "" {
			ids = append(ids, hook.ID.String())
		}
	}
	return ids
}
