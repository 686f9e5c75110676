package files_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/testkit"
)

func describe(fix *fleet.Fix) string {
	text := fmt.Sprintf("%s %s %.6g %.6g", fix.Vehicle, fix.At.UTC().Format("2006-01-02T15:04:05.999"), fix.Position.Lat, fix.Position.Lon)
	if !fix.Route.IsZero() {
		text += " on " + fix.Route.String()
	}
	if fix.Accuracy != 0 {
		text += fmt.Sprintf(" ±%v", fix.Accuracy)
	}
	if speed, known := fix.Speed.Get(); known {
		text += fmt.Sprintf(" %.4g km/h", speed)
	}
	return text
}

func positionsWith(options files.PositionOptions) func(string) string {
	return func(text string) string {
		var got []string
		options.Take = func(fix *fleet.Fix) error {
			got = append(got, describe(fix))
			return nil
		}
		options.Skip = func(reason files.Reason, cause error) {
			if got = append(got, string(reason)); cause != nil {
				got[len(got)-1] = cause.Error()
			}
		}
		report, err := files.ReadPositions("f", strings.NewReader(text), options)
		return outcome(got, report, err)
	}
}

var positions = positionsWith(files.PositionOptions{Zone: time.UTC})

const (
	heading = "vehicle,time,lat,lon"
	row     = "\na,1710403501,1,2"
	aFix    = "a 2024-03-14T08:05:01 1 2"
)

var csvPositions = cases{
	gzipped(heading + row): aFix,
	heading + "\na,60,1,2": "a 1970-01-01T00:01:00 1 2|the times are small numbers...",
	"Route;Bus;Date;Time;Latitude;Lng\n7;\xe9;01.02.2024;10:00;1,5;-2,5": "é 2024-02-01T10:00:00 1.5 -2.5 on 7",
	heading + ",route\n5.0,1710403501,(1.5),2.5-,801.0":                  "5 2024-03-14T08:05:01 -1.5 -2.5 on 801",
	heading + "\na,1710403501,1°30'S,W 2.5":                              "a 2024-03-14T08:05:01 -1.5 -2.5",
	heading + ",N/S,E/W" + row + ",S,W\na,1710403501,-1,2,S,E":           "a 2024-03-14T08:05:01 -1 -2|a 2024-03-14T08:05:01 -1 2",
	heading + "\na,45000.25,1,2\na,45001,1,2":                            "a 2023-03-15T06:00:00 1 2|a 2023-03-16T00:00:00 1 2|times such as 45000.25...",
	heading + "\na,01/02/2024 10:00,1,2\na,01/13/2024 10:00,1,2":         "a 2024-01-02T10:00:00 1 2|a 2024-01-13T10:00:00 1 2",
	heading + "\na,01/02/2024 10:00,1,2":                                 `f:2: "01/02/2024 10:00" could have the day or the month first; give --date-order dmy, mdy or ymd`,
	"vehicle,date,time,lat,lon\na,45365,08:05:01,1,2":                    aFix + "|times such as 45000.25...",
	"// a comment\n[\n{\n":                                               "f:1: this looks like JSON...",
	"time,lat,lon\n1710403501,1,2":                                       "f 2024-03-14T08:05:01 1 2|no column is understood as the vehicle...",

	heading + "\na,1710403501,north,2\n,1710403501,1,2\na,1710403501,1E,2\na,1710403501" + row: `f:2: latitude "north" is not a number|f:3: the vehicle is missing|f:4: latitude "1E" is not a number|f:5: the row has 2 cells, and the heading 4|` + aFix,
	heading + "\na,,1,2\na,0,1,2\na,0001-01-01T00:00:00Z,1,2\na,1710403501,,":                  "no time|no time|no time|no fix|f has no times, only 3 points...",

	heading + ",Speed (m/s),accuracy" + row + ",10,5" + row + ",-1,-1": aFix + " ±5 36 km/h|" + aFix,
	heading + ",speed_mph,Accuracy [ft]" + row + `,10,"1,000.0"`:       aFix + " ±304.8 16.09 km/h",
	heading + ",SOG" + row + ",10":                                     aFix + " 18.52 km/h",
	heading + ",speed" + row + ",10 km/h":                              aFix + " 10 km/h",
	heading + ",speed" + row + ",10":                                   aFix + "|the speed is not used, since...",
	heading + ",speed_kmh" + row + ",fast":                             aFix + "|a speed or an accuracy is not a number...",
	heading + ",Valid" + row + ",FALSE" + row + ",NO FIX" + row + ",1": "no fix|no fix|" + aFix,
}

