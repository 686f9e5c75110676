// Package monitor serves the pages through which a node is watched: its
// status, metrics, health and profiles.
package monitor

import (
	"context"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	probeTimeout  = 750 * time.Millisecond // Kubernetes gives a probe a second
	statusTimeout = 2 * time.Second
)

// Host is the way to the goroutine that runs each node.Node in turn.
type Host interface {
	// Call runs f there, and waits for it. After an error, f may yet be running.
	Call(ctx context.Context, f func(*node.Node)) error
	// HasNode reports whether a node is open. If one is, silence means that it is stuck.
	HasNode() bool
}

type monitor struct {
	host Host
	disk *Disk

	scraper scraper
	prober  prober
}

// Serve adds the pages to a mux. It is called once for a host.
func Serve(mux *http.ServeMux, host Host, disk *Disk) {
	m := &monitor{host: host, disk: disk}
	mux.HandleFunc("GET /status", serveJSON(m, statusTimeout, (*node.Node).Status, func(s *admin.Status) *admin.Status { return s }))
	mux.HandleFunc("GET /sample", serveJSON(m, probeTimeout, (*node.Node).Sample, completeSample))
	mux.HandleFunc("GET /metrics", m.serveMetrics)
	mux.HandleFunc("GET /healthz", m.serveHealth)
	mux.HandleFunc("GET /readyz", m.serveReadiness)
	serveProfiles(mux)
}

func completeSample(sample *admin.Sample) *admin.Status {
	sample.StartedAt = startedAt
	return &sample.Status
}

// read returns what f does, on the node's goroutine.
func read[T any](ctx context.Context, m *monitor, wait time.Duration, f func(*node.Node) T) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var result T
	if err := m.host.Call(ctx, func(n *node.Node) { result = f(n) }); err != nil {
		return none, err
	}
	return result, nil
}

// serveJSON serves what f returns. complete finishes it, and returns the status in it.
func serveJSON[T admin.Status | admin.Sample](m *monitor, wait time.Duration, f func(*node.Node) T, complete func(*T) *admin.Status) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result T
		var err error
		if !m.waitsForSpace() {
			result, err = read(r.Context(), m, wait, f)
		}
		if err != nil && !m.waitsForSpace() {
			http.Error(w, m.explain(), http.StatusServiceUnavailable)
			return
		}
		status := complete(&result)
		if status.Role == "" {
			status.Role = admin.Waiting
			status.WaitsFor = "space on its disk"
		}
		m.disk.describe(&status.Storage)
		web.WriteJSON(w, http.StatusOK, result)
	}
}

// The states of a node that does not answer, which stand in for its role.
const (
	loading admin.Role = "loading"
	stuck   admin.Role = "stuck"
)

// waitsForSpace reports whether there is no node because its disk is full.
func (m *monitor) waitsForSpace() bool { return !m.host.HasNode() && m.disk.recentFailure() != "" }

func (m *monitor) silence() admin.Role {
	if m.host.HasNode() {
		return stuck
	}
	if m.waitsForSpace() {
		return admin.Waiting
	}
	return loading
}

func (m *monitor) explain() string {
	if m.silence() == stuck {
		return "the node is stuck: a handler, a hook or the disk has not returned"
	}
	return "the node is loading its state"
}
