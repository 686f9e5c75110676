package dashboard_test

import (
	"fmt"
	"image"
	"image/color"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
)

var (
	normal   = color.RGBA{0x2b, 0x55, 0xb8, 0xff}
	offRoute = color.RGBA{0xe0, 0x28, 0x1f, 0xff}
	chosen   = color.RGBA{0x7a, 0x35, 0xd9, 0xff}
)

// degree is that many pixels at zoom 15, on the equator.
const degree = 256 << 15 / 360.0

// TestADispatchersDay goes in order, on one server. Each of its first parts is at its own longitude.
func TestADispatchersDay(t *testing.T) {
	browser, s := startChromium(t), servetest.Start(t)
	for _, size := range []screen{desktop, phone} {
		t.Run("an empty system on a "+size.name, func(t *testing.T) { welcome(sitDown(browser, t, s, size)) })
	}
	for i, part := range []struct {
		name string
		test func(p *tab, s *servetest.Server, lon float64)
	}{
		{"draw a route and see a vehicle leave it", drawAndLeave},
		{"draw zones, change one and remove it", drawZones},
		{"import", importFiles},
		{"names stay text", namesStayText},
		{"the feed holds still and filters", readTheFeed},
	} {
		lon := float64(180 - 10*i)
		t.Run(part.name, func(t *testing.T) { part.test(openTab(browser, t, s.Console, fmt.Sprint("#15/0/", lon)), s, lon) })
	}
	for _, size := range []screen{desktop, phone} {
		t.Run("mishaps on a "+size.name, func(t *testing.T) { sitDown(browser, t, s, size).haveMishaps() })
	}
}

// drawAndLeave draws across the antimeridian.
func drawAndLeave(p *tab, s *servetest.Server, lon float64) {
	middle := p.find("#map", "")
	p.click("#welcome button", "Draw a route")
	p.fill("[name=id]", "Main Street\r")
	p.see("#card .problem", "2 more points")
	for _, x := range []int{-300, -100, 100} {
		p.clickAt(middle.Add(image.Pt(x, 0)))
	}
	p.see("#sketch-progress", "3 points, 1.9 km")
	p.click("#card button", "Save")
	p.fill("[name=vehicle]", "bus\r")
	p.see("#card", "1 vehicle assigned")
	p.seeColour(middle.Add(image.Pt(-200, 0)), chosen)

	report(p.t, s, "bus", 0, 0, -lon+50/degree)
	p.seeColour(middle.Add(image.Pt(50, 0)), normal)
	report(p.t, s, "bus", 10, 100/degree, -lon+50/degree)
	p.seeColour(middle.Add(image.Pt(50, -100)), offRoute)
	p.see("#legend", "Normal 0 Off route 1")
	p.see("#feed", "bus Left route Main Street")
	p.see("#latency-figures", "p99")

	p.click("#feed button", "bus")
	p.see("#card", "Vehicle bus Off route Track Route Main Street")
	p.see("#map", "Left route at")
	p.seeColour(p.find("#map .pin", ""), offRoute)
}

func drawZones(p *tab, s *servetest.Server, lon float64) {
	middle := p.find("#map", "")
	p.click("#draw-circle", "")
	p.do(chromedp.KeyEvent(" \rYard\t250\r")) // by keyboard alone
	p.see("#card", "Zone Yard Radius 250 m")
	add(p.t, s, "vehicle", "forklift", "")
	report(p.t, s, "forklift", 0, 0, lon+0.002)
	p.see("#card", "1 vehicle inside forklift")

	p.click("#draw-polygon", "")
	for _, corner := range []image.Point{{-350, -100}, {-150, -100}, {-150, 100}, {-350, 100}} {
		p.clickAt(middle.Add(corner))
	}
	p.allowedErrors = []string{"409"}
	p.fill("[name=id]", "Yard\r")
	p.see("#card .problem", "Yard")
	p.fill("[name=id]", "Depot\r")
	p.see("#card", "Zone Depot Perimeter 3.8 km")

	p.click("#card button", "Edit")
	from, to := middle.Add(image.Pt(-150, 100)), middle.Add(image.Pt(-150, 250))
	p.fill("[name=dwell]", "90m")
	p.drag(from, to)
	p.click("#card button", "Save")
	p.see("#card", "Perimeter 4.8 km Confirmed by 1 fix Dwell 1h30m")

	p.click("#card button", "Remove")
	p.click("dialog button", "Remove")
	p.see("#toast", "Removed Depot.")
	awaitReply(p.t, s.Console+"/live/find/zones", `[{"id":"Yard"}]`)

	p.click("#open-settings", "")
	p.fill("dialog [name=margin_m]", "2.5\r")
	p.see("#toast", "Saved")
	awaitReply(p.t, s.Console+"/api/settings", `"margin_m":2.5`)
}

