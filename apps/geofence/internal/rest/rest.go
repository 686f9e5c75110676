// Package rest is the administrators' API. See docs/geofence-api.md.
package rest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/trips"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	// patience is how long to wait for a pair to answer, which covers a failover.
	patience = 8 * time.Second

	maxBodyBytes  = 64 << 10
	maxPlaceBytes = 16 << 20
)

// A handler's error becomes the answer.
type handler func(http.ResponseWriter, *http.Request) error

// methods are what can be done at a path.
type methods map[string]handler

type service struct {
	system *remote.System
	mux    *http.ServeMux
	locks  locks
}

// New returns the handler of all under /api/.
func New(system *remote.System) http.Handler {
	s := &service{system: system, mux: http.NewServeMux(), locks: newLocks()}
	// The larger a request may be, the fewer are served at once.
	small, places := newLane(256, maxBodyBytes), newLane(32, maxPlaceBytes)
	imports, exports := newLane(1, api.MaxFileBytes), newLane(8, 0)

	s.handle("/api/status", small, methods{"GET": s.getStatus})
	s.handle("/api/settings", small, methods{"GET": s.getSettings, "PATCH": s.patchSettings})
	s.handle("/api/alerts", small, methods{"GET": s.listAlerts})

	collection[api.Vehicle]{service: s, store: vehicles{s}, noun: "vehicle"}.mount(small)
	collection[api.Route]{service: s, store: routes{s}, noun: "route"}.mount(places)
	collection[api.Zone]{service: s, store: zones{s}, noun: "zone"}.mount(places)
	collection[api.Group]{service: s, store: groups{s}, noun: "group", exactIDs: true}.mount(small)
	collection[api.Webhook]{service: s, store: webhooks{s}, noun: "webhook", exactIDs: true}.mount(small)
	s.handle("/api/assignments", small, methods{"GET": s.listAssignments})
	s.handle("/api/assignments/{id...}", small, methods{"GET": s.getAssignment, "PUT": s.assign, "DELETE": s.unassign})

	// Nothing else is posted to a thing's path, so one named "import" is not hidden.
	s.handle("POST /api/vehicles/import", imports, methods{"POST": s.importVehicles})
	s.handle("POST /api/routes/import", imports, methods{"POST": s.importRoutes})
	s.handle("POST /api/zones/import", imports, methods{"POST": s.importZones})

	s.handle("/api/alerts.csv", exports, methods{"GET": s.exportAlertsCSV})
	s.handle("/api/alerts.jsonl", exports, methods{"GET": s.exportAlertsJSON})
	s.handle("/api/routes.geojson", exports, methods{"GET": s.exportRoutes})
	s.handle("/api/zones.geojson", exports, methods{"GET": s.exportZones})

	tracks := newLane(32, 0)
	s.handle("GET /api/vehicles/{id}/report", tracks, methods{"GET": s.getReport})
	for _, format := range trips.Formats {
		s.handle("GET /api/vehicles/{id}/track"+format.Suffix, tracks, methods{"GET": s.exportTrack(&format)})
	}

	s.handle("/", small, nil)
	return s.mux
}

func (s *service) handle(pattern string, lane lane, allowed methods) {
	if get, found := allowed["GET"]; found {
		allowed["HEAD"] = get
	}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := allowed.serve(w, r, lane); err != nil {
			writeError(pace(w), err)
		}
	})
}

func (m methods) serve(w http.ResponseWriter, r *http.Request, lane lane) error {
	serve, found := m[r.Method]
	switch {
	case m == nil:
		return refuse(http.StatusNotFound, "there is no %.200q; under /api/ are status, settings, vehicles, assignments, groups, routes, zones, alerts and webhooks", r.URL.Path)
	case !found:
		names := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
		w.Header().Set("Allow", names)
		return refuse(http.StatusMethodNotAllowed, "%.20s is not for this path, which takes %s", r.Method, names)
	}
	// The body comes first, so that a slow sender has no place in the lane.
	body, err := web.ReadBody(w, r, lane.maxBytes)
	if err != nil {
		return err
	}
	defer body.Release()
	leave, err := lane.room.enter(r.Context())
	if err != nil {
		return err
	}
	defer leave()
	return serve(pace(w), withBody(r, body.Bytes))
}

// ask makes one call to a pair, or gives up on it.
func ask[Request, Reply any](ctx context.Context, call func(context.Context, Request) (Reply, error), request Request) (Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errNoPrimary)
	defer cancel()
	return call(ctx, request)
}

// change makes a change through the master, and waits until the processor has it.
func change[Request, Reply any](ctx context.Context, s *service, call func(context.Context, Request) (Reply, error), request Request) error {
	if err := s.reachMaster(ctx); err != nil {
		return err
	} else if _, err := ask(ctx, call, request); err != nil {
		return inDoubt(err)
	}
	return s.publish(ctx)
}

// reachMaster comes before a change, so that with the master down the outcome is known.
func (s *service) reachMaster(ctx context.Context) error {
	_, err := s.catalogue(ctx)
	return err
}

func (s *service) publish(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errNoPrimary)
	defer cancel()
	if err := s.system.Publish(ctx); err != nil {
		return unavailable(api.Saved, "the change is saved, and will take effect, but the processor has not confirmed it: %v", err)
	}
	return nil
}
