package rest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
)

func TestAPI(t *testing.T) {
	server := servetest.Start(t)
	for _, test := range []struct {
		name string
		run  func(user)
	}{
		{"routes and assignments", testRoutes}, {"zones", testZones}, {"vehicles", testVehicles}, {"settings", testSettings},
		{"webhooks", testWebhooks}, {"odd ids", testOddIDs}, {"accents", testAccents}, {"races", testRaces}, {"bad input", testBadInput},
		{"alerts", testAlerts}, {"round trip", testRoundTrip}, {"bad imports", testBadImports}, {"spreadsheets", testSpreadsheets}, {"paging", testPaging},
		{"tracks", testTracks}, {"groups", testGroups}, {"straight edges", testStraightEdges}, {"great circles", testGreatCircles},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newUser(t, server.Console, server.Devices)) })
	}
	server.Stop()
	t.Run("outages", func(t *testing.T) { testOutages(t, server.Program) })
}

func testRoutes(u user) {
	u.do(`POST routes {"id":"north","geometry":`+line(10)+`}`, 201, `{"id":"north","corridor_m":100,"confirm":1,"geometry":`+line(10))
	u.do(`POST routes {"id":"north","geometry":`+line(11)+`}`, 409, "already")
	u.do(`POST routes {"type":"Feature","properties":{"name":"south","corridor_m":500,"colour":"red"},"geometry":`+line(9)+`}`, 201, `"id":"south","corridor_m":500`)
	u.do(`PUT vehicles/bus {}`, 201)
	u.do(`GET assignments/bus`, 404, "no route")
	u.do(`PUT assignments/bus {"route":"north"}`, 201, `{"vehicle":"bus","route":"north"}`)
	u.do(`GET assignments`, 200, `{"assignments":[{"vehicle":"bus","route":"north"}]}`)

	bus := u.drive("bus")
	bus.to(10.01, 0.5, `"off_route":true`)
	u.do(`PATCH routes/north {"corridor_m":2000}`, 200, line(10))
	bus.to(10.01, 0.5, `"off_route":false`)
	u.do(`PATCH routes/north {"geometry":`+line(11)+`}`, 200, `"corridor_m":2000`)
	bus.to(10.01, 0.5, `"off_route":true`)
	u.do(`PUT assignments/bus {"route":"south"}`, 200)
	bus.to(9, 0.5, `"off_route":false`)
	u.do(`DELETE assignments/bus`, 204)
	bus.to(10, 0.5, `"off_route":false`)
	u.do(`PUT assignments/bus {"route":"south"}`, 201)
	u.do(`DELETE routes/south`, 204)
	bus.to(10, 0.5, `"route":""`)
	u.do(`GET assignments`, 200, `{"assignments":[]}`)
	u.do(`DELETE routes/south`, 404)
	u.do(`PUT routes/north {"geometry":`+line(10)+`}`, 200, `"corridor_m":100`)
	u.wantHistory("vehicle=bus&order=oldest", "left_route north", "returned north", "left_route north")
}

func testZones(u user) {
	const square = `{"type":"Polygon","coordinates":[[[20,20],[21,20],[21,21],[20,21],[20,20]]]}`
	u.do(`PUT zones/yard {"radius_m":100,"dwell":90,"geometry":`+spot(20.5, 20.5)+`}`, 201, `"dwell":"1m30s"`)
	u.do(`PUT vehicles/van {}`, 201)
	van := u.drive("van")
	van.to(20.51, 20.5, `"zones":[]`)
	u.do(`PATCH zones/yard {"radius_m":2000,"dwell":null}`, 200, `"dwell":"0s"`)
	van.to(20.51, 20.5, `"zones":["yard"]`)
	u.do(`PATCH zones/yard {"geometry":`+spot(20.9, 20.5)+`}`, 200, `"radius_m":2000`)
	van.to(20.51, 20.5, `"zones":[]`)
	u.do(`PATCH zones/yard {"geometry":`+square+`}`, 200, `{"id":"yard","confirm":1`, square)
	van.to(20.51, 20.5, `"zones":["yard"]`)
	u.do(`PUT zones/yard `+u.do(`GET zones/yard`, 200), 200, square)
	u.do(`DELETE zones/yard`, 204)
	van.to(20.51, 20.5, `"zones":[]`)
	u.wantHistory("vehicle=van&order=oldest", "entered yard", "exited yard", "entered yard")
}