func TestPositionsFromCSV(t *testing.T) {
	csvPositions.check(t, positions)
	cases{
		heading + "\nb,1710403501,1,2" + row:                         "another vehicle than --vehicle|" + aFix,
		heading + "\nb,1710403501,1,2":                               `another vehicle than --vehicle|f has no usable positions of vehicle "a"`,
		"time,lat,lon\n1710403501,1,2":                               aFix,
		"<gpx><trk><name>t</name>" + trackPoint("") + "</trk></gpx>": aFix,
		heading + "\na,2024-03-14 08:05:01,1,2":                      aFix + "|times without a zone are taken as UTC...",
	}.check(t, positionsWith(files.PositionOptions{Vehicle: "a"}))
}

const when = "2024-03-14T08:05:01Z"

func trackPoint(more string) string {
	return `<trkpt lat="1" lon="2"><time>` + when + `</time>` + more + `</trkpt>`
}

const waypoint = `<wpt lat="3" lon="4"><time>` + when + `</time></wpt>`

var trackPositions = cases{
	"<gpx><trk><name>a</name>" + trackPoint("<name>p</name><speed>10</speed>") + "</trk><trk>" + trackPoint("") + "</trk></gpx>": aFix + " 36 km/h|f 2024-03-14T08:05:01 1 2",
	"<gpx>" + waypoint + "<trk><name>a</name>" + trackPoint("<fix>none</fix>") + trackPoint("") + "</trk></gpx>":                 "no fix|" + aFix + "|a point beside the tracks",

	`<gpx xmlns:n="http://opentracksapp.com/xmlschemas/v1"><trk><name>a</name>` + trackPoint("<extensions><n:speed>10</n:speed></extensions>") + "</trk></gpx>": aFix + " 36 km/h",
	"<gpx><trk><name>a</name>" + trackPoint("<desc>two<br>lines</desc>") + trackPoint("") + "</trk></gpx>":                                                      aFix + "|" + aFix,

	"<gpx><trk><name>3.50001E+14</name>" + trackPoint(""):  `f:1: the id "3.50001E+14" was rounded...`,
	"<gpx>" + waypoint + "</gpx>":                          "f 2024-03-14T08:05:01 3 4",
	"<gpx><trk><name>a</name>" + trackPoint("") + "<trkpt": aFix + "|the file is cut short, and is read as far as it goes: line 1",
	`<gpx><trk><trkpt lat="1" lon="2"/></trk></gpx>`:       "no time|f has no times, only 1 point...",

	placemark("<name>a</name><gx:Track><when>1</when><when>" + when + "</when><gx:coord/><gx:coord>2 1 0</gx:coord></gx:Track>"): aFix,
	placemark("<TimeStamp><when>" + when + "</when></TimeStamp><Point><coordinates>2,1</coordinates></Point>"):                   "f 2024-03-14T08:05:01 1 2",

	placemark("<TimeStamp><when>" + when + "</when></TimeStamp><NetworkLink/><Point><coordinates>2,1</coordinates></Point>"): "f 2024-03-14T08:05:01 1 2|NetworkLink not followed: line 1",

	with(`"name":"a","coordTimes":[1710403501,1710403502]`, line):      "a 2024-03-14T08:05:01 2 1|a 2024-03-14T08:05:02 4 3",
	with(`"device_id":"a","timestamp":1710403501,"route_id":7`, point): "a 2024-03-14T08:05:01 2 1 on 7",
	line: "f has no times, only 1 line...",
}

