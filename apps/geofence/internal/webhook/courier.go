// Package webhook posts the receiver's alerts to other systems, in order, each
// until it is taken. It runs beside both nodes, and works beside the primary.
package webhook

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/app"
)

// The state may change for every alert, and is not looked at so often.
const lookPause = 20 * time.Millisecond

// Courier is a receiver.Listener, whose Run is an app.Companion.
type Courier struct {
	leads   atomic.Bool
	changed pace.Signal

	archive fleet.ArchiveCaller
	client  *http.Client
	log     *slog.Logger
	rounds  map[fleet.PlaceID]*round
	signers map[fleet.PlaceID]*signer // they outlast rounds
	running sync.WaitGroup
}

// New returns a courier that has yet to run.
func New() *Courier {
	client := newClient(httpproxy.FromEnvironment(), net.DefaultResolver.LookupNetIP)
	return &Courier{changed: pace.NewSignal(), client: client, rounds: map[fleet.PlaceID]*round{}, signers: map[fleet.PlaceID]*signer{}}
}

// RoleChanged starts or stops the deliveries.
func (c *Courier) RoleChanged(role app.Role) {
	c.leads.Store(role == app.Primary)
	c.StateChanged()
}

// StateChanged has the courier look for work.
func (c *Courier) StateChanged() {
	c.changed.Notify()
}

// Run delivers until ctx ends.
func (c *Courier) Run(ctx context.Context, self app.Self) (err error) {
	if c.archive, err = fleet.Archive.Connect(ctx, self.Addresses, self.Options); err != nil {
		return err
	}
	defer c.archive.Close()
	defer c.running.Wait()
	c.log = self.Options.Logger
	for pace.Sleep(ctx, lookPause) == nil && c.changed.Wait(ctx) == nil {
		c.look(ctx)
	}
	return nil
}

// look keeps one round going for each webhook that has alerts waiting, and no others.
func (c *Courier) look(ctx context.Context) {
	// Rounds are forgotten before the state is read, so that it shows all that they did.
	for id, r := range c.rounds {
		if r.over.Load() {
			delete(c.rounds, id)
		}
	}
	status := new(fleet.ArchiveStatus)
	if c.leads.Load() {
		var err error
		if status, err = c.archive.GetArchive(ctx, &fleet.GetArchive{}); err != nil {
			c.StateChanged()
			return
		}
	}
	for _, r := range c.rounds {
		if !slices.ContainsFunc(status.Webhooks, r.serves) {
			r.stop()
		}
	}
	maps.DeleteFunc(c.signers, func(id fleet.PlaceID, _ *signer) bool {
		return !slices.ContainsFunc(status.Webhooks, func(hook fleet.WebhookStatus) bool { return hook.ID == id })
	})
	for _, hook := range status.Webhooks {
		if c.rounds[hook.ID] == nil && hook.Progress.Through < status.LastAlert {
			c.begin(ctx, hook)
		}
	}
}

func (c *Courier) begin(ctx context.Context, hook fleet.WebhookStatus) {
	ctx, stop := context.WithCancel(ctx)
	if c.signers[hook.ID] == nil {
		c.signers[hook.ID] = new(signer)
	}
	r := &round{courier: c, hook: hook, signer: c.signers[hook.ID], stop: stop}
	c.rounds[hook.ID] = r
	c.running.Go(func() {
		defer stop()
		r.run(ctx)
		r.over.Store(true)
		c.StateChanged()
	})
}
