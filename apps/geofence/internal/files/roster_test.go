package files_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/internal/testkit"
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
	workbookWith := func(silence any) string {
		book := excelize.NewFile()
		defer book.Close()
		var out strings.Builder
		testkit.Must(t, errors.Join(book.SetSheetRow("Sheet1", "A1", &[]any{"vehicle", "silence"}), book.SetSheetRow("Sheet1", "A2", &[]any{"a", silence}), book.Write(&out)))
		return out.String()
	}
	cases{
		workbookWith(1.125):   "a",
		workbookWith("1.200"): `f:2: "1.200" is not understood as a silence...`,

		"vehicle,silence\na,\"1,200\"": `f:2: "1,200" is not understood as a silence, since it could have a decimal mark or a thousands separator`,
		"vehicle;silence\na;1.200":     `f:2: "1.200" is not understood as a silence...`,
	}.check(t, roster)
}
