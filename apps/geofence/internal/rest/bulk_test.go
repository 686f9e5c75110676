package rest_test

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func testAlerts(u user) {
	const formula, markup = `=HYPERLINK("x","y")`, "@<b>pen</b>"
	u.do(`PUT zones/`+url.PathEscape(markup)+` {"radius_m":100,"geometry":`+spot(50, 50)+`}`, 201)
	u.do(`PUT vehicles/`+url.PathEscape(formula)+` {}`, 201)
	start, car := must(u.client.Status(u.Context())).Alerts, u.drive(formula)
	for i := range 5 {
		car.report(50+float64(i%2), 50, 200) // from 22:14:20, a minute apart
	}
	in, out, mine := "entered "+markup, "exited "+markup, "vehicle="+url.QueryEscape(formula)
	u.wantHistory(mine+"&limit=2", in, out, in, out, in)
	u.wantHistory(mine+"&event=exited,silent", out, out)
	u.wantHistory("place="+url.QueryEscape(markup)+"&since=2023-11-14T23:15:20+01:00&until=2023-11-14 22:17:20&order=oldest&limit=1", out, in)
	u.wantHistory(mine+"&since=2023-11-14&until=2h&event=exited", out, out)
	u.wantHistory(mine + "&since=7d")
	u.wantHistory(fmt.Sprintf("after=%d&limit=1", start+3), out, in)

	rows := must(csv.NewReader(strings.NewReader(u.do("GET alerts.csv?"+mine, 200))).ReadAll())
	if len(rows) != 6 || strings.Join(rows[0], ",") != "vehicle,time,event,place,id,lat,lon,speed_kmh" ||
		!slices.Equal(rows[1][:4], []string{"'" + formula, "2023-11-14T22:14:20Z", "entered", "'" + markup}) {
		u.Errorf("got %q", rows)
	}
	if lines := u.do("GET alerts.jsonl?"+mine, 200, `\u003cb\u003e`); strings.Count(lines, "\n") != 5 {
		u.Errorf("got %s", lines)
	}
	u.do("GET alerts.csv?event=speeding&vehicle=taxi", 200, ",30.1,30,667.2\n")
}

func testRoundTrip(u user) {
	u.do(`PUT routes/fork {"corridor_m":12.5,"confirm":3,"geometry":{"type":"MultiLineString","coordinates":[[[1,60],[2,60.123456789012]],[[1,61],[2,61]]]}}`, 201)
	u.do(`PUT zones/ring {"confirm":2,"dwell":"1h30m","speed_limit_kmh":48.28,"geometry":{"type":"MultiPolygon","coordinates":[
		[[[60,60],[63,60],[63,63],[60,63],[60,60]],[[61,61],[61,62],[62,62],[61,61]]],[[[70,60],[71,60],[71,61],[70,60]]]]}}`, 201)
	for _, plural := range []string{"routes", "zones"} {
		before, file := u.do("GET "+plural, 200), u.do("GET "+plural+".geojson", 200)
		var all map[string][]struct{ ID string }
		if err := json.Unmarshal([]byte(before), &all); err != nil || len(all[plural]) < 2 {
			u.Fatalf("got %s, error %v", before, err)
		}
		for _, place := range all[plural] {
			u.do("DELETE "+plural+"/"+url.PathEscape(place.ID), 204)
		}
		u.do("GET "+plural+".geojson", 200, "[\n]}")
		u.do("POST "+plural+"/import?confirm=9 "+file, 200, `"notes":[]`)
		u.do("GET "+plural, 200, before)
	}
}

func testImportingAgain(u user) {
	const plain = `{"type":"Feature","id":"tuned","geometry":`
	u.do(`POST routes/import?preview=true `+plain+line(1)+`}`, 200, `"imported":["tuned"]`, "1 would be added, and 0 replaced")
	u.do(`GET routes/tuned`, 404)
	u.do(`PUT routes/tuned {"corridor_m":12,"confirm":3,"geometry":`+line(2)+`}`, 201)
	u.do(`POST routes/import?preview=true `+plain+line(1)+`}`, 200, "0 would be added, and 1 replaced", `"replaced":["tuned"]`)
	u.do(`POST routes/import?confirm=2 `+plain+line(1)+`}`, 200)
	u.do(`GET routes/tuned`, 200, `"corridor_m":12,"confirm":2`)
	u.do(`DELETE routes/tuned`, 204)

	u.do(`PUT zones/tuned {"radius_m":50,"dwell":"5m","speed_limit_kmh":30,"hours":"Mon 08:00-09:00","time_zone":"UTC","geometry":`+spot(5, 5)+`}`, 201)
	u.do(`POST zones/import `+plain+spot(6, 6)+`,"properties":{"radius":70,"speed_limit":0}}`, 200)
	u.do(`GET zones/tuned`, 200, `"radius_m":70,"confirm":1,"dwell":"5m","speed_limit_kmh":0,"groups":[],"hours":"Mon 08:00-09:00"`)
	u.do(`PUT groups/night {}`, 201)
	scoped := `POST zones/import ` + plain + spot(6, 6) + `,"properties":{"radius":70,"hours":"Sun","time_zone":"Asia/Tokyo","groups":["night"]}}`
	u.do(scoped, 200, `"bbox":[5.999`)
	u.do(`GET zones/tuned`, 200, `"groups":["night"],"hours":"Sun","time_zone":"Asia/Tokyo"`)
	u.do(`POST zones/import `+plain+spot(6, 6)+`,"properties":{"radius":70,"hours":"ring the bell","time_zone":"UTC"}}`, 200, "hours not understood")
	u.do(`GET zones/tuned`, 200, `"groups":["night"],"hours":"Sun"`)
	u.do(`DELETE zones/tuned`, 204)
	u.do(`DELETE groups/night`, 204)
	u.do(scoped, 422, "add it first")

	u.do(`POST routes/import {"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,0]]]}`, 400, "import it as zones")
	u.do("POST vehicles/import?preview=true id\nunseen", 200, "1 would be added")
	u.do(`GET vehicles/unseen`, 404)
}

