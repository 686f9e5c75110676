package rest_test

import "strings"

// Midway between 123° W and 95° W, the great circle between two places at 49° N is at 49.8535° N.
const (
	borderLine = `{"type":"LineString","coordinates":[[-123,49],[-95,49]]}`
	borderBox  = `{"type":"Polygon","coordinates":[[[-123,45],[-95,45],[-95,49],[-123,49],[-123,45]]]}`
	borderKML  = `<kml><Placemark><name>arcs</name><LineString><coordinates>-123,49 -95,49</coordinates></LineString></Placemark>
		<Placemark><name>arcs</name><Polygon><outerBoundaryIs><LinearRing>
		<coordinates>-123,45 -95,45 -95,49 -123,49 -123,45</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>`
)

func testStraightEdges(u user) {
	u.do(`PUT routes/border {"geometry":`+borderLine+`}`, 201, borderLine)
	u.do(`PUT zones/border {"geometry":`+borderBox+`}`, 201, borderBox)
	u.do(`PATCH routes/border {"corridor_m":5}`, 200, borderLine)
	u.do(`PATCH zones/border {"dwell":"9h"}`, 200, borderBox)
	u.do(`PUT vehicles/patrol {"route":"border"}`, 201)
	patrol := u.drive("patrol")
	patrol.to(48.99999, -109, `"off_route":false,"speeding":false,"silent":false,"zones":["border"]`)
	patrol.to(49.8, -109, `"off_route":true,"speeding":false,"silent":false,"zones":[]`)

	const band = `{"type":"Polygon","coordinates":[[[-180,49],[180,49],[180,50],[-180,50],[-180,49]]]}`
	u.do(`PATCH zones/border {"geometry":`+band+`}`, 200, band)
	patrol.to(49.9, -109, `"zones":["border"]`)
	u.do(`POST zones/import?preview=true `+band, 200, `"bbox":[-180,49,180,50]`)
	u.do(`DELETE zones/border`, 204)
}

func testGreatCircles(u user) {
	u.do(`POST routes/import?name=a.kml `+borderKML, 200)
	u.do(`POST zones/import?name=a.kml `+borderKML, 200)
	u.do(`PUT vehicles/plane {"route":"arcs"}`, 201)
	plane := u.drive("plane")
	const onTheArc = `"off_route":false,"speeding":false,"silent":false,"zones":["arcs"]`
	plane.to(49.853, -109, onTheArc)

	for _, path := range []string{"routes/arcs", "zones/arcs"} {
		_, geometry, _ := strings.Cut(u.do("GET "+path, 200, "[-109,49.853"), `"geometry"`)
		u.do("PATCH "+path+` {"confirm":1}`, 200, geometry)
	}
	plane.to(49.853, -109, onTheArc)

	// The GeoJSON that is given out is the same shape when it is read as straight.
	for _, path := range []string{"routes/arcs", "zones/arcs"} {
		given := u.do("GET "+path, 200)
		u.do("PUT "+path+" "+given, 200, given)
	}
	plane.to(49.853, -109, onTheArc)

	u.do(`PATCH routes/arcs {"geometry":`+borderLine+`}`, 200, borderLine)
	u.do(`PATCH zones/arcs {"geometry":`+borderBox+`}`, 200, borderBox)
	plane.to(49.853, -109, `"off_route":true,"speeding":false,"silent":false,"zones":[]`)
	u.do(`DELETE zones/arcs`, 204)
}
