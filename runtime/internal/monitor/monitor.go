// Package monitor serves the pages through which a node is watched: its
// status, metrics, health and profiles.
package monitor

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const (
	probeTimeout  = 750 * time.Millisecond // Kubernetes gives a probe a second
	statusTimeout = 2 * time.Second
)

// Host is the way to the goroutine that runs each node.Node in turn.
type Host interface {
	// Call runs f there, and waits for it. After an error, f may yet be running.
	Call(ctx context.Context, f func(*node.Node)) error
	// Offer has f run before the next step, unless another call is waiting.
	Offer(f func(*node.Node))
}

type monitor struct {
	host   Host
	disk   *Disk
	totals meter.Totals // of the Nodes that have closed; only their goroutine touches it
	open   atomic.Bool  // there is a Node, so silence means that it is stuck

	scraper scraper
	prober  prober
}

// Serve adds the pages to a mux. It is called once for a host.
func Serve(mux *http.ServeMux, host Host, disk *Disk) {
	m := &monitor{host: host, disk: disk}
	host.Offer(m.attach)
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

// attach makes a Node carry on from its predecessor's counts. If an offer of
// it is turned down, the next reading makes up for that.
func (m *monitor) attach(n *node.Node) {
	m.open.Store(true)
	n.CarryOver(m.totals, m.detach)
}

func (m *monitor) detach(totals meter.Totals) {
	m.totals = totals
	m.open.Store(false)
	m.host.Offer(m.attach)
}

// read returns what f does, on the node's goroutine.
func read[T any](ctx context.Context, m *monitor, wait time.Duration, f func(*node.Node) T) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var result T
	if err := m.host.Call(ctx, func(n *node.Node) { m.attach(n); result = f(n) }); err != nil {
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
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result)
	}
}

// The states of a node that does not answer, which stand in for its role.
const (
	loading admin.Role = "loading"
	stuck   admin.Role = "stuck"
)

// waitsForSpace reports whether there is no node because its disk is full.
func (m *monitor) waitsForSpace() bool { return !m.open.Load() && m.disk.recentFailure() != "" }

func (m *monitor) silence() admin.Role {
	if m.open.Load() {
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
