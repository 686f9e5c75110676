package rest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// upload is a file to import, and the parameters that every import takes.
type upload struct {
	name    string
	data    []byte
	preview bool
	columns parts.Choices
}

func readUpload(r *http.Request, p parameters) (*upload, error) {
	u := &upload{name: "upload", data: bodyOf(r)}
	p["name"] = into(&u.name, text)
	p["preview"] = into(&u.preview, strconv.ParseBool)
	p["column"] = u.columns.Set
	err := p.read(r)
	return u, err
}

func (u *upload) source() files.Source {
	source := files.FromBytes(u.name, u.data)
	source.Choices = u.columns
	return source
}

// stating reads a parameter that overrules a setting of the places that are replaced.
func stating(stated *files.Settings, setting files.Settings, read func(string) error) func(string) error {
	return func(value string) error {
		*stated |= setting
		return read(value)
	}
}

func (s *service) importRoutes(w http.ResponseWriter, r *http.Request) error {
	var stated files.Settings
	defaults := defaultRoute()
	u, err := readUpload(r, parameters{
		"corridor_m": stating(&stated, files.Corridor, into(&defaults.Corridor, table.Decimal)),
		"confirm":    stating(&stated, files.Confirm, into(&defaults.Confirm, whole[uint16])),
	})
	if err != nil {
		return err
	}
	read, report, err := files.ReadRoutes(u.source(), defaults)
	if err != nil {
		return invalid(err)
	}
	b := newBatch(s.system.Master.DefineRoute, len(read), report)
	b.prepare = func(ctx context.Context, i int) (exists bool, _ error) {
		route := &read[i]
		old, err := routes{s}.stored(ctx, route.ID.String())
		if err != nil {
			return false, err
		}
		if old != nil {
			route.Stated |= stated
			route.Keep(old.Rule)
		}
		b.definitions[i] = route.DefineRoute
		b.result.Imported[i] = route.ID.String()
		b.extent.addLines(geo.RouteAsArcs(route.Rule).Lines)
		return old != nil, u.refuse("route", route.ID, geo.CheckRoute(route.Rule))
	}
	return b.run(r.Context(), w, s, u.preview)
}

func (s *service) importZones(w http.ResponseWriter, r *http.Request) error {
	var stated files.Settings
	defaults := fleet.ZoneRule{Confirm: 1}
	u, err := readUpload(r, parameters{
		"radius_m":        into(&defaults.Radius, table.Decimal),
		"confirm":         stating(&stated, files.Confirm, into(&defaults.Confirm, whole[uint16])),
		"dwell":           stating(&stated, files.Dwell, into((*api.Duration)(&defaults.Dwell), api.ParseDuration)),
		"speed_limit_kmh": stating(&stated, files.SpeedLimit, into(&defaults.SpeedLimit, api.ParseSpeed)),
	})
	if err != nil {
		return err
	}
	read, report, err := files.ReadZones(u.source(), defaults)
	if err != nil {
		return invalid(err)
	}
	named := groupSet{}
	for i := range read {
		named.add(read[i].Rule.Groups)
	}
	if err := s.checkGroups(r.Context(), named); err != nil {
		return err
	}
	b := newBatch(s.system.Master.DefineZone, len(read), report)
	b.prepare = func(ctx context.Context, i int) (exists bool, _ error) {
		zone := &read[i]
		old, err := zones{s}.stored(ctx, zone.ID.String())
		if err != nil {
			return false, err
		}
		if old != nil {
			zone.Stated |= stated
			zone.Keep(old.Rule)
		}
		b.definitions[i] = zone.DefineZone
		b.result.Imported[i] = zone.ID.String()
		b.extent.addZone(&zone.Rule)
		return old != nil, u.refuse("zone", zone.ID, geo.CheckZone(zone.Rule))
	}
	return b.run(r.Context(), w, s, u.preview)
}

// refuse returns an error if a place has a bad id or a bad rule.
func (u *upload) refuse(noun string, id fleet.PlaceID, badRule error) error {
	err := cmp.Or(fleet.CheckID(id.String()), badRule)
	if err == nil {
		return nil
	}
	return invalid(fmt.Errorf("%s: %s %q: %w", u.name, noun, id, err))
}

// groupSet is the groups that a file names.
type groupSet map[fleet.GroupID]bool

func (g groupSet) add(groups []fleet.GroupID) {
	for _, group := range groups {
		g[group] = true
	}
}

func (s *service) checkGroups(ctx context.Context, named groupSet) error {
	return groups{s}.check(ctx, fleet.GroupNames(slices.SortedFunc(maps.Keys(named), fleet.GroupID.Compare)))
}
