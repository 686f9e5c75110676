package files

import (
	"cmp"
	"io"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/content"
)

// readFeatures takes the lines of KML or JSON that have a time for each point, or else the points.
func (p *positions) readFeatures(source io.Reader) error {
	data, err := content.ReadAll(p.name, source, maxDocumentBytes)
	if err != nil {
		return err
	}
	d := &document{name: p.name, want: forPositions, maxUnpacked: maxDocumentBytes, matcher: p.matcher, allowance: allowance{limit: fileAllowance}}
	if err := d.readSource(Source{name: p.name, data: data}); err != nil {
		return err
	}
	p.notes = d.notes
	tracked := slices.ContainsFunc(d.features, func(f feature) bool { return len(f.series) > 0 && f.lines != nil })
	for i := range d.features {
		if f := &d.features[i]; tracked {
			err = p.takeTrack(f)
		} else {
			err = p.takePoints(f)
		}
		if err != nil {
			return err
		}
	}
	isNamed := func(f feature) bool { return f.owner != "" || !f.isEmpty() } // only a plain record has no shape
	if !slices.ContainsFunc(d.features, isNamed) && !p.matcher.HasUsed(vehiclePart) {
		p.noteOneVehicle()
	}
	if p.taken+len(p.held)+len(p.skipped)-min(p.skipped[NoTime], 1) == 0 {
		return d.lacks("times", p.timesAdvice())
	}
	return nil
}

func (p *positions) takeTrack(f *feature) error {
	for range f.points {
		p.skip(NotOnTrack, place{}, nil)
	}
	points := slices.Concat(f.lines...)
	vehicle := p.unnamed(cmp.Or(f.property("name"), f.property("title")))
	whole := slices.DeleteFunc(f.series, func(s series) bool { return len(s.values) > len(points) || f.straight && len(s.values) < len(points) })
	// The track's own time is that of its start.
	var own properties
	for i, name := range f.Names {
		if !p.isTime(name) {
			own.set(name, f.Cells[i])
		}
	}
	for i, s := range whole {
		whole[i].values = slices.Concat(s.values, make([]string, len(points)-len(s.values))) // KML may have other lines after its tracks
		own.set(s.name, "")
	}
	for i, point := range points {
		for j, s := range whole {
			own.Cells[len(own.Cells)-len(whole)+j] = s.values[i]
		}
		if err := p.takeFeature(&own, reading{fix: fleet.Fix{Position: point}, located: true, vehicle: vehicle, at: place{feature: f.where}}); err != nil {
			return err
		}
	}
	return nil
}

func (p *positions) isTime(name string) bool {
	layout, err := p.matcher.Match([]string{name})
	return err == nil && layout.Has(timePart) && !layout.IsChosen(timePart)
}

func (p *positions) takePoints(f *feature) error {
	r := reading{vehicle: p.unnamed(f.owner), at: place{feature: f.where}}
	if f.isEmpty() {
		return p.takeFeature(&f.properties, r)
	}
	for _, point := range f.points {
		r.fix.Position, r.located = point, true
		if err := p.takeFeature(&f.properties, r); err != nil {
			return err
		}
	}
	return nil
}

func (p *positions) takeFeature(from *properties, r reading) error {
	row, err := p.matcher.LayOut(from.Record)
	if err != nil {
		return p.locate(r.at, err)
	}
	return p.addRow(row, &r)
}
