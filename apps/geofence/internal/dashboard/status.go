package dashboard

import (
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard/atlas"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const statusTimeout = 1500 * time.Millisecond

// status is all that the page shows but the map and the lists. Its counts only
// rise; the page works out rates, and the latencies of a recent window.
type status struct {
	Version int    `json:"version"`
	Tiles   string `json:"tiles,omitempty"`
	Audit   *Audit `json:"audit,omitempty"`

	Pairs     []pairStatus `json:"pairs"`
	Processor *reading     `json:"processor,omitempty"` // this and the next two are absent until they have been read
	Fleet     *fleetStatus `json:"fleet,omitempty"`
	Places    *placeStatus `json:"places,omitempty"`
	Extent    []float64    `json:"extent,omitempty"`
	Now       int64        `json:"now_ms"`
}

type pairStatus struct {
	Name  string       `json:"name"`
	Nodes []nodeStatus `json:"nodes"`
}

type nodeStatus struct {
	Address string     `json:"address"`
	Role    admin.Role `json:"role"`
	Detail  string     `json:"detail,omitempty"`
}

const down admin.Role = "down"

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
	if l.Demo != nil {
		s.Audit = new(l.Demo.Audit())
	}
	if pairs, _ := l.roles.peek(); pairs != nil {
		s.Pairs = *pairs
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
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	summary, err := l.System.Processor.GetSummary(ctx, &fleet.GetSummary{})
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

func (l *live) loadRoles(ctx context.Context, _ *[]pairStatus) (*[]pairStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	pairs := make([]pairStatus, len(l.Pairs))
	for i, pair := range l.Pairs {
		pairs[i] = pairStatus{Name: pair.Name, Nodes: make([]nodeStatus, len(pair.Nodes))}
		for j, node := range pair.Nodes {
			asking.Go(func() { pairs[i].Nodes[j] = roleOf(ctx, node) })
		}
	}
	asking.Wait()
	return &pairs, nil
}

func roleOf(ctx context.Context, node admin.Node) nodeStatus {
	status, err := node.Status(ctx)
	if err != nil {
		return nodeStatus{Address: node.Address, Role: down, Detail: err.Error()}
	}
	return nodeStatus{Address: node.Address, Role: status.Role, Detail: status.WaitsFor}
}
