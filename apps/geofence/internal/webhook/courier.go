// Package webhook posts the receiver's alerts to other systems, in order, each
// until it is taken. It runs beside both nodes, and works beside the primary.
package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
	running sync.WaitGroup
}

// New returns a courier that has yet to run.
func New() *Courier {
	return &Courier{changed: pace.NewSignal(), client: newClient(), rounds: map[fleet.PlaceID]*round{}}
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
	for _, hook := range status.Webhooks {
		if c.rounds[hook.ID] == nil && hook.Progress.Through < status.LastAlert {
			c.begin(ctx, hook)
		}
	}
}

func (c *Courier) begin(ctx context.Context, hook fleet.WebhookStatus) {
	ctx, stop := context.WithCancel(ctx)
	r := &round{courier: c, hook: hook, stop: stop}
	c.rounds[hook.ID] = r
	c.running.Go(func() {
		defer stop()
		r.run(ctx)
		r.over.Store(true)
		c.StateChanged()
	})
}
