package replay

import (
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

func TestAVehicleKeepsItsNumberInAnyOrder(t *testing.T) {
	const inOrderOfFirstFixes = "abcd"
	v := vehicles{numbers: map[fleet.VehicleID]uint32{}}
	for i, name := range "aaabbcabcabcacbddadcba" {
		got, err := v.number(new(fleet.MustVehicleID(string(name))))
		if want := strings.IndexRune(inOrderOfFirstFixes, name); err != nil || int(got) != want {
			t.Errorf("row %d, of %c: got %d and %v, want %d", i, name, got, err, want)
		}
	}
}