func importFiles(p *tab, _ *servetest.Server, _ float64) {
	p.allowedErrors = []string{"400"}
	p.click("#import", "")
	p.upload("broken.gpx", "<gpx><trk>")
	p.see("#card .problem", "broken.gpx")
	p.fill("[name=corridor_m]", "75")
	p.upload("ferry.gpx", `<gpx><trk><name>Ferry</name><trkseg><trkpt lat="51" lon="1"/><trkpt lat="51.1" lon="1"/></trkseg></trk></gpx>`)
	p.see("dialog", "ferry.gpx: 1 route would be added, and 0 replaced.")
	p.click("dialog button", "Import")
	p.see("#card", "Route Ferry Length 11.1 km Corridor 75 m")
	p.see("#routes", "Ferry")
	p.see("#routes [aria-current=true]", "Ferry")
}

func namesStayText(p *tab, s *servetest.Server, lon float64) {
	const vehicle, route, zone = `<img src=x onerror=alert(1)>/?#%`, `=HYPERLINK("x")<u>r</u>`, `</li><script>alert(2)</script>&amp;`
	add(p.t, s, "route", route, fmt.Sprintf(`"geometry": {"type": "LineString", "coordinates": [[%v, -0.005], [%v, -0.005]]}`, lon-1, lon+1))
	add(p.t, s, "zone", zone, fmt.Sprintf(`"geometry": {"type": "Point", "coordinates": [%v, 0]}, "radius_m": 300`, lon))
	noMarkup := func() {
		p.t.Helper()
		if made := run(p, chromedp.Evaluate[int](`document.querySelectorAll("body :is(script, u, [onerror])").length`)); made > 0 {
			p.t.Errorf("names became %d elements", made)
		}
	}
	p.click("#tab-vehicles", "")
	p.click("#add-vehicle", "")
	p.fill("[name=id]", vehicle+"\t"+route+"\r")
	p.see("#card", "Vehicle "+vehicle+" No fix yet")
	p.see("#card .facts", "Route "+route)
	report(p.t, s, vehicle, 0, 0, lon)
	p.see("#card", "In zones "+zone)

	middle := p.find("#map", "")
	p.seeColour(middle, offRoute)
	for _, thing := range []struct {
		tab, name string
		at        image.Point
	}{{"routes", route, image.Pt(-200, 116)}, {"zones", zone, image.Pt(-40, 0)}, {"vehicles", vehicle, image.Pt(0, 0)}} {
		p.click("#tab-"+thing.tab, "")
		p.see("#"+thing.tab, thing.name)
		eventually(p.t, func() error { // the pointer moves until the map has the thing
			p.hover(middle.Add(thing.at))
			time.Sleep(80 * time.Millisecond) // a tooltip needs the pointer to rest
			if p.text("#map .leaflet-tooltip") != thing.name {
				return fmt.Errorf("the tooltip is %q", p.text("#map .leaflet-tooltip"))
			}
			return nil
		})
		p.clickAt(middle.Add(thing.at))
		p.see("#card-title", thing.name)
		p.see("#card", vehicle)
		p.click("#card button", "Remove")
		p.see("dialog", thing.name+"?")
		noMarkup()
		p.click("dialog button", "Cancel")
	}
	p.click("#card button", "Alerts")
	p.see("#feed", vehicle+" Left route "+route)
	p.see("#feed", vehicle+" Entered "+zone)
	noMarkup()
	export := p.follow("#export-csv")
	if strings.Count(export, "\n") != 3 || !strings.Contains(export, `"'=HYPERLINK(`) {
		p.t.Errorf("the vehicle's export is %q", export)
	}
}

func readTheFeed(p *tab, s *servetest.Server, lon float64) {
	add(p.t, s, "zone", "Gate", fmt.Sprintf(`"geometry": {"type": "Point", "coordinates": [%v, 0]}, "radius_m": 100`, lon))
	add(p.t, s, "vehicle", "van", "")
	shuttle := func(from, to int) {
		for second := from; second < to; second++ {
			report(p.t, s, "van", second, float64(second%2)/100, lon)
		}
	}
	shuttle(0, 1)
	p.hover(p.find("#feed button", "van"))
	before := p.text("#feed")
	shuttle(1, 81)
	p.find("#feed-newer", "newer")
	if after := p.text("#feed"); after != before {
		p.t.Errorf("under the pointer, the feed went from %q to %q", before, after)
	}
	p.hover(p.find("#map", ""))
	p.see("#feed", "van Exited")
	if rows := strings.Count(p.text("#feed"), "van"); rows != 50 {
		p.t.Errorf("the feed has %d rows", rows)
	}

	p.fill("#alert-vehicle", "bus")
	p.see("#feed li:only-child", "bus Left route")
	report(p.t, s, "bus", 20, 0, 180)
	p.see("#feed li:first-child", "bus Returned")
	p.see("#feed li:nth-child(2):last-child", "bus Left route")

	p.do(chromedp.Focus(chromedp.CSS("#tab-alerts")), chromedp.KeyEvent("/"))
	p.fill("#vehicles input:focus", "VA")
	p.see("#vehicles li:only-child", "van")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.see("#card", "Fixes 81")
}
