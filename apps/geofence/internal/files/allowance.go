package files

import (
	"fmt"

	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// The memory that what is read from one file may take, besides the file itself.
const (
	fileAllowance     = 4 << 30
	uploadAllowance   = 512 << 20
	geometryAllowance = 64 << 20
)

// What each thing costs, with room for its slice or map to grow, and for what is later made of it.
const (
	pointCost   = 40 // with its time
	stepCost    = 64 // a point with a number, whose line is yet to be sorted
	lineCost    = 96
	textCost    = 48 // besides its bytes
	entryCost   = 96 // of a map, besides its strings' bytes
	featureCost = 800
	zoneCost    = 600
)

// allowance is charged for each thing before that is kept, so a file is refused before the memory is spent.
type allowance struct{ limit, spent int64 }

func (a *allowance) spend(bytes int) error {
	a.spent += int64(bytes)
	if a.spent > a.limit {
		return fmt.Errorf("the shapes and properties up to here are over the limit of %d MiB of memory; split the file", a.limit>>20)
	}
	return nil
}

// spendOnFeature pays for all of a feature but its shapes, which are paid for as they are read.
func (a *allowance) spendOnFeature(f *feature) error {
	bytes := featureCost + len(f.where)
	for i, cell := range f.Cells {
		bytes += entryCost + len(f.Names[i]) + len(cell)
	}
	return a.spend(bytes)
}

// spendOnPoint pays for a feature's next point. It refuses at once a polygon that is to be a zone, and has too many.
func (d *document) spendOnPoint(f *feature, ofPolygon bool) error {
	if ofPolygon && d.want == forZones {
		f.polygonPoints++
		if f.polygonPoints > geo.MaxPoints {
			return fmt.Errorf("a zone's points are over the limit of %d; simplify it", geo.MaxPoints)
		}
	}
	return d.spend(pointCost)
}
