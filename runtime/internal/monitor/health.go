package monitor

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

// Anyone may probe, so probes share an answer for this long, and cannot keep the node busy.
const probeLifetime = 50 * time.Millisecond

type health struct {
	role   admin.Role
	paired bool
	held   bool // by backpressure
}

type prober struct {
	mutex sync.Mutex
	last  health
	at    time.Time
}

func (m *monitor) probe() health {
	p := &m.prober
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if time.Since(p.at) < probeLifetime {
		return p.last
	}
	sample, err := read(context.Background(), m, probeTimeout, (*node.Node).Sample) // others wait for this too
	p.last = health{role: sample.Status.Role, paired: sample.Status.Paired, held: len(sample.Status.HeldBy) > 0}
	p.at = time.Now()
	if err != nil {
		p.last.role = m.silence()
	}
	return p.last
}

func (m *monitor) serveHealth(w http.ResponseWriter, _ *http.Request) {
	verdict(w, m.probe().role != stuck)
}

var requirements = map[string]func(health) bool{
	"": func(h health) bool {
		return h.role == admin.Primary && !h.held || h.role == admin.Backup || h.role == admin.Standby
	},
	"require=primary": func(h health) bool { return h.role == admin.Primary },
	"require=backup":  func(h health) bool { return h.role == admin.Backup },
	"require=paired":  func(h health) bool { return h.paired },
}

// serveReadiness refuses any other query, or a misspelt one would send a primary's traffic to a backup.
func (m *monitor) serveReadiness(w http.ResponseWriter, r *http.Request) {
	if met, known := requirements[r.URL.RawQuery]; known {
		verdict(w, met(m.probe()))
	} else {
		http.Error(w, "the query must be require=primary, require=backup or require=paired, or absent", http.StatusBadRequest)
	}
}

func verdict(w http.ResponseWriter, good bool) {
	w.Header().Set("Cache-Control", "no-store")
	if good {
		fmt.Fprintln(w, "ok")
	} else {
		http.Error(w, "no", http.StatusServiceUnavailable)
	}
}