func testVehicles(u user) {
	taxi := u.drive("taxi")
	taxi.report(30, 30, 404)
	if body := u.do("POST vehicles \ufeff"+`{"id":"taxi","silence":"2h","speed_limit_kmh":50}`, 201); strings.Contains(body, `"lat"`) {
		u.Errorf("it has a position before its first fix: %s", body)
	}
	taxi.to(30, 30, `"fixes":1,"lat":30,"lon":30,"seen_at":"2023-11-14T22:15:20Z"`)
	taxi.to(30.1, 30, `"speeding":true`)
	u.do(`PATCH vehicles/taxi {"speed_limit_kmh":900}`, 200, `"silence":"2h"`)
	taxi.to(30.2, 30, `"speeding":false`)
	read := u.do(`GET vehicles/taxi`, 200)
	u.do(`PUT vehicles/taxi `+read, 200, read)
	u.do(`PUT vehicles/taxi {}`, 200, `"speed_limit_kmh":0,"silence":"0s"`, `"fixes":3`)
	u.do(`DELETE vehicles/taxi`, 204)
	taxi.report(30, 30, 404)
	u.do(`PATCH vehicles/taxi {}`, 404)
}

func testSettings(u user) {
	before := u.do(`GET settings`, 200)
	u.do(`PATCH settings {"speed_limit_kmh":10,"keep_for":"30d"}`, 200, `"speed_limit_kmh":10`, `"keep_for":"720h"`, `"max_accuracy_m":200`)
	u.do(`PUT vehicles/cart {}`, 201)
	cart := u.drive("cart")
	cart.to(31, 31, `"speeding":false`)
	cart.to(31.1, 31, `"speeding":true`)
	u.do(`PATCH settings `+before, 200, before)
	u.do(`PATCH settings {"keep_alerts":0,"margin_m":5}`, 422, "keep_alerts")
	u.do(`PATCH settings {"keep_alerts":5000,"margin_m":-5}`, 400, "margin")
	u.do(`GET settings`, 200, before)
	cart.clock -= 60
	cart.report(31.1, 31, 200)
	u.do(`GET status`, 200, `"vehicles":3,"routes":1,"zones":0`, `"stale":1`)
}

func testWebhooks(u user) {
	posts := make(chan string, 8)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		posts <- strings.Join([]string{password, r.URL.RawQuery, r.Header.Get("Webhook-Signature"), string(must(io.ReadAll(r.Body)))}, " ")
	}))
	defer hook.Close()
	address := strings.Replace(hook.URL, "//", "//me:hush@", 1) + "/in?key=hush"
	read := u.do(`PUT webhooks/ops {"url":"`+address+`","secret":"hush","events":["Entered"]}`, 201, `"events":["entered"],"signed":true`)
	if strings.Contains(read+u.do(`GET webhooks`, 200, `"ops"`), "hush") {
		u.Errorf("a secret is shown: %s", read)
	}
	u.do(`PUT webhooks/ops `+read, 200, read)
	u.do(`PUT webhooks/ops `+strings.Replace(read, "/in", "/out", 1), 400, "masked")
	u.do(`PUT zones/gate {"radius_m":100,"geometry":`+spot(32, 32)+`}`, 201)
	u.do(`PUT vehicles/truck {}`, 201)
	u.drive("truck").to(32, 32, "gate")
	if post := <-posts; !strings.HasPrefix(post, "hush key=hush v1,") || !strings.Contains(post, `"place":"gate"`) {
		u.Errorf("putting back what was read lost something: %s", post)
	}
	u.do(`PATCH webhooks/ops {"secret":""}`, 200, `"events":["entered"],"signed":false`)
	u.do(`DELETE webhooks/ops`, 204)
	u.do(`GET webhooks`, 200, `{"webhooks":[]}`)
}

func testOddIDs(u user) {
	for _, id := range []string{"import", "ann/phone", "/", "a//b/", "../status", "a b+c", "100%", "%2F", "?#&", `<img src="x">`, "=1+1", "Автобус 🚌"} {
		path := url.PathEscape(id)
		u.do(`PUT routes/`+path+` {"geometry":`+line(40)+`}`, 201)
		u.do(`PUT zones/`+path+` {"radius_m":5,"geometry":`+spot(41, 41)+`}`, 201)
		must(u.client.Vehicles().Add(u.Context(), &api.Vehicle{ID: id, Route: &id}))
		if got := must(u.client.Assignments().Get(u.Context(), id)); *got != (api.Assignment{Vehicle: id, Route: id}) {
			u.Errorf("%q: got %+v", id, got)
		}
		for _, kind := range []string{"vehicles/", "routes/", "zones/"} {
			u.do("DELETE "+kind+path, 204)
			u.do("GET "+kind+path, 404)
		}
	}
}

