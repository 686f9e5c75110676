package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

// Guard returns an API that refuses the changes after which a demo's audit would expect
// the wrong fixes or alerts. All else can still be changed. With no demo it returns next.
func Guard(demo Demo, next http.Handler) http.Handler {
	if demo == nil {
		return next
	}
	g := guard{demo, next}
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for _, method := range []string{"PUT", "DELETE"} {
		mux.Handle(method+" /api/vehicles/{id...}", g.checking(g.thing(SimulatedVehicle)))
		mux.Handle(method+" /api/assignments/{id...}", g.checking(g.thing(SimulatedVehicle)))
		mux.Handle(method+" /api/routes/{id...}", g.checking(g.thing(SimulatedRoute)))
	}
	mux.Handle("PATCH /api/routes/{id...}", g.checking(g.thing(SimulatedRoute)))
	mux.Handle("PATCH /api/vehicles/{id...}", g.checking(g.reassignment))
	mux.Handle("PATCH /api/settings", g.checking(checkSettings))
	mux.Handle("POST /api/vehicles/import", g.checking(g.replacement(SimulatedVehicle)))
	mux.Handle("POST /api/routes/import", g.checking(g.replacement(SimulatedRoute)))
	return mux
}

type guard struct {
	demo Demo
	next http.Handler
}

// A check returns why a request is refused. It leaves one that is malformed to the API.
type check func(r *http.Request, body []byte) error

func (g guard) checking(refusal check) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxFileBytes))
		if err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}
		if err := refusal(r, body); err != nil {
			refuse(w, http.StatusUnprocessableEntity, err)
			return
		}
		g.next.ServeHTTP(w, withBody(r, body))
	})
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r
}

func (g guard) protect(kind Simulated, ids ...string) error {
	id, found := g.demo.FindSimulated(kind, ids)
	if !found {
		return nil
	}
	return fmt.Errorf("the demo's audit depends on the %s %q as it is; add a %[1]s of your own to try this", kind, id)
}

func (g guard) thing(kind Simulated) check {
	return func(r *http.Request, _ []byte) error { return g.protect(kind, r.PathValue("id")) }
}

func (g guard) reassignment(r *http.Request, body []byte) error {
	if !hasField(body, "route") {
		return nil
	}
	return g.protect(SimulatedVehicle, r.PathValue("id"))
}

func checkSettings(_ *http.Request, body []byte) error {
	for _, name := range []string{"margin_m", "keep_alerts"} {
		if hasField(body, name) {
			return fmt.Errorf("the demo's audit depends on %s as it is; run geofence serve to try this", name)
		}
	}
	return nil
}

func hasField(body []byte, name string) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(body, &fields) == nil && fields[name] != nil
}

// replacement asks the API for a preview of an import.
func (g guard) replacement(kind Simulated) check {
	return func(r *http.Request, body []byte) error {
		r = withBody(r, body)
		query := r.URL.Query()
		query.Set("preview", "true")
		r.URL.RawQuery = query.Encode()
		answer := heldAnswer{header: http.Header{}}
		g.next.ServeHTTP(&answer, r)
		var preview struct{ Replaced []string }
		_ = json.Unmarshal(answer.Bytes(), &preview) // a file that is refused replaces nothing
		return g.protect(kind, preview.Replaced...)
	}
}

// heldAnswer is an http.ResponseWriter that keeps the body.
type heldAnswer struct {
	bytes.Buffer
	header http.Header
}

func (a *heldAnswer) Header() http.Header { return a.header }

func (*heldAnswer) WriteHeader(int) {}
