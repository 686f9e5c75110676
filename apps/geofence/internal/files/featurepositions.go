package files

import (
	"cmp"
	"io"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// readFeatures takes the lines of KML or GeoJSON that have a time for each point, or else the points that have one.
func (p *positions) readFeatures(source io.Reader) error {
	data, err := readWhole(p.name, source, maxDocumentBytes)
	if err != nil {
		return err
	}
	d, err := fromFile(p.name, data).read(forPositions)
	if err != nil {
		return err
	}
	tracked := slices.ContainsFunc(d.features, feature.isTrack)
	if !tracked && !slices.ContainsFunc(d.features, func(f feature) bool { return f.points != nil && f.cell(timeColumn) != "" }) {
		return d.lacks("times", "it cannot be replayed, but may serve as --routes or --zones")
	}
	for _, f := range d.features {
		if tracked {
			err = p.takeTrack(&f)
		} else {
			err = p.takePoints(&f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f feature) isTrack() bool {
	return len(f.times) == fleet.RouteRule{Lines: f.lines}.Points() && slices.ContainsFunc(f.times, func(time string) bool { return time != "" })
}

// cell returns the property that has one of the names of a CSV column. An id is the feature's own, and no vehicle's.
func (f feature) cell(column int) string {
	for _, name := range columns[column].Names {
		if value := f.properties[table.Fold(name)]; value != "" && name != "id" {
			return value
		}
	}
	return ""
}

func (p *positions) takeTrack(f *feature) error {
	for range f.points {
		p.skip(NotOnTrack, place{}, nil)
	}
	vehicle, timed := p.unnamed(f.properties.first("name", "title")), f.isTrack()
	for i, point := range slices.Concat(f.lines...) {
		if !timed {
			p.skip(NoTime, place{}, nil)
		} else if err := p.takePoint(f, vehicle, point, f.times[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *positions) takePoints(f *feature) error {
	for _, point := range f.points {
		if err := p.takePoint(f, p.unnamed(""), point, f.cell(timeColumn)); err != nil {
			return err
		}
	}
	return nil
}

func (p *positions) takePoint(f *feature, unnamed fleet.VehicleID, point fleet.Point, time string) error {
	r := reading{fix: fleet.Fix{Position: point}, time: time, at: place{feature: f.where}}
	if metres, known := quantity(f.cell(accuracyColumn), metresPer, 1); known {
		setAccuracy(&r.fix, metres)
	}
	if !p.identify(&r, cmp.Or(f.cell(vehicleColumn), unnamed.String()), f.cell(routeColumn)) {
		return nil
	}
	return p.date(&r)
}
