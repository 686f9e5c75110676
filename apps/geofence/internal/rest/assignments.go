package rest

import (
	"net/http"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
)

// An assignment is only a vehicle's route, seen as a thing of its own.

func (s *service) listAssignments(w http.ResponseWriter, r *http.Request) error {
	cursor, limit, err := readPaging(r)
	if err != nil {
		return err
	}
	assigned, next, err := vehicles{s}.scan(r.Context(), cursor, limit, func(v *fleet.VehicleStatus) bool { return !v.Route.IsZero() })
	if err != nil {
		return err
	}
	var assignments []api.Assignment
	for _, vehicle := range assigned {
		assignments = append(assignments, api.Assignment{Vehicle: vehicle.ID, Route: *vehicle.Route})
	}
	writePage(w, "assignments", assignments, next)
	return nil
}

func (s *service) getAssignment(w http.ResponseWriter, r *http.Request) error {
	vehicle, err := s.vehicleAt(r)
	if err != nil {
		return err
	} else if *vehicle.Route == "" {
		return unassigned(vehicle)
	}
	web.WriteJSON(w, http.StatusOK, api.Assignment{Vehicle: vehicle.ID, Route: *vehicle.Route})
	return nil
}

func (s *service) assign(w http.ResponseWriter, r *http.Request) error {
	given, err := readJSON[api.Assignment](r)
	if err != nil {
		return err
	} else if given.Route == "" {
		return refuse(http.StatusBadRequest, "route: an assignment needs one; DELETE takes a vehicle off its route")
	}
	old, err := s.setRoute(r, given.Route)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if *old.Route == "" {
		status = http.StatusCreated
	}
	web.WriteJSON(w, status, api.Assignment{Vehicle: old.ID, Route: given.Route})
	return nil
}

// unassign is content with a vehicle that has no route already.
func (s *service) unassign(w http.ResponseWriter, r *http.Request) error {
	_, err := s.setRoute(r, "")
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// setRoute returns the vehicle as it was.
func (s *service) setRoute(r *http.Request, route string) (old *api.Vehicle, err error) {
	id, err := storedID(r.Context(), vehicles{s}, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	unlock, err := s.locks.lock(r.Context(), "vehicle", id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if old, err = s.vehicleAt(r); err != nil {
		return nil, err
	}
	return old, vehicles{s}.patch(r.Context(), old, &api.Vehicle{Route: &route})
}

func (s *service) vehicleAt(r *http.Request) (*api.Vehicle, error) {
	return collection[api.Vehicle]{service: s, store: vehicles{s}, noun: "vehicle"}.at(r)
}

func unassigned(vehicle *api.Vehicle) error {
	return refuse(http.StatusNotFound, "the vehicle %q has no route", vehicle.ID)
}
