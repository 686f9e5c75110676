package dashboard_test

import (
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"

	"github.com/chromedp/chromedp"
)

func shortenHistory(d *desk) {
	d.patch("settings", `"keep_for": "90d", "keep_tracks_for": "30d", "margin_m": 0`)
	d.click("#open-settings", "")
	d.seeValue("[name=keep_for]", "90d")
	d.fill("[name=keep_for]", "90\r")
	d.see("dialog .problem", "“Keep alerts for” needs a unit")
	d.fill("[name=keep_for]", "2 days")
	d.fill("[name=keep_tracks_for]", "3w\r")
	d.see("dialog", "Alerts older than 2d will be deleted. Tracks older than 21d will be deleted.")
	d.answer("Cancel")
	d.has("settings", `"keep_for":"2160h"`)

	d.patch("settings", `"margin_m": 7`)
	d.escape()
	d.answer("Keep editing")
	d.answer("Save")
	d.answer("Delete and save")
	d.seeCount("dialog", 0)
	d.has("settings", `"keep_for":"48h"`, `"keep_tracks_for":"504h"`, `"margin_m":7`)
}

func manageWebhooks(d *desk) {
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer broken.Close()
	d.add("webhook", "a", fmt.Sprintf(`"url": %q, "secret": "kept"`, broken.URL+"/a"))
	report(d.t, d.server, d.id("shuttle"), 4*24*3600, 1.01, d.lon())
	d.see("#failing", "not reaching the webhook "+d.id("a"))
	d.click("#failing button", "")
	d.see(".hooks", "502")

	d.fill("[name=confirm_speed]", "3")
	d.fill("dialog [name=url]", broken.URL+"/b")
	d.fill("dialog [name=id]", d.id("a")+"\r")
	d.see("dialog form > .problem", "There is already a webhook")
	d.has("webhooks/"+d.id("a"), `/a"`, `"signed":true`)
	d.fill("dialog [name=id]", d.id("b"))
	d.answer("Add webhook")
	d.see("#toast", "Saved the settings. Added the webhook "+d.id("b"))
	d.has("settings", `"confirm_speed":3`)

	d.fill("[name=confirm_speed]", "1")
	d.fill("dialog [name=url]", broken.URL+"/c")
	d.fill("dialog [name=id]", d.id("c"))
	d.answer("Save")
	d.seeCount("dialog", 0)
	d.has("settings", `"confirm_speed":1`)

	// The second click of a double click does nothing, even if it lands on the question's own button.
	d.click("#open-settings", "")
	d.click(".hooks button", "Remove")
	at := d.reach("dialog .danger", "Remove")
	d.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y), chromedp.ClickCount(2)))
	d.answer("Cancel")
	d.has("webhooks", d.id("a"), d.id("b"), d.id("c"))
	d.click(".hooks button", "Remove")
	d.answer("Remove")
	d.seeCount(".hooks li", 2)
	d.lacks("webhooks/" + d.id("a"))
	d.escape()
	for _, name := range []string{"b", "c"} {
		request(d.t, http.MethodDelete, d.server.Console+"/api/webhooks/"+d.id(name), "", http.StatusNoContent)
	}
	d.seeCount("#failing", 0)
}

func editTogether(d *desk) {
	d.click("#tab-groups", "")
	d.click("#add-group", "")
	d.fill("[name=id]", d.id("night")+"\t80\r")
	d.see("#card", "Speed limit 80 km/h")

	d.choose("vehicle", "van-9")
	d.click("#card button", "Edit")
	d.patch("vehicles/"+d.id("van-9"), `"speed_limit_kmh": 70`)
	d.fill("[name=groups]", d.id("night"))
	d.fill("[name=time_zone]", "Asia/Tokyo")
	d.set("[name=speed_unit]", "mph")
	d.fill("[name=silence]", "5\r")
	d.see("#card form .problem", "“Silent after” needs a unit")
	d.fill("[name=silence]", "5h\r")
	d.see("#card", "Groups "+d.id("night")+" Speed limit 70 km/h Silent after 5h Time zone Asia/Tokyo Speeds in mph")
}

func addLookAlikes(d *desk) {
	d.click("#add-vehicle", "")
	d.fill("[name=id]", d.id("van-9 \r"))
	d.see("#card .problem", "There is already a vehicle")
	d.click("#card button", "Cancel")

	d.choose("route", "line")
	d.fill("[name=vehicle]", d.id("Van-9\r"))
	d.answer("Use the existing one")
	d.see("#toast", d.id("van-9")+" now follows")
	d.lacks("vehicles/" + d.id("Van-9"))
}

