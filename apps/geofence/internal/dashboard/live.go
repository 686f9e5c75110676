package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard/atlas"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
)

// live serves /live/ from caches, so the nodes do the same work for one viewer as for many.
type live struct {
	Config
	gate     gate
	vehicles cache[fleetScan]
	places   cache[placeScan]
	readings cache[reading]
	roles    cache[roleScan]
	groups   cache[groupScan]
	archive  cache[fleet.ArchiveStatus]
	recorder cache[fleet.RecorderStatus]
}

func newLive(ctx context.Context, config Config) *live {
	l := &live{Config: config, gate: newGate()}
	l.vehicles = cache[fleetScan]{ctx: ctx, load: l.loadVehicles}
	l.places = cache[placeScan]{ctx: ctx, load: l.loadPlaces}
	l.readings = cache[reading]{ctx: ctx, load: l.loadReading}
	l.roles = cache[roleScan]{ctx: ctx, load: l.loadRoles}
	l.groups = cache[groupScan]{ctx: ctx, load: l.loadGroups}
	l.archive = cache[fleet.ArchiveStatus]{ctx: ctx, load: l.loadArchive}
	l.recorder = cache[fleet.RecorderStatus]{ctx: ctx, load: l.loadRecorder}
	return l
}

func (l *live) addTo(mux *http.ServeMux) {
	mux.HandleFunc("GET /live/status", func(w http.ResponseWriter, _ *http.Request) { web.WriteJSON(w, http.StatusOK, l.status()) })
	mux.Handle("GET /live/map/vehicles", answer(l.gate, &l.vehicles, atlas.ParseView, func(c *fleetScan, view atlas.View) (reply, error) {
		return reply{"application/octet-stream", atlas.Marks(view, c.located)}, nil
	}))
	mux.Handle("GET /live/map/places", answer(l.gate, &l.places, atlas.ParseView, func(s *placeScan, view atlas.View) (reply, error) {
		return jsonReply(atlas.Draw(view, s.shapes))
	}))
	mux.Handle("GET /live/find/vehicles", answer(l.gate, &l.vehicles, parseSearch, func(c *fleetScan, s search) (reply, error) {
		return jsonReply(s.vehicles(c.entries))
	}))
	mux.Handle("GET /live/find/routes", answer(l.gate, &l.places, parseSearch, func(p *placeScan, s search) (reply, error) {
		return jsonReply(s.places(p.routes))
	}))
	mux.Handle("GET /live/find/zones", answer(l.gate, &l.places, parseSearch, func(p *placeScan, s search) (reply, error) {
		return jsonReply(s.places(p.zones))
	}))
	mux.Handle("GET /live/find/groups", answer(l.gate, &l.groups, parseSearch, func(g *groupScan, s search) (reply, error) {
		return jsonReply(s.places(g.ids))
	}))
	if l.Demo != nil {
		mux.HandleFunc("POST /live/kill-primary", l.killPrimary)
	}
}

type reply struct {
	mediaType string
	body      []byte
}

func jsonReply[Body atlas.Drawing | found](body Body) (reply, error) {
	encoded, err := json.Marshal(body)
	return reply{"application/json", encoded}, err
}

// answer serves one kind of question about a cache's value.
func answer[Value, Question any](g gate, from *cache[Value], parse func(url.Values) (Question, error), render func(*Value, Question) (reply, error)) http.Handler {
	return g.admit(func(w http.ResponseWriter, r *http.Request) {
		question, err := parse(r.URL.Query())
		if err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}
		var out reply
		value, err := from.get(r.Context())
		if err == nil {
			err = g.inTurn(r.Context(), func() (err error) {
				out, err = render(value, question)
				return err
			})
		}
		if err != nil {
			refuse(w, http.StatusServiceUnavailable, err)
			return
		}
		w.Header().Set("Content-Type", out.mediaType)
		_, _ = w.Write(out.body) // there is nobody left to tell
	})
}

func (l *live) killPrimary(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	if err := l.Demo.KillPrimary(ctx); err != nil {
		refuse(w, http.StatusConflict, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func refuse(w http.ResponseWriter, status int, why error) {
	web.WriteJSON(w, status, map[string]string{"error": why.Error()})
}