func testAccents(u user) {
	const composed, decomposed = "Jos\u00e9", "Jose\u0301"
	path := url.PathEscape(decomposed)
	u.do(`PUT routes/`+path+` {"geometry":`+line(42)+`}`, 201, composed)
	u.do("POST vehicles/import?name=f.csv vehicle\n"+decomposed, 200, composed)
	u.do(`POST vehicles {"id":"`+decomposed+`"}`, 409)
	u.do(`PATCH vehicles/`+path+` {"id":"`+decomposed+`","route":"`+decomposed+`"}`, 200, `"route":"`+composed+`"`)
	u.drive(decomposed).report(43, 1, 200)
	u.do("GET vehicles/"+path, 200, `"id":"`+composed+`"`, `"fixes":1`)
	u.do("GET vehicles/"+path+"/report", 200)
	u.wantHistory("vehicle="+path+"&place="+path, "left_route "+composed)
	u.do("DELETE vehicles/"+path, 204)
	u.do("DELETE routes/"+path, 204)
}

func testRaces(u user) {
	var added atomic.Int32
	var racers sync.WaitGroup
	u.do(`PUT zones/shared {"radius_m":5,"geometry":`+spot(42, 42)+`}`, 201)
	for _, field := range []string{`"radius_m":7`, `"confirm":3`, `"dwell":"1h"`, `"speed_limit_kmh":9`} {
		racers.Go(func() {
			if _, err := u.client.Vehicles().Add(u.Context(), &api.Vehicle{ID: "first"}); err == nil {
				added.Add(1)
			}
			u.do(`PATCH zones/shared {`+field+`}`, 200)
		})
	}
	racers.Wait()
	u.do(`GET zones/shared`, 200, `"radius_m":7,"confirm":3,"dwell":"1h","speed_limit_kmh":9`)
	if added.Load() != 1 {
		u.Errorf("%d added the same vehicle", added.Load())
	}
}

func testBadInput(u user) {
	before := u.do(`GET status`, 200)
	u.do(`GET vehicle`, 404, "vehicles")
	u.do(`DELETE vehicles`, 405, "GET, HEAD, POST")
	u.do(`POST vehicles`, 400, "JSON object")
	u.do(`POST vehicles []`, 400, "JSON object")
	u.do("POST vehicles {\n\"id\":\"a\",\n}", 400, "line 3")
	u.do(`POST vehicles {"id":"a"} {}`, 400, "not JSON")
	u.do("POST vehicles {\"id\":\"caf\xe9\"}", 400, "UTF-8")
	u.do(`POST vehicles {}`, 400, "id:")
	u.do(`POST vehicles {"id":7}`, 400, "id: it must be a string")
	u.do(`POST vehicles {"id":"a\u001b"}`, 400, "control")
	u.do(`POST vehicles {"id":"`+strings.Repeat("a", 48)+`"}`, 400, "47")
	u.do(`POST vehicles {"id":"a","speed_limit":5}`, 400, "speed_limit_kmh")
	u.do(`POST vehicles {"id":"a","rout":"north"}`, 400, `did you mean \"route\"`)
	u.do(`POST vehicles {"id":"a","silence":"soon"}`, 400, "silence: ")
	u.do(`POST vehicles {"id":"a","speed_limit_kmh":-1}`, 400, "speed_limit")
	u.do(`POST vehicles {"id":"a","route":"nowhere"}`, 422, "no route")
	u.do(`POST vehicles {"id":"a"`+strings.Repeat(" ", 70_000)+`}`, 413, "64 KiB")
	u.do(`PATCH vehicles/bus {"id":"coach"}`, 400, "renamed")
	u.do(`PUT assignments/nobody {"route":"north"}`, 404)
	u.do(`PUT assignments/bus {}`, 400, "route:")
	u.do(`PUT routes/a {}`, 400, "geometry:")
	u.do(`PUT routes/a {"geometry":null}`, 400, "geometry:")
	u.do(`PUT routes/a {"geometry":`+spot(1, 1)+`}`, 400, "geometry:")
	u.do(`PUT routes/a {"geometry":`+line(120)+`}`, 400, "swapped")
	u.do(`PUT routes/a {"corridor_m":0,"geometry":`+line(1)+`}`, 400, "corridor_m")
	u.do(`PUT routes/a {"confirm":70000,"geometry":`+line(1)+`}`, 400, "confirm: ")
	u.do(`PUT zones/a {"geometry":`+spot(1, 1)+`}`, 400, "radius_m")
	u.do(`PUT webhooks/a {"url":"ftp://localhost"}`, 422, "http://")
	u.do(`PUT webhooks/a {"url":"http://localhost","events":["left"]}`, 400, "left_route")
	u.do(`GET vehicles?limit=0`, 400, "limit: ")
	u.do(`GET vehicles?cursor=x`, 400, "cursor: ")
	u.do(`GET zones?cursor=!`, 400, "cursor: ")
	u.do(`GET alerts?vehicel=bus`, 400, `did you mean \"vehicle\"`)
	u.do(`GET alerts?after=1&order=newest`, 400, "order: ")
	u.do(`GET alerts.csv?since=01/02/2024`, 400, "month first")
	u.do(`GET status`, 200, before)
}