const snapshot = `{"header": {"gtfs_realtime_version": "2.0", "timestamp": 1710403501}, "entity": [{"id": "a", "vehicle": {"position": {"latitude": 1, "longitude": 2}}}]}`

func TestPositionsFromGTFSRealtime(t *testing.T) {
	feed := new(gtfs.FeedMessage)
	testkit.Must(t, protojson.Unmarshal([]byte(snapshot), feed))
	encoded, err := proto.Marshal(feed)
	testkit.Must(t, err)
	cases{
		string(encoded):                                    aFix,
		gzipped(string(encoded)):                           aFix,
		string(encoded[:len(encoded)-1]):                   "f: snapshot 1: it is not GTFS-realtime...",
		strings.Replace(snapshot, `"latitude": 1,`, "", 1): `f: snapshot 1: entity "a": its position lacks...`,
		strings.Replace(snapshot, `"a"`, "\"e\u0301\"", 1): "\u00e9" + aFix[1:],
		utf16(snapshot):                                    aFix,
		snapshot + "\n" + snapshot:                         aFix + "|" + aFix,
		snapshot + "{":                                     aFix + "|f: snapshot 2: the JSON is cut short or malformed, after byte 152: unexpected EOF",
	}.check(t, positions)
}

func TestPositionsFromTracks(t *testing.T) { trackPositions.check(t, positions) }

// sentences gives each its checksum.
func sentences(bodies ...string) (log string) {
	for _, body := range bodies {
		var sum byte
		for _, b := range []byte(body) {
			sum ^= b
		}
		log += fmt.Sprintf("$%s*%02X\r\n", body, sum)
	}
	return log
}

func rmc(clock, date string) string {
	return "GNRMC," + clock + ",A,0130.00,S,00215.00,W,10,0," + date + ",,,A"
}

func gga(clock string) string { return "GPGGA," + clock + ",0130.00,S,00215.00,W,1,04,2,9,M,,M,," }

const at = " -1.5 -2.25"

var nmeaPositions = cases{
	sentences(gga("120000.5"), rmc("120000.50", "311299"), gga("120000.5")): "f 1999-12-31T12:00:00.5" + at + " 18.52 km/h",
	sentences(rmc("235959", "311224"), gga("000001")):                       "f 2024-12-31T23:59:59" + at + " 18.52 km/h|f 2025-01-01T00:00:01" + at,
	sentences(gga("235958"), gga("235959"), rmc("000000", "010125")):        "f 2024-12-31T23:59:58" + at + "|f 2024-12-31T23:59:59" + at + "|f 2025-01-01T00:00:00...",
	sentences(rmc("120000", "010125"), rmc("120000", "020125")):             "f 2025-01-01T12:00:00" + at + " 18.52 km/h|f 2025-01-02T12:00:00...",
	sentences("GPZDA,120000,02,01,2025,,", gga("120001")):                   "f 2025-01-02T12:00:01" + at,
	"12:00:01 \xb5b\x00 $PGRMC,A$" + rmc("120000", "010125"):                "f 2025-01-01T12:00:00" + at + " 18.52 km/h",

	sentences(gga("235959"), gga("000001")):                                         "f 1970-01-01T23:59:59" + at + "|f 1970-01-02T00:00:01" + at + "|there are only times of day...",
	sentences("GPRMC,,V,,,,,,,,,,N", "GPGGA,,,,,,0,,,,M,,M,,", "GPGSV,1,1,00"):      "no fix|no fix|f has no positions: the device never had a fix",
	"\r\n" + strings.Replace(sentences(rmc("120000", "010125")), "0130", "0131", 1): `f:2: the checksum is "...`,
	"$GPRMC,120000,A,0130.0\n" + sentences(rmc("250000", "010125")):                 `f:1: the RMC sentence is cut short|f:2: "250000" is not a time of day...`,
}

func TestPositionsFromNMEA(t *testing.T) { nmeaPositions.check(t, positions) }
