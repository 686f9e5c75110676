package dashboard_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func welcome(d *desk) {
	d.see("#welcome", d.server.Devices+"/?id=NAME")
	d.alter.Store(new(func(status map[string]any) { status["devices"] = "http://0.0.0.0:5055" }))
	d.see("#welcome", "OwnTracks at http://127.0.0.1:5055.")
	d.see("#welcome", "http://127.0.0.1:5055/?id=NAME&lat=10&lon=20")
	d.seeClear("#centre", "#welcome")
}

func pageTheFeed(d *desk) {
	d.fill("#alert-vehicle", d.id("shuttle"))
	d.until(fmt.Sprintf("%s.filter(e => e.innerText === %q).length === 50", shown("#feed .name"), d.id("shuttle")))
	d.see("#feed-older", "Show older")
	d.do(chromedp.Evaluate[chromedp.Void](`document.getElementById("feed-older").scrollIntoView()`))
	d.seeCount("#feed li", 61)
	d.see("#feed-end", "No older alerts")
}

func filterTheFeed(d *desk) {
	d.set("#alert-event", "entered")
	d.set("#alert-since", "2023-11-17")
	d.set("#alert-until", "2023-11-18")
	agree := func() {
		d.t.Helper()
		export := d.follow("#export-csv") // at once, before the feed has been read
		if !strings.HasPrefix(export, "\ufeffvehicle,") || strings.Count(export, "\n") != 2 {
			d.t.Errorf("the export is %q", export)
		}
		d.see("#feed li:only-child", d.id("shuttle")+" Entered")
		d.seeValue("#alert-event", "entered")
		d.seeValue("#alert-since", "2023-11-17")
	}
	agree()
	// A listener for unload keeps the page out of the browser's cache, so Back has to load it again.
	d.do(chromedp.Evaluate[chromedp.Void](`addEventListener("unload", () => {})`))
	d.do(chromedp.Navigate("about:blank"), chromedp.Evaluate[chromedp.Void]("setTimeout(() => history.back())"))
	d.awaitPage()
	agree()
}

func followAnAlert(d *desk) {
	d.set("#alert-since", "")
	d.fill("#alert-vehicle", d.id("courier"))
	d.see("#feed", "Late Entered "+d.id("café"))
	d.click("#feed button", "Entered")
	d.see("#card", "Came late 2")
	d.seeClear("#map .pin", "#card")
	d.seeClear("#map .leaflet-tooltip", "#card")
	if text := d.text("#map"); !strings.Contains(text, "Entered at") || strings.Contains(text, "undefined") {
		d.t.Errorf("the map says %q", text)
	}

	d.click("#card button", "Track")
	d.see("#card", "Fixes 4 Distance 3.8 km")
	d.see("#track-time", "came late")
	d.seeValue("#track-slider", "1")
	d.seeClear("#map .track", "#card")
	d.seeCount("#map .track-alert", 2)
	atAlert := d.find("#map .track-cursor", "")
	d.do(chromedp.Focus(chromedp.CSS("#track-slider")), chromedp.KeyEvent(kb.End))
	if atEnd := d.find("#map .track-cursor", ""); atEnd.X <= atAlert.X || atEnd.Y >= atAlert.Y {
		d.t.Errorf("going north-east, the mark went from %v to %v", atAlert, atEnd)
	}
	d.click("#track-alerts button", "Exited")
	d.seeValue("#track-slider", "2")
	for i, fix := range []string{"<trkpt ", `"Point"`, d.id("courier")} {
		if file := d.follow(fmt.Sprintf(".downloads a:nth-child(%d)", i+1)); strings.Count(file, fix) != 4 {
			d.t.Errorf("a download is %q", file)
		}
	}
	d.click("#card button", "Last hour")
	d.see("#track-note", "no fixes in this period")
	d.seeCount("#map .track", 0)
}

func readALongTrack(d *desk) {
	var file strings.Builder
	file.WriteString("vehicle,time,lat,lon,speed_kmh,accuracy_m,late\n")
	for i := range 100_001 {
		fmt.Fprintf(&file, "\"a,b\",%s,%.5f,%v,36,,false\n", time.Unix(1_700_000_000+int64(i), 0).UTC().Format(time.RFC3339), 2+float64(i)/1e5, d.lon())
	}
	d.track.Store(new(file.String()))
	d.set("[name=since]", "2023-11-01T00:00")
	d.click("#card .primary", "Show")
	d.see("#track-note", "Only the first 100,000 fixes are drawn")
	d.see("#track-time", "36 km/h")
	d.seeValue("#track-slider", "99999")
	d.track.Store(nil)
	d.click("#card button", "Show the next")
	d.see("#track-note", "no fixes in this period")
	d.until(`Date.parse(document.querySelector("[name=since]").value) === 1_700_099_999_000`)
}

func readStates(d *desk) {
	d.click("#tab-vehicles", "")
	d.fill("#vehicles input", d.size.name)
	for _, filter := range [][2]string{{"speeding", "racer"}, {"ignoring", "skewed Fixes ignored"}, {"off_route", "racer"}} {
		d.set("#vehicles select", filter[0])
		d.see("#vehicles li:only-child", d.id(filter[1]))
	}
	d.until(`/Speeding\s+[1-9]/.test(document.getElementById("legend").innerText)`)
	d.set("#vehicles select", "")
	d.choose("vehicle", "skewed")
	d.see("#card", "Fixes ignored Its latest fixes are dated in the future.")
	d.see("#card", "Ignored 4 dated in the future")
}

// skipTime makes the server's clock jump, as the page sees it after the server has been stopped for a while.
func skipTime(status map[string]any) {
	const stopped = 9000
	advance := func(object any, name string) {
		fields, _ := object.(map[string]any)
		if ms, found := fields[name].(float64); found {
			fields[name] = ms + stopped
		}
	}
	advance(status, "now_ms")
	advance(status["processor"], "at_ms")
	advance(status["fleet"], "at_ms")
}

func sufferOutages(d *desk) {
	d.find("#throughput .curve", "")
	d.alter.Store(new(func(status map[string]any) {
		skipTime(status)
		status["stalled"] = []string{"receiver"}
	}))
	d.see("#trouble", "The receiver is not answering.")
	d.see("#connection", "Stalled")
	d.seeClear("#trouble", "#connection")
	d.alter.Store(new(skipTime))
	d.see("#connection", "Live")
	// The chart spans a minute, so nine seconds are over a tenth of its width.
	d.until(fmt.Sprintf(`((curves) => curves.length > 1 && curves.at(-1).left - curves.at(-2).right > document.getElementById("throughput").clientWidth / 10)(
		%s.map(e => e.getBoundingClientRect()))`, shown("#throughput .curve")))
}
