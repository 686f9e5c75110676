package files_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

func choose(choices ...string) (c parts.Choices) {
	for _, choice := range choices {
		_ = c.Set(choice) // each has its equals sign
	}
	return c
}

// The rows are made up. Each has the vehicle a at (1, 2) at 08:05 UTC, among columns that must not be taken for those.
func TestHeadingsAreUnderstoodByTheirWords(t *testing.T) {
	const at, fix = "2024-03-14T08:05:00Z", "a 2024-03-14T08:05:00 1 2"
	cases{
		"id,deviceId,serverTime,deviceTime,fixTime,valid,latitude,longitude,accuracy\n9,a,2025-01-01T00:00:00Z,2025-01-01T00:00:00Z," + at + ",true,1,2,5": fix + " ±5",
		"Trip ID,Vehicle Type,Vehicle Name,Device ID,Time Received,Tracker Time,Lat,Long\n9,van,b,a,2025-01-01T00:00:00Z," + at + ",1,2":                   fix,
		"VEHICLEID,GPSDATETIME,GPSLATITUDE,GPSLONGITUDE,SPEEDKMH\na," + at + ",1,2,36":                                                                     fix + " 36 km/h",
		"Asset,Event Time,Destination Latitude,Latitude,Longitude,Posted Speed (mph),Speed Limit (mph),GPS Speed [m/s]\na," + at + ",9,1,2,9,9,10":         fix + " 36 km/h",
		"Unit,Timestamp,Y,X,Engine Speed (rpm),Speed,Speed Unit,Vertical Accuracy\na," + at + ",1,2,900,10,knots,9":                                        fix + " 18.52 km/h",
		"MMSI,BaseDateTime,LAT,LON,SOG,VesselName\na,2024-03-14T08:05:00,1,2,10,b":                                                                         fix + " 18.52 km/h",
		"Fahrzeug;Datum;Uhrzeit;Breitengrad;Längengrad;Geschwindigkeit (km/h)\na;14.03.2024;08:05;1;2;36":                                                  fix + " 36 km/h",
		"Vehicle No.,LOCAL DATE,LOCAL TIME,UTC DATE,UTC TIME,LATITUDE,N/S,LONGITUDE,E/W\na,2024/03/15,01:05:00,2024/03/14,08:05:00,1,N,2,E":                fix,
		"vehicle.vehicle.id,vehicle.trip.route_id,vehicle.timestamp,vehicle.position.latitude,vehicle.position.longitude\na,7,1710403500,1,2":              fix + " on 7",
		"device,timestamp_ms,latitudeE7,longitudeE7,Speed (miles per hour)\na,1710403500000,10000000,20000000,10":                                          fix + " 16.09 km/h",
		"Bus,GPS Date,Received Time,Coordinates,Route Colour\na," + at + ",2025-01-01T00:00:00Z,\"1, 2\",red":                                              fix,
		"vehicle,date,time,geom\na,20240314,080500,POINT(2 1)":                                                                                             fix,
		"vehicle,time,lat,lon,lat\na," + at + ",1,2,1":                                                                                                     fix,
		"vehicle,timestamp,deviceTimestamp,lat,lon\na," + at + ",2025-01-01T00:00:00Z,1,2":                                                                 fix,
		"vehicle,Date,Stop Time,\"Coordinates (lon, lat)\"\na," + at + ",00:05:00,\"2, 1\"":                                                                fix,
		"vehicle,Date,Time,AM/PM,Latitude,Lat Dir,Longitude (W),SOG\na,2024-03-14,8:05,PM,1,South,2,102.3":                                                 "a 2024-03-14T20:05:00 -1 -2",
		"time,Latitude N/S,Longitude E/W,Speed,Unit\n" + at + ",1,2,9,mph":                                                                                 `f:2: "mph" is a unit, and no vehicle; give --column speed_unit=Unit`,
		"vehicle,time,Latitude N/S,Longitude E/W\na," + at + ",1,2":                                                                                        fix,

		`[{"deviceId": "a", "time": "` + at + `", "position": {"lat": 1, "lng": 2}, "speedMph": 10, "accuracy": NaN}]`: fix + " 16.09 km/h",
		`{"count": 1, "data": [{"vehicle": "a", "ts": 1710403500, "lat": 1, "lon": 2}]}`:                               fix,

		"vehicle,Date,UTC Time,lat,lon\na,2024-03-14,08:05,1,2":                 fix,
		"vehicle,Date,Time,UTC Time,lat,lon\na,2024-03-13,22:05," + at + ",1,2": fix,

		`{"time": 5, "reply": {"data": {"fixes": [{"vehicle": "a", "ts": 1710403500, "lat": 1, "lon": 2}], "links": [{"rel": "next"}]}}}`:                    fix,
		`{"data": [{"name": "a", "gps": [{"time": "` + at + `", "lat": 1, "lon": 2}]}, {"name": "b", "gps": [{"time": "` + at + `", "lat": 1, "lon": 2}]}]}`: fix + "|b" + fix[1:],
		`{"a": [{"ts": 1710403500, "lat": 1, "lon": 2}], "b": [{"ts": 1710403500, "lat": 1, "lon": 2}]}`:                                                     fix + "|b" + fix[1:],
		`{"units": [{"tag": "a", "log": [{"ts": 1710403500, "lat": 1, "lon": 2}]}]}`:                                                                         "f" + fix[1:] + "|no column is understood as the vehicle...",
		`{"imei": "a", "fixes": [{"ts": 1710403500, "lat": 1, "lon": 2}]}`:                                                                                   fix,
		`{"imei": "a", "ts": 1710403500, "lat": 1, "lon": 2, "events": [{"kind": "start"}]}`:                                                                 fix,

		with(`"name":"a","time":"2020-01-01T00:00:00Z","coordinateProperties":{"times":["`+at+`",null],"speeds_mps":[10,1]}`, line): "a 2024-03-14T08:05:00 2 1 36 km/h|no time",
		placemark(`<name>a</name><gx:Track><when>` + at + `</when><gx:coord>2 1 0</gx:coord><ExtendedData><gx:SimpleArrayData name="Speed (mph)">` +
			`<gx:value>10</gx:value></gx:SimpleArrayData></ExtendedData></gx:Track>`): fix + " 16.09 km/h",
		`<gpx><trk><name>a</name><trkpt lat="1" lon="2"><time>` + at + `</time><hdop>9</hdop><extensions><x:speed>9</x:speed></extensions></trkpt></trk></gpx>`: fix +
			`|the speed is not used, since "speed" has no unit that is known; give --column speed=speed:UNIT`,
	}.check(t, positions)
}