func testBadImports(u user) {
	testImportingAgain(u)
	before := u.do(`GET status`, 200)
	good := `{"type":"Feature","id":"good","geometry":` + line(1) + `}`
	u.do(`POST routes/import?name=r.geojson {"type":"FeatureCollection","features":[`+good+`,{"type":"Feature","id":"bad","geometry":`+line(95)+`}]}`, 400, "r.geojson")
	u.do(`POST routes/import?corridor_m=0 `+good, 400, "corridor")
	u.do(`POST routes/import?corridor=5 `+good, 400, "corridor_m")
	u.do(`POST zones/import?name=z.kml`, 400, "z.kml")
	u.do(`POST zones/import `+circles(1), 400, "radius")
	u.do("POST vehicles/import?name=v.csv id,route\nnew,north\nnewer,nowhere", 422, "v.csv:3: there is no route")
	u.do("POST vehicles/import?name=v.csv id,speed limit\nnew,50\nnewer,fast", 400, "v.csv:3: ", "speed_limit")
	u.do("POST vehicles/import?name=v.csv id,route\nnew,north\nnew,fork", 400, "v.csv:3", "earlier")
	u.do("POST vehicles/import?name=v.csv Our vans\nRegistration,Route\nnew,nowhere", 422, "v.csv:3: there is no route")
	u.do("POST vehicles/import?name=v.xlsx PK\x03\x04", 400, "v.xlsx is a damaged zip")
	u.do("POST vehicles/import colour\nred", 400, "--column vehicle=NAME")
	u.do("POST vehicles/import bus-7\nbus-8", 400, "--column vehicle=NAME")
	u.do("POST vehicles/import IMEI\n3.50001E+14", 400, "rounded by a spreadsheet")
	u.do("POST vehicles/import?preview=true&column=vehicle=1 bus-7\nbus-8", 200, `"imported":["bus-7","bus-8"]`)
	u.do("POST vehicles/import?preview=true Vehicles\nid,name,uniqueId\n1,Blue Van,35\nTotal,1,", 200, `"imported":["35"]`, "row of totals")
	u.do("POST vehicles/import?preview=true&column=vehicle=Tag&column=speed_limit=Cap:mph Tag,Cap,Colour\nx,50,red", 200,
		`"understood":{"columns":[{"part":"vehicle","name":"Tag"},{"part":"speed_limit","name":"Cap","unit":"mph"}],"unused":["Colour"]}`)
	u.do(`GET status`, 200, before)
}

func testSpreadsheets(u user) {
	u.do("POST vehicles/import \ufeffOur fleet;;;\r\n\r\nDevice ID;Route;Speed limit (km/h);Silence\r\n101.0;north;62,5;0:05:00\r\n102;;;\r\n102;;;\r\n", 200, `"imported":["101","102"]`)
	u.do("GET vehicles/101", 200, `"route":"north","speed_limit_kmh":62.5,"silence":"5m"`)
	u.do("POST vehicles/import Vehicle,Speed limit (mph),Silence (minutes)\n101,50,20\n102,40 km/h,1h", 200, "2 had been defined")
	u.do("GET vehicles/101", 200, `"route":"north","speed_limit_kmh":80.4672,"silence":"20m"`)
	u.do("GET vehicles/102", 200, `"speed_limit_kmh":40,"silence":"1h"`)
}

func testPaging(u user) {
	const count = 2500
	before := must(u.client.Status(u.Context()))
	roster := []string{"id,route"}
	for i := range count {
		roster = append(roster, fmt.Sprintf("v%d,%s", i, []string{"north", ""}[i%2]))
	}
	u.do("POST vehicles/import "+strings.Join(roster, "\n"), 200)
	u.do("POST zones/import?radius_m=30 "+circles(count), 200)
	for plural, want := range map[string]int{
		"vehicles": int(before.Vehicles) + count, "zones": int(before.Zones) + count, "routes": int(before.Routes), "assignments": count/2 + 1,
	} {
		for _, limit := range []int{max(1, want/70), 512, 5000} {
			if seen := u.pageThrough(plural, limit); len(seen) != want || len(slices.Compact(seen)) != want {
				u.Errorf("%s by %d: got %d, want %d, each once", plural, limit, len(seen), want)
			}
		}
	}
	var exported struct {
		Features []struct{ Properties api.Zone }
	}
	if err := json.Unmarshal([]byte(u.do("GET zones.geojson", 200)), &exported); err != nil || len(exported.Features) != int(before.Zones)+count {
		u.Errorf("%d zones were exported; error %v", len(exported.Features), err)
	}
}

func (u user) pageThrough(plural string, limit int) (ids []string) {
	for cursor, more := "", true; more; more = cursor != "" {
		var page map[string]json.RawMessage
		var things []struct{ ID, Vehicle string }
		body := u.do(fmt.Sprintf("GET %s?limit=%d&cursor=%s", plural, limit, cursor), 200)
		if err := cmp.Or(json.Unmarshal([]byte(body), &page), json.Unmarshal(page[plural], &things)); err != nil || len(things) > limit {
			u.Fatalf("got %d with a limit of %d; error %v", len(things), limit, err)
		}
		for _, thing := range things {
			ids = append(ids, thing.ID+thing.Vehicle)
		}
		cursor = strings.Trim(string(page["next"]), `"`)
	}
	slices.Sort(ids)
	return ids
}
