package files_test

import (
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
)

func roster(text string) string {
	var got []string
	report, err := files.ReadRoster(files.FromBytes("f", []byte(text)), func(v files.Vehicle) error {
		got = append(got, v.ID)
		return nil
	})
	return outcome(got, report, err)
}

func TestARowOfTotalsIsToldFromAVehicleOfThatName(t *testing.T) {
	const list = "vehicle,route,speed limit\na,x,50\nb,x,60\n"
	const skipped = "a|b|passed over, being a row of totals: line 4"
	cases{
		list + "Total,x,50":      "a|b|Total|taken as a vehicle...",
		list + "Count,,\nc,x,50": "a|b|Count|c|taken as a vehicle...",
		"vehicle\nTotal\na":      "Total|a|taken as a vehicle...",
		list + "Total,,110":      skipped,
		list + "Total,2,":        skipped,
		list + "Total: 2,,":      skipped,
		list + "Grand total,,":   skipped,
		list + "Total":           skipped,
	}.check(t, roster)
}

func TestAMeasureThatCouldBeReadTwoWaysIsRefused(t *testing.T) {
	cases{
		"vehicle,silence\na,\"1,200\"": `f:2: "1,200" is not understood as a silence, since it could have a decimal mark or a thousands separator`,
		"vehicle;silence\na;1.200":     `f:2: "1.200" is not understood as a silence...`,
	}.check(t, roster)
}
