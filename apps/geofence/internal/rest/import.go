package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/runtime/web"
)

// importCalls leaves some of the connection's 256 calls to other requests.
const importCalls = 192

// readUpload reads a file, and the parameters that go with it.
func readUpload(r *http.Request, p parameters) (name string, data []byte, err error) {
	name = "upload"
	p["name"] = into(&name, text)
	if err := p.read(r); err != nil {
		return "", nil, err
	}
	return name, bodyOf(r), nil
}

func (s *service) importRoutes(w http.ResponseWriter, r *http.Request) error {
	defaults := defaultRoute()
	name, data, err := readUpload(r, parameters{"corridor_m": into(&defaults.Corridor, table.Decimal), "confirm": into(&defaults.Confirm, whole[uint16])})
	if err != nil {
		return err
	}
	definitions, notes, err := files.ReadRoutes(files.FromBytes(name, data), defaults)
	if err != nil {
		return invalid(err)
	}
	result := api.Import{Notes: notes}
	for _, route := range definitions {
		if err := cmp.Or(fleet.CheckID(route.ID.String()), geo.CheckRoute(route.Rule)); err != nil {
			return invalid(fmt.Errorf("%s: route %q: %w", name, route.ID, err))
		}
		result.Imported = append(result.Imported, route.ID.String())
	}
	return load(r.Context(), w, s, s.system.Master.DefineRoute, definitions, result)
}

func (s *service) importZones(w http.ResponseWriter, r *http.Request) error {
	defaults := fleet.ZoneRule{Confirm: 1}
	name, data, err := readUpload(r, parameters{
		"radius_m": into(&defaults.Radius, table.Decimal), "confirm": into(&defaults.Confirm, whole[uint16]),
		"dwell": into((*api.Duration)(&defaults.Dwell), api.ParseDuration), "speed_limit_kmh": into(&defaults.SpeedLimit, api.ParseSpeed),
	})
	if err != nil {
		return err
	}
	definitions, notes, err := files.ReadZones(files.FromBytes(name, data), defaults)
	if err != nil {
		return invalid(err)
	}
	result := api.Import{Notes: notes}
	for _, zone := range definitions {
		if err := cmp.Or(fleet.CheckID(zone.ID.String()), geo.CheckZone(zone.Rule)); err != nil {
			return invalid(fmt.Errorf("%s: zone %q: %w", name, zone.ID, err))
		}
		result.Imported = append(result.Imported, zone.ID.String())
	}
	return load(r.Context(), w, s, s.system.Master.DefineZone, definitions, result)
}

// load sends definitions that have been checked. Once begun, it goes on even if its client has gone.
func load[M any](ctx context.Context, w http.ResponseWriter, s *service, define func(context.Context, *M) (*fleet.Outcome, error), definitions []M, result api.Import) error {
	if err := s.reachMaster(ctx); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	var taken, saved, replaced atomic.Int64
	var workers sync.WaitGroup
	for range min(importCalls, len(definitions)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(definitions)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				outcome, err := ask(ctx, define, &definitions[i])
				if err != nil {
					stop(err)
				} else if saved.Add(1); outcome.Existed {
					replaced.Add(1)
				}
			}
		})
	}
	workers.Wait()
	if err := context.Cause(ctx); err != nil {
		answer := answerFor(inDoubt(err))
		answer.Message = fmt.Sprintf("%v; at least %d of the %d were imported, and it is safe to import the file again", err, saved.Load(), len(definitions))
		return answer
	} else if err := s.publish(ctx); err != nil {
		return err
	}
	if result.Notes = append([]string{}, result.Notes...); replaced.Load() > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%d had been defined before", replaced.Load()))
	}
	web.WriteJSON(w, http.StatusOK, result)
	return nil
}
