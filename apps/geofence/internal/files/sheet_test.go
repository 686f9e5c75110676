package files_test

import "testing"

var zoneSheets = cases{
	"name,lat,lon,radius\na,2,1,30\nb,4,3,1 km\n":                                      "a {2 1} 30|b {4 3} 1000",
	"\ufeffOur depots\r\n\r\nDepot;Latitude;Longitude;Radius (km)\r\na;2,5;1;0,25\r\n": "a {2.5 1} 250",
	utf16("No\tCustomer\tLAT\tLng\tradius_ft\n7\ta\t2\t1\t100\n"):                      "a {2 1} 30.48",
	"id,site,lat,lon,Radius [miles]\n7,a,2°30'N,1°W,1\n":                               "a {2.5 -1} 1609.344",
	"name,lat,lon,radius\na,2.5,1,\"1,500\"\nb,2.5,1,1.500\n":                          "a {2.5 1} 1500|b {2.5 1} 1.5",
	"name;lat;lon;radius\na;2,5;1;1.500\nb;2,5;1;1,500\nc;2,5;1;1.5\n":                 "a {2.5 1} 1500|b {2.5 1} 1.5|c {2.5 1} 1.5",
	"name,lat,lon,radius\na,2,1,9\nTotal,,,9\na,4,3,9\n":                               `a {2 1} 9|a-2 {4 3} 9|passed over, having no position: line 3|numbered, since the name was taken: line 4 ("a-2")`,
	"name,lat,lon,radius (chains)\na,2,1,9\nb,2,1,9 m\n":                               `b {2 1} 9|radius not understood, so not used: line 2 ("9 chains")...`,
	"name;lat;lon;radius\na;2;1;1,500\nb;2;1;9\n":                                      `b {2 1} 9|radius not understood, so not used: line 2 ("1,500")...`,

	"name,lat,lon\na,2,1\n":                 "f has no areas, only 1 point; a zone is a polygon, a closed line, or a point with a radius",
	"name,lat,lon,radius\na,2,1,9\nb,x,1,9": "f:3: latitude...",
	"Depots\nname,address\na,1 High St\n":   "f:2: the heading row needs...",
	"\xd0\xcf\x11\xe0\xa1\xb1":              "f is a workbook or a zip file; save it as CSV",
	zipped("content.xml", "<a/>"):           "f cannot be read: it is a workbook; save it as CSV",
	"name,address\na,1 High St\n":           "f:1: the heading row needs...",
	"vehicle,Time,lat,lon\na,09:30,2,1\n":   `f has vehicles' positions, and no lines or areas; to use its points, remove the column "Time"`,
}

var routeSheets = cases{
	"name,lat,lon\nhome,2,1\nwork,4,3\n":                  "f " + aLine,
	"route,lat,lon\na,2,1\nb,2,1\na,4,3\nb,4,3\n":         "a " + aLine + "|b " + aLine,
	"route,lat,lon\na,2,1\n,4,3\nb,2,1\n,4,3\n":           "a " + aLine + "|b " + aLine,
	"route,lat,lon\na,2,1\nb,2,1\nb,4,3\na,4,3\n,6,5\n":   "a [[{2 1} {4 3} {6 5}]]|b " + aLine,
	"Route;Sequence;Lat;Long\n7.0;10;4;3\n7.0;9;2;1\n":    "7 " + aLine,
	"route,seq,lat,lon\na,1,2,1\na,last,4,3\n":            "f:3: seq: ...",
	"route,lat,lon,Corridor (km)\na,2,1,0.0001\na,4,3,\n": `f: line 2: route "a": the corridor is 0.1 m...`,
	"lat,lon\n2,1\n": "f has no lines, only 1 point...",
}

func TestZonesFromSpreadsheets(t *testing.T) { zoneSheets.check(t, zones) }

func TestRoutesFromSpreadsheets(t *testing.T) { routeSheets.check(t, routes) }
