package rest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

type groups struct{ *service }

func (groups) idOf(g *api.Group) string { return g.ID }

func (s groups) all(ctx context.Context) (all []*api.Group, _ error) {
	list, err := ask(ctx, s.system.Master.ListGroups, &fleet.ListGroups{})
	if err != nil {
		return nil, err
	}
	for _, g := range list.Groups {
		all = append(all, &api.Group{ID: g.ID.String(), SpeedLimit: new(g.Rule.SpeedLimit), Silence: new(api.Duration(g.Rule.Silence))})
	}
	return all, nil
}

func (s groups) list(ctx context.Context, cursor string, limit int) (found []*api.Group, next string, err error) {
	from, err := parsePlaceCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	found, err = s.all(ctx)
	found = slices.DeleteFunc(found, func(g *api.Group) bool { return g.ID < from.String() })
	if len(found) > limit {
		return found[:limit], placeCursor(fleet.MustPlaceID(found[limit].ID)), nil
	}
	return found, "", err
}

func (s groups) get(ctx context.Context, id string) (*api.Group, error) {
	if _, err := fleet.ParseGroupID(id); err != nil {
		return nil, invalidField("id", err)
	}
	all, err := s.all(ctx)
	if i := slices.IndexFunc(all, func(g *api.Group) bool { return g.ID == id }); i >= 0 {
		return all[i], nil
	}
	return nil, err
}

func (s groups) put(ctx context.Context, id string, given *api.Group) error {
	return s.patch(ctx, &api.Group{ID: id}, given)
}

func (s groups) patch(ctx context.Context, old, given *api.Group) error {
	definition := &fleet.DefineGroup{ID: fleet.MustGroupID(old.ID)} // get has taken the id
	definition.Rule.SpeedLimit = or(cmp.Or(given.SpeedLimit, old.SpeedLimit), 0)
	definition.Rule.Silence = time.Duration(or(cmp.Or(given.Silence, old.Silence), 0))
	if err := definition.Check(); err != nil {
		return invalid(err)
	}
	return change(ctx, s.service, s.system.Master.DefineGroup, definition)
}

func (s groups) remove(ctx context.Context, id string) error {
	return change(ctx, s.service, s.system.Master.RemoveGroup, &fleet.RemoveGroup{ID: fleet.MustGroupID(id)})
}

// check refuses a group that has not been added.
func (s groups) check(ctx context.Context, names []string) error {
	for _, name := range names {
		group, err := s.get(ctx, name)
		if err != nil {
			return err
		}
		if group == nil {
			return refuse(http.StatusUnprocessableEntity, "there is no group %q; add it first", name)
		}
	}
	return nil
}

// namesOf returns groups for an answer, in which none is an empty list.
func namesOf(groups []fleet.GroupID) *[]string {
	return new(append([]string{}, fleet.GroupNames(groups)...))
}
