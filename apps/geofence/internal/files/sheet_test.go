package files_test

import "testing"

var zoneSheets = cases{
	"name,lat,lon,radius\na,2,1,30\nb,4,3,1 km\n":                                      "a {2 1} 30|b {4 3} 1000",
	"\ufeffOur depots\r\n\r\nDepot;Latitude;Longitude;Radius (km)\r\na;2,5;1;0,25\r\n": "a {2.5 1} 250",
	utf16("No\tCustomer\tLAT\tLng\tradius_ft\n7\ta\t2\t1\t100\n"):                      "a {2 1} 30.48",
	"id,site,lat,lon,Radius [miles]\n7,a,2°30'N,1°W,1\n":                               "a {2.5 -1} 1609.344",
	"name,lat,lon,radius\na,2.5,1,\"1,500\"\nb,2.5,1,1.500\n":                          "a {2.5 1} 1500|b {2.5 1} 1.5",
	"name;lat;lon;radius\na;2,5;1;1.500\nb;2,5;1;1,500\nc;2,5;1;1.5\n":                 "a {2.5 1} 1500|b {2.5 1} 1.5|c {2.5 1} 1.5",
	"name,lat,lon,radius\na,2,1,9\nTotal,,,9\na,4,3,9\n":                               `a {2 1} 9|a-2 {4 3} 9|passed over, being a row of totals: line 3|numbered, since the name was taken: line 4 ("a-2")`,
	"name,lat,lon,radius (chains)\na,2,1,9\nb,2,1,9 m\n":                               `b {2 1} 9|radius not used: line 2 ("radius (chains)" has no unit...`,
	"name;lat;lon;radius\na;2;1;1,500\nb;2;1;9\n":                                      `b {2 1} 9|radius not used: line 2 ("1,500" is not...`,

	"name,lat,lon,radius\na,2,1,9\nTotal,2,3,9\nTotal,4,4,18":                       "a {2 1} 9|Total {2 3} 9|passed over, being a row of totals: line 4",
	"GPS coordinates\nname,lat,lon,radius\na,2,1,9":                                 "a {2 1} 9",
	"WKT\n\"POLYGON ((0 0, 1 0, 1 1, 0 0))\"":                                       "f " + aSquare,
	"WKT,name\n\"POLYGON ((0 0, 1 0, 1 1, 0 0))\",a":                                "a " + aSquare,
	"name;lat;lon;the_geom\na;9;9;MultiPolygon Z (((0 0 5,1 0 5,1  1 5,0 0 5)))":    "a " + aSquare,
	"name|radius|geometry\na|9|SRID=4326;POINT(1 2)\nb|9|MULTIPOINT (3 4)":          "a {2 1} 9|b {4 3} 9",
	"name\tShape\na\tGEOMETRYCOLLECTION (POINT (1 2), POLYGON ((0 0,1 0,1 1,0 0)))": "a " + aSquare,
	"name\t.geo\na\t" + square:                                                      "a " + aSquare,
	"name|area\na|CIRCLE (2 100, 30.5)":                                             "a {2 100} 30.5",
	"name|area\nb|POLYGON ((0 100, 0 101, 1 101, 0 100))\na|CIRCLE (2 1, 9)":        "b [[[{0 100} {0 101} {1 101} {0 100}]]]|a {2 1} 9|the file has Traccar's circles...",
	`[{"id": 1, "name": "a", "area": "CIRCLE (2 1, 9)"}]`:                           "a {2 1} 9",
	"name|wkt\na|SRID=27700;POINT(1 2)":                                             `f:2: its crs is "27700"...`,
	"name|wkt\na|POLYGON ((0 0, 1 0, 1":                                             `f:2: "POLYGON ((0 0, 1 0, 1" is not whole WKT...`,

	"name,lat,lon\na,2,1\n":                 "f has no areas, only 1 point; a zone is a polygon, a closed line, or a point with a radius...",
	"name,lat,lon,radius\na,2,1,9\nb,x,1,9": "f:3: latitude...",
	"Depots\nname,address\na,1 High St\n":   `f:2: none of "name", "address" is understood as the lat or the lon; give --column lat=NAME --column lon=NAME...`,
	"\xd0\xcf\x11\xe0\xa1\xb1":              "f is an .xls workbook...",
	zipped("content.xml", "<a/>"):           "f cannot be read: it is a workbook of another kind...",
	"name,address\na,1 High St\n":           "f:1: none of...",
	"vehicle,Time,lat,lon\na,09:30,2,1\n":   `f has vehicles' positions, and no lines or areas; to use its points, remove the column "Time"`,
}

var routeSheets = cases{
	"name,lat,lon\nhome,2,1\nwork,4,3\n":                  "f " + aLine,
	"route,lat,lon\na,2,1\nb,2,1\na,4,3\nb,4,3\n":         "a " + aLine + "|b " + aLine,
	"route,lat,lon\na,2,1\n,4,3\nb,2,1\n,4,3\n":           "a " + aLine + "|b " + aLine,
	"route,lat,lon\na,2,1\nb,2,1\nb,4,3\na,4,3\n,6,5\n":   "a [[{2 1} {4 3} {6 5}]]|b " + aLine,
	"Route;Sequence;Lat;Long\n7.0;10;4;3\n7.0;9;2;1\n":    "7 " + aLine,
	"route,seq,lat,lon\na,\"1,000\",4.0,3\na,999,2.0,1":   "a " + aLine,
	"route;seq;lat;lon\na;1.000;4,0;3\na;999;2,0;1":       "a " + aLine,
	"route,lat,lon\né,2,1\ne\u0301,4,3":                   "é " + aLine,
	"route,seq,lat,lon\na,1,2,1\na,last,4,3\n":            "f:3: seq: ...",
	"route,lat,lon,Corridor (km)\na,2,1,0.0001\na,4,3,\n": `f: line 2: route "a": the corridor is 0.1 m...`,
	"route_name,wkt\na,\"LINESTRING(1 2,3 4)\"":           "a " + aLine,
	"wkt,type\n\"LINESTRING(1 2,3 4)\"":                   "f " + aLine,
	"lat,lon\n2,1\n":                                      "f has no lines, only 1 point...",
}

func TestZonesFromSpreadsheets(t *testing.T) { zoneSheets.check(t, zones) }

func TestRoutesFromSpreadsheets(t *testing.T) { routeSheets.check(t, routes) }
