// Package dashboard is the dispatcher's web page, and the live data behind it.
package dashboard

import (
	"context"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// Config is what the page shows.
type Config struct {
	System *remote.System
	Pairs  []Pair
	Tiles  string // a URL with {z}, {x} and {y}; empty for no background
	Demo   Demo   // nil unless the fleet is simulated

	Devices string // the URL to which devices send their fixes; empty if it is not known
}

// Pair is the admin endpoints of one role's nodes.
type Pair struct {
	Name  string // master, processor, receiver or recorder
	Nodes []admin.Node
}

// Demo is a simulated fleet, whose counts are known. Its methods are safe for concurrent use.
type Demo interface {
	Audit() Audit
	// KillPrimary sends SIGKILL to the processor's primary, which is started again
	// a second later. It refuses while there is no backup to take over.
	KillPrimary(context.Context) error
	// FindSimulated returns one of some ids that belongs to the simulated fleet.
	FindSimulated(kind Simulated, ids []string) (id string, found bool)
}

// Simulated is a kind of thing on which a demo's audit depends.
type Simulated string

// The kinds.
const (
	SimulatedVehicle Simulated = "vehicle"
	SimulatedRoute   Simulated = "route"
)

// Audit is a demo's latest check of the system from outside.
type Audit struct {
	Sent           uint64  `json:"sent"`
	Acked          uint64  `json:"acked"`
	AlertsExpected uint64  `json:"alerts_expected"`
	AlertsReceived uint64  `json:"alerts_received"`
	Lost           uint64  `json:"lost"`
	Duplicated     uint64  `json:"duplicated"`
	Kills          uint64  `json:"kills"`
	FailoverMillis float64 `json:"failover_ms"` // the longest gap between acks around the last kill

	LastKill time.Time `json:"-"`
}

// New returns the handler of all but /api/. Its work in the background ends with ctx.
func New(ctx context.Context, config Config) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", pageFiles())
	newLive(ctx, config).addTo(mux)
	return withPolicy(config.Tiles, mux)
}