func reshapeZones(d *desk) {
	d.choose("zone", "ring")
	d.click("#card button", "Edit")
	centre := d.reach("#map .handle", "")
	d.drag(centre, centre.Add(image.Pt(-30, 0)))
	d.seeValue("[name=radius_m]", "150")
	d.fill("[name=groups]", d.id("night"))
	d.fill("[name=time_zone]", "UTC")
	d.fill("[name=hours]", "Mon 08:00-09:00\r")
	d.see("#card", "Radius 150 m Confirmed by 1 fix Only for "+d.id("night")+" Hours Mon 08:00-09:00 (UTC)")
	d.has("zones/"+d.id("ring"), fmt.Sprintf(`"coordinates":[%.3f`, d.lon()-0.001))

	d.click("#draw-polygon", "")
	origin := d.find(".zoom", "").Add(image.Pt(70, 0)) // what is right of it, and below it, is clear on any screen
	corners := []image.Point{{0, 0}, {120, 0}, {120, 100}, {0, 100}}
	for _, corner := range corners {
		d.clickAt(origin.Add(corner))
	}
	d.drag(origin, origin.Add(image.Pt(170, 50)))
	d.fill("[name=id]", d.id("yard\r"))
	d.see("#card .problem", "Its sides cross")
	d.click("#card button", "Undo")
	d.see("#sketch-progress", "4 points")
	origin = d.find(".zoom", "").Add(image.Pt(70, 0))
	d.clickAt(origin.Add(image.Pt(150, 50)))
	handles := run(d.tab, chromedp.Evaluate[int](shown("#map .handle")+".length"))
	if first := d.find("#map .handle", ""); handles != 5 || !first.In(image.Rectangle{origin, origin}.Inset(-2)) {
		d.t.Errorf("there are %d corners, and the first is at %v; want 5, and %v", handles, first, origin)
	}

	d.escape()
	d.answer("Keep editing")
	d.click("#zones li button", d.id("gate"))
	d.answer("Keep editing")
	d.click("#card button", "Save")
	d.see("#card", "Zone "+d.id("yard")+" Perimeter")

	// A saved polygon has nothing to undo, and takes a new corner into its nearest side.
	d.click("#card button", "Edit")
	d.click("#card button", "Undo")
	d.see("#sketch-progress", "5 points")
	d.clickAt(d.reach("#map .handle", "").Add(image.Pt(60, 35)))
	d.click("#card button", "Save")
	d.see("#card", "Zone "+d.id("yard")+" Perimeter")
	var zone struct {
		Geometry struct{ Coordinates [][][2]float64 }
	}
	err := json.Unmarshal([]byte(get(d.t, d.server.Console+"/api/zones/"+d.id("yard"))), &zone)
	if err != nil {
		d.t.Fatal(err)
	}
	ring := zone.Geometry.Coordinates[0]
	if len(ring) != 7 || ring[1][0] <= ring[0][0] || ring[1][1] >= ring[0][1] || ring[2][1] != ring[0][1] {
		d.t.Errorf("the corners are %v; want the new one, south-east of the first, between the two northern ones", ring)
	}
}

// editLongEdges expects the lengths of parallels, which are longer than great circles.
func editLongEdges(d *desk) {
	d.add("route", "border", `"geometry": {"type": "LineString", "coordinates": [[150, -60], [-150, -60]]}`)
	d.choose("route", "border")
	d.see("#card", "Length 3,335.8 km")
	d.click("#card button", "Edit")
	d.see("#sketch-progress", "2 points, 3,335.8 km")
	d.until(shown("#map path.sketch") + ".some(e => e.getBBox().width > 100) && " + shown("#map path.sketch") + ".every(e => e.getBBox().height < 2)")
	d.click("#card button", "Cancel")

	d.patch("routes/"+d.id("border"), `"geometry": {"type": "LineString", "coordinates": [[-180, -60], [180, -60]]}`)
	d.see("#card", "Length 20,015.1 km")
	d.click("#card button", "Edit")
	d.see("#card", "too wide to drag")
	d.fill("[name=corridor_m]", "500\r")
	d.see("#card", "Corridor 500 m")
	d.has("routes/"+d.id("border"), "[[-180,-60],[180,-60]]")
}

func importAgain(d *desk) {
	d.click("#import", "")
	d.upload("lots.kml", `<kml><Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>0,0 1,0 1,1 0,0</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>`)
	d.see("#card .problem", "import it as zones")
	const route = `<trk><name>%s</name><trkseg><trkpt lat="%v" lon="7"/><trkpt lat="%v" lon="7"/></trkseg></trk>`
	d.upload("lines.gpx", fmt.Sprintf("<gpx>"+route+route+"</gpx>", d.id("line"), 50, 50.01, d.id("spur"), 50.01, 50.02))
	d.see("dialog", "1 route would be added, and 1 replaced.")
	d.see("dialog", "Replaced "+d.id("line")+" Each gets the file's shape.")
	d.answer("Import")
	d.see("#card", "Imported 2 routes")
	d.has("routes/"+d.id("line"), `"corridor_m":35`, "[7,50.01]")
	d.until(`/^(49\.9|50\.0)\d+, (6\.9|7\.0)/.test(document.getElementById("centre").value)`)

	d.click("#import", "")
	d.set("[name=kind]", "vehicle")
	d.upload("fleet.csv", fmt.Sprintf("vehicle,route\n%s,%s\n", d.id("tram"), d.id("spur")))
	d.answer("Import")
	d.see("#card", "Vehicle "+d.id("tram")+" No fix yet")
	d.click("#card button", "Remove")
	d.see("dialog", "its whole track")
	d.answer("Remove")
	d.seeCount("#card", 0)
}

// silenceParkedVans sets the limit after the vehicles' last fixes.
func silenceParkedVans(d *desk) {
	d.click("#tab-vehicles", "")
	d.click("#open-settings", "")
	d.fill("dialog [name=silence]", "1s\r")
	d.see("#vehicles", d.id("courier")+" Silent")
	d.patch("settings", `"silence": 0`)
}