func TestARefusalShowsTheChoiceThatSettlesIt(t *testing.T) {
	const fix = "a 2024-03-14T08:05:00 1 2"
	for _, c := range []struct {
		text, shows string
		choices     parts.Choices
	}{
		{"vehicle,Start Time,Trip End Time,lat,lon\na,1710403500,1710403600,1,2", "--column 'time=Start Time' or --column 'time=Trip End Time'", choose("time=Start Time")},
		{"vehicle,time,lat,lon,lat\na,1710403500,9,2,1", "--column lat=3 or --column lat=5", choose("latitude=5")},
		{"vehicle,GPS_UTC:X,N,E\na,1710403500,1,2", "--column time=NAME --column lat=NAME --column lon=NAME", choose("time=GPS_UTC:X:s", "lat=N", "lon=e")},
		{"a,140324080500,1,2", "--column time=NAME", choose("vehicle=1", "time=2:DDMMYYHHmmss", "lat=3", "lon=4")},
		{"vehicle,time,lat,lon\na,240314080500,1,2", "would be in 1977", choose("time=time:%y%m%d%H%M%S")},
		{"vehicle,time,lat,lon\na,2403140805,1,2", "--column 'time=NAME:DD/MM/YY HH:mm:ss'", choose("time=2:YYMMDDHHmm")},
		{"vehicle,time,lat,lon\na,1710403500,10000000,20000000", "projected, or scaled", choose("lat=lat:e7", "lon=lon:E7")},
		{`[{"vehicle": "a", "at": 1710403500, "n": 1, "e": 2}]`, "--column lat=NAME --column lon=NAME", choose("lat=n", "lon=e")},
		{"vehicle,timestamp,lat,lon\na,1079337900,1,2", "would be in 2004 as seconds since 1970, or in 2024 as Garmin FIT", choose("time=timestamp:fit")},
		{"vehicle,Local Date,UTC Time,Hour,lat,lon\na,2024-03-13,08:05,22:05,1,2", "--column time=NAME", choose("time=Hour", "date=Local Date:-10:00")},
		{"vehicle,Date (CET),Time (UTC),lat,lon\na,2024-03-14,08:05,1,2", "different time zones", choose("date=2:UTC")},
		{"vehicle,UTC Date,Local Time,lat,lon\na,2024-03-14,08:05,1,2", "different time zones", choose("date=UTC Date:UTC")},
		{
			`{"r": {"units": [{"tag": "a", "log": [{"on": {"s": 1710403500}, "p": {"xy": [2, 1]}}]}]}}`, "--column lat=NAME",
			choose("vehicle=r.units.tag", "time=r.units[].log[].on.s", "lat=p.xy.1", "lon=p.xy[0]"),
		},
		{with(`"vehicle":"a","seen":1710403500`, `{"type":"Point","coordinates":[2,1]}`), "--column time=NAME", choose("time=seen")},
	} {
		if got := positions(c.text); !strings.Contains(got, c.shows) || strings.Contains(got, fix) {
			t.Errorf("%q:\ngot  %s\nwant %s", c.text, got, c.shows)
		}
		if got := positionsWith(files.PositionOptions{Zone: time.UTC, Choices: c.choices})(c.text); got != fix {
			t.Errorf("%q with %v: got %s", c.text, c.choices, got)
		}
	}
	for choice, want := range map[string]string{
		"colour=lat":        `--column: there is no part "colour"; there are vehicle, time...`,
		"speed=Knots":       `f:2: it has no column or property for --column speed=Knots; it has "vehicle", "time", "lat", "lon"`,
		"speed=lat:furlong": `f:1: --column: "furlong" is not a unit of speed`,
		"vehicle=":          "f 2024-03-14T08:05:01 1 2|no column is understood as the vehicle...",
	} {
		cases{heading + row: want}.check(t, positionsWith(files.PositionOptions{Choices: choose(choice)}))
	}
}

