package rest

import (
	"context"
	"errors"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

// oneVehicle is a store that has a vehicle, or else fails.
type oneVehicle struct {
	store[api.Vehicle]
	id      string
	failure error
}

func (s oneVehicle) get(_ context.Context, id string) (*api.Vehicle, error) {
	if id != s.id {
		return nil, s.failure
	}
	return &api.Vehicle{ID: id}, nil
}

func TestAnIDThatWasStoredWithDecomposedAccentsCanStillBeNamed(t *testing.T) {
	const composed, decomposed = "Jos\u00e9", "Jose\u0301"
	for _, c := range []struct {
		store oneVehicle
		want  string
	}{
		{oneVehicle{id: decomposed}, decomposed},
		{oneVehicle{id: composed}, composed},
		{oneVehicle{failure: invalidField("id", errors.New("it is too long"))}, composed},
		{oneVehicle{failure: errNoPrimary}, ""},
	} {
		if got, err := storedID(t.Context(), c.store, decomposed); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %+q and %v, want %+q", c.store, got, err, c.want)
		}
	}
}
