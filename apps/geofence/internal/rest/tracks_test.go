package rest_test

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func testTracks(u user) {
	u.do(`PUT zones/quay {"radius_m":100,"geometry":`+spot(41, 41)+`}`, 201)
	u.do(`PUT vehicles/=a&b {}`, 201)
	u.do(`GET vehicles/=a&b/track`, 200, "{\"fixes\":[\n]}")
	boat := u.drive("=a&b")
	boat.report(40.99, 41, 200)
	for range 30 {
		boat.report(41, 41, 200)
	}
	boat.report(41.01, 41, 200)

	const period = "?since=2023-11-14T22:14:20Z&until=2023-11-14T22:15:20Z"
	for suffix, want := range map[string]string{
		"":         `{"fixes":[` + "\n" + `{"time":"2023-11-14T22:14:20Z","lat":40.99,"lon":41}` + "\n]}",
		".csv":     "vehicle,time,lat,lon,speed_kmh,accuracy_m,late\n'=a&b,2023-11-14T22:14:20Z,40.99,41,,,false\n",
		".gpx":     "<name>=a&amp;b</name><trkseg>\n" + `<trkpt lat="40.99" lon="41"><time>2023-11-14T22:14:20Z</time></trkpt>` + "\n</trkseg>",
		".geojson": `"coordinates":[41,40.99]},"properties":{"vehicle":"=a\u0026b","time":"2023-11-14T22:14:20Z","lat":40.99,"lon":41}}` + "\n]}",
	} {
		u.do(`GET vehicles/=a&b/track`+suffix+period, 200, want)
	}
	if file := u.do(`GET vehicles/=a&b/track.csv?bom=true`, 200); !strings.HasPrefix(file, api.ByteOrderMark+"vehicle") || strings.Count(file, "\n") != 33 {
		u.Errorf("the whole track is %s", file)
	}

	report := must(u.client.Report(u.Context(), "=a&b", url.Values{}))
	const stop = 29 * time.Minute
	if len(report.Stops) != 1 || report.Stopped != api.Duration(stop) || report.Fixes != 32 || report.Distance != 2224 ||
		fmt.Sprint(report.Stops[0].Zones, report.Zones) != fmt.Sprint([]string{"quay"}, []api.ZoneTime{{Zone: "quay", Time: api.Duration(stop + time.Minute), Visits: 1}}) {
		u.Errorf("the report is %+v", report)
	}

	u.do(`GET vehicles/=a&b/track?since=2024-01-02&until=2024-01-01`, 400, "before since")
	u.do(`GET vehicles/=a&b/report?stop=1s`, 400, "stop")
	u.do(`GET vehicles/nobody/track.gpx`, 404, "nobody")
	u.do(`DELETE vehicles/=a&b`, 204)
	u.do(`PUT vehicles/=a&b {}`, 201)
	u.do(`GET vehicles/=a&b/track`, 200, "{\"fixes\":[\n]}")
	u.do(`DELETE vehicles/=a&b`, 204)
	u.do(`DELETE zones/quay`, 204)
}

func testGroups(u user) {
	u.do(`PUT groups/trucks {"speed_limit_kmh":80}`, 201)
	u.do(`GET groups`, 200, `"id":"trucks","speed_limit_kmh":80`)
	u.do(`PUT zones/bridge {"radius_m":100,"groups":["trucks"],"geometry":`+spot(42, 42)+`}`, 201, `"groups":["trucks"]`)
	u.do(`PATCH zones/bridge {"hours":"sometimes","time_zone":"UTC"}`, 400, "hours")
	u.do(`PUT vehicles/lorry {"groups":["trucks"],"time_zone":"Mars/Olympus"}`, 400, "Mars/Olympus")
	u.do(`PUT vehicles/lorry {"groups":["trucks"]}`, 201, `"groups":["trucks"]`)
	u.do(`PUT vehicles/moped {}`, 201)
	u.drive("lorry").to(42, 42, `"zones":["bridge"]`)
	u.drive("moped").to(42, 42, `"zones":[]`)
	if got := fmt.Sprint(u.history("group=trucks"), u.history("group=vans"), u.history("vehicle=moped")); got != "[entered bridge] [] []" {
		u.Errorf("got %s", got)
	}
	for _, path := range []string{"zones/bridge", "vehicles/lorry", "vehicles/moped", "groups/trucks"} {
		u.do(`DELETE `+path, 204)
	}
}