func TestAStatedZoneOverrulesTheFlag(t *testing.T) {
	const fix = "a 2024-03-14T08:05:00 1 2"
	cases{
		"vehicle,Time (UTC),lat,lon\na,2024-03-14 08:05,1,2":                                         fix,
		"vehicle,time_est,lat,lon\na,2024-03-14 03:05,1,2":                                           fix,
		"vehicle,Date (GMT+05:30),Time,lat,lon\na,2024-03-14,13:35,1,2":                              fix,
		"vehicle,Time (UTC),lat,lon\na,2024-03-14 04:05 EDT,1,2":                                     fix,
		"vehicle,time,Time Zone,lat,lon\na,2024-03-14 09:05,Europe/Berlin,1,2":                       fix,
		"All times are in PDT\nvehicle,time,lat,lon\na,2024-03-14 01:05,1,2":                         fix,
		"Time zone: (UTC-06:00) Central Time (US & Canada)\n" + heading + "\na,2024-03-14 03:05,1,2": fix,
		"Time zone: (UTC+08:00) Somewhere\n" + heading + "\na,2024-03-14 17:05,1,2":                  fix,
		"vehicle,Time (Pacific),lat,lon\na,2024-03-14 01:05,1,2":                                     fix,
		heading + ",tz\na,2024-03-14 09:05,1,2,W. Europe Standard Time":                              fix,
		heading + ",utc_offset_minutes\na,2024-03-14 03:05,1,2,-300":                                 fix,
		heading + ",utc_offset\na,2024-03-14 03:05,1,2,-300":                                         `f:2: "2024-03-14 03:05" is in the zone "-300", which is unknown...`,
		heading + ",local_time,timezone\na,2024-03-14 17:05,1,2,2024-03-14 03:05,America/Chicago":    fix,
		"vehicle,Date,Time,UTC Time,lat,lon\na,2024-03-14,17:05,00:00,1,2":                           fix, // the date goes with the local time
		"Printed 09:00 PDT\nvehicle,time,lat,lon\na,2024-03-14 17:05,1,2":                            fix,
		heading + "\na,Thu Mar 14 2024 09:05:00 GMT+0100 (Central European Time),1,2":                fix,
	}.check(t, positionsWith(files.PositionOptions{Zone: time.FixedZone("", 9*3600)}))
}

func TestADateBesideTwoClocksIsRefused(t *testing.T) {
	const text = "vehicle,Date,Local Time,UTC Time,lat,lon\na,2024-03-14,09:05,08:05,1,2"
	cases{text: `f:2: "Date" and "UTC Time" may be in different time zones...`}.check(t, positionsWith(files.PositionOptions{}))
	cases{text: "a 2024-03-14T08:05:00 1 2"}.check(t, positionsWith(files.PositionOptions{Choices: choose("date=Date:UTC")}))
}

func TestASpreadsheetsDamageIsNamed(t *testing.T) {
	const fix = "a 2024-03-14T08:05:00 1 "
	cases{
		heading + "\n3.50001E+14,1710403500,1,2":                         `f:2: the id "3.50001E+14" was rounded by a spreadsheet...`,
		heading + "\n350001000000000,1710403500,1,2":                     "350001000000000 2024-03-14T08:05:00 1 2|an id ends in zeros...",
		heading + "\na,2024-12-03 08:05:01,1,2\na,14/03/2024 08:05,1,2":  "a 2024-12-03T08:05:01 1 2|" + fix + "2|some dates are written with the year first and some not...",
		heading + "\na,1.7104E+12,1,2":                                   `f:2: "1.7104E+12" is a time that a spreadsheet has cut short...`,
		heading + "\na,1710403500,1,2\na,1710403500,1,3":                 fix + "2|" + fix + "3|the times are cut to the minute...",
		heading + "\na,1710403500,1,2\nTotal,1,1,2":                      fix + "2|passed over, being a row of totals: line 3",
		heading + "\na,1710403500,1,2\nTotal: 1 rows":                    fix + "2|passed over, being a row of totals: line 3",
		heading + "\nTotal,2024-03-14T08:05:00Z,1,2\nSum,1710403500,1,2": "Total 2024-03-14T08:05:00 1 2|Sum 2024-03-14T08:05:00 1 2",
	}.check(t, positions)
}

func TestAMeasureHasItsUnitInEveryFormat(t *testing.T) {
	for name, want := range map[string]string{
		"Radius (km)": "2000 0s 0", "radius_km": "2000 0s 0", "RADIUSKM": "2000 0s 0", "GeofenceRadiusMiles": "3218.688 0s 0", "Radius in feet": "0.6096",
		"Max speed (mph)": "9 0s 3.218688", "maxspeed": "9 0s 2", "speedLimitKnots": "9 0s 3.704", "Min Dwell Time (min)": "9 2m0s 0", "marker-radius": "9 0s 0",
	} {
		texts := []string{
			"name,lat,lon," + name + "\na,2,1,2",
			with(fmt.Sprintf(`%q:2`, name), point),
			fmt.Sprintf(`[{"lat":2,"lon":1,%q:2}]`, name),
			placemark(`<ExtendedData><Data name="` + name + `"><value>2</value></Data></ExtendedData><Point><coordinates>1,2</coordinates></Point>`),
		}
		if !strings.Contains(name, " ") {
			texts = append(texts, `<gpx><wpt lat="2" lon="1"><extensions><x:`+name+`>2</x:`+name+`></extensions></wpt></gpx>`)
		}
		for _, text := range texts {
			zones, _, err := files.ReadZones(files.FromBytes("f", []byte(text)), fleet.ZoneRule{Radius: 9})
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(zones[0].Rule.Radius, zones[0].Rule.Dwell, zones[0].Rule.SpeedLimit)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestAReadSaysWhatItUnderstood(t *testing.T) {
	_, zones, zonesErr := files.ReadZones(files.FromBytes("f", []byte("id,Depot,Manager Name,lat,lon,radius,units\n7,a,b,2,1,3,km")), fleet.ZoneRule{})
	fixes, fixesErr := files.ReadPositions("f", strings.NewReader("IMEI,Time (CET),lat,lon,Fuel\na,14/03/2024 09:05,1,2,9"), files.PositionOptions{Take: func(*fleet.Fix) error { return nil }})
	if err := cmp.Or(zonesErr, fixesErr); err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		zones.Understood.String(): `name is "Depot", lat is "lat", lon is "lon", radius is "radius" (km), unit is "units"; not used: "id", "Manager Name"`,
		fixes.Understood.String(): `vehicle is "IMEI", time is "Time (CET)" (in CET, day first), lat is "lat", lon is "lon"; not used: "Fuel"`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
