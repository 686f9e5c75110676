package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// fetch returns the body of a successful answer.
func fetch(ctx context.Context, client *http.Client, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("%d %s", response.StatusCode, answer)
	}
	return answer, err
}

// insist repeats a request until it succeeds, as a device does.
func insist(t *testing.T, method, url, body string) []byte {
	t.Helper()
	return insistWith(t, http.DefaultClient, method, url, body)
}

func insistWith(t *testing.T, client *http.Client, method, url, body string) (answer []byte) {
	t.Helper()
	if err := launch.Await(t.Context(), url, func(ctx context.Context) (err error) {
		answer, err = fetch(ctx, client, method, url, body)
		return err
	}); err != nil {
		t.Error(err)
	}
	return answer
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	if err := launch.Until(t.Context(), what, done); err != nil {
		t.Fatal(err)
	}
}

func needProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks for processes in /proc")
	}
}

// nodesOf returns each node that a server has started for a role, by its id.
func nodesOf(s *servetest.Server, role string) map[int]launch.Node {
	nodes := map[int]launch.Node{}
	commands, _ := filepath.Glob("/proc/*/cmdline")
	for _, path := range commands {
		line, _ := os.ReadFile(path)
		if args := strings.Split(string(line), "\x00"); len(args) > 2 && args[0] == s.Program && args[1] == role {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			nodes[pid] = launch.Node{Dir: args[slices.Index(args, "--data")+1], Admin: admin.Node{Address: args[slices.Index(args, "--admin")+1]}}
		}
	}
	return nodes
}

func killPrimary(t *testing.T, s *servetest.Server, role string) {
	await(t, "a primary with a backup", func() bool {
		for pid, node := range nodesOf(s, role) {
			if status, err := node.Admin.Status(t.Context()); err == nil && status.Role == admin.Primary && status.Paired {
				process, err := os.FindProcess(pid)
				return err == nil && process.Kill() == nil
			}
		}
		return false
	})
}

// hook refuses some requests, and keeps the alerts of the rest, once for each id.
type hook struct {
	mutex    sync.Mutex
	requests int
	alerts   []report.Alert
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var alert report.Alert
	if h.requests++; h.requests%100 == 1 || json.NewDecoder(r.Body).Decode(&alert) != nil || r.Header.Get("Webhook-Id") != alert.ID {
		w.WriteHeader(http.StatusInternalServerError)
	} else if !slices.ContainsFunc(h.alerts, func(had report.Alert) bool { return reflect.DeepEqual(had, alert) }) {
		h.alerts = append(h.alerts, alert)
	}
}

func (h *hook) taken() []report.Alert {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.alerts)
}

func history(t *testing.T, s *servetest.Server) (alerts []report.Alert) {
	for line := range bytes.Lines(insist(t, "GET", s.Console+"/api/alerts.jsonl", "")) {
		var alert report.Alert
		if err := json.Unmarshal(line, &alert); err != nil {
			t.Fatal(err)
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

// Each device goes in and out of a zone, in its own protocol, and sends every fix twice.
var deviceRequests = map[string]func(second, lat int) (path, body string){
	"osmand": func(second, lat int) (string, string) {
		return fmt.Sprintf("/?id=osmand&lat=%d&lon=5&timestamp=%d", lat, second), ""
	},
	"traccar": func(second, lat int) (string, string) {
		return "/", fmt.Sprintf(`{"device_id":"traccar","location":{"timestamp":%d,"coords":{"latitude":%d,"longitude":5}}}`, second, lat)
	},
	"own/tracks": func(second, lat int) (string, string) {
		return "/pub?u=own&d=tracks", fmt.Sprintf(`{"_type":"location","lat":%d,"lon":5,"tst":%d}`, lat, second)
	},
}

func TestNoAlertIsLostOrRepeatedWhateverDies(t *testing.T) {
	needProc(t)
	const firstSecond, fixesEachRound = 1_700_000_000, 20
	s, taker := servetest.Start(t, "--register"), new(hook)
	endpoint := httptest.NewServer(taker)
	defer endpoint.Close()
	insist(t, "PUT", s.Console+"/api/zones/yard", `{"geometry":{"type":"Point","coordinates":[5,50]},"radius_m":100}`)
	insist(t, "PUT", s.Console+"/api/webhooks/hook", fmt.Sprintf(`{"url":%q}`, endpoint.URL))

	roles := []string{"processor", "receiver", "master", "processor", "all", "receiver"}
	for round, role := range roles {
		var driving sync.WaitGroup
		for _, request := range deviceRequests {
			driving.Go(func() {
				for i := round * fixesEachRound; i < (round+1)*fixesEachRound; i++ {
					path, body := request(firstSecond+i, 50+i%2)
					insist(t, "POST", s.Devices+path, body)
					insist(t, "POST", s.Devices+path, body)
				}
			})
		}
		if role != "all" {
			killPrimary(t, s, role)
		}
		if driving.Wait(); role == "all" {
			s.Kill()
			for _, role := range []string{"master", "processor", "receiver", "recorder"} {
				await(t, "the nodes' end", func() bool { return len(nodesOf(s, role)) == 0 })
			}
			s.Restart()
		}
	}

	want := len(roles) * fixesEachRound * len(deviceRequests)
	await(t, "the webhook", func() bool { return len(taker.taken()) >= want })
	s.Stop()
	s.Restart()
	alerts, seen := history(t, s), map[string]int{}
	for _, alert := range alerts {
		i := seen[alert.Vehicle]
		if seen[alert.Vehicle]++; alert.Time.Unix() != int64(firstSecond+i) || alert.Event != []string{"entered", "exited"}[i%2] {
			t.Fatalf("a vehicle's alert %d is %+v", i+1, alert)
		}
	}
	if len(alerts) != want || !reflect.DeepEqual(alerts, taker.taken()) {
		t.Errorf("want %d alerts; the history has %d, and the webhook has %d or another order", want, len(alerts), len(taker.taken()))
	}
}

func TestASilenceIsNoticedAcrossARestart(t *testing.T) {
	s := servetest.Start(t)
	if _, err := fetch(t.Context(), http.DefaultClient, "GET", s.Devices+"/?id=van&lat=1&lon=2", ""); err == nil || !strings.HasPrefix(err.Error(), "404") {
		t.Errorf("a stranger got error %v", err)
	}
	insist(t, "PUT", s.Console+"/api/vehicles/van", `{"silence":"2s"}`)
	insist(t, "GET", s.Devices+"/?id=van&lat=1&lon=2", "")
	s.Stop()
	s.Restart()
	await(t, "the alert", func() bool { return len(history(t, s)) > 0 })
	if alerts := history(t, s); len(alerts) != 1 || alerts[0].Event != "silent" || alerts[0].Vehicle != "van" {
		t.Errorf("got %+v", alerts)
	}
}

func TestAPlannedStopRepeatsNoWebhookAndALostFolderIsRefilled(t *testing.T) {
	needProc(t)
	s, calls, stopping := servetest.Start(t, "--register"), make(chan string, 10), make(chan struct{})
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls <- r.Header.Get("Webhook-Id")
		<-stopping
	}))
	defer endpoint.Close()
	insist(t, "PUT", s.Console+"/api/zones/yard", `{"geometry":{"type":"Point","coordinates":[5,50]},"radius_m":100}`)
	insist(t, "PUT", s.Console+"/api/webhooks/hook", fmt.Sprintf(`{"url":%q}`, endpoint.URL))
	insist(t, "GET", s.Devices+"/?id=van&lat=50&lon=5", "")
	first, backup := <-calls, ""
	for _, node := range nodesOf(s, "processor") {
		if status, err := node.Admin.Status(t.Context()); err == nil && status.Role == admin.Backup {
			backup = node.Dir
		}
	}
	go func() {
		for len(nodesOf(s, "processor")) > 0 || len(nodesOf(s, "receiver")) > 1 {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(100 * time.Millisecond) // so that the primary has most likely begun to stop
		close(stopping)
	}()
	s.Stop()
	if err := os.RemoveAll(backup); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	insist(t, "GET", s.Devices+"/?id=van&lat=51&lon=5", "")
	if second := <-calls; second == first {
		t.Errorf("%s came twice", first)
	}
}

func TestServeStopsQuietlyWhileItsPartsAreStarting(t *testing.T) {
	program := launchtest.Build(t, "github.com/tandem-platform/tandem/apps/geofence")
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(2)
	testkit.Must(t, err)
	process, err := group.Start("serve", nil, program, "serve", "--data", t.TempDir(), "--http", addresses[0], "--devices", addresses[1])
	testkit.Must(t, err)
	// The gateway is started as soon as the console answers.
	testkit.Must(t, launch.Await(ctx, "the console", func(ctx context.Context) error {
		_, err := fetch(ctx, http.DefaultClient, "GET", "http://"+addresses[0], "")
		return err
	}))
	testkit.Must(t, process.Stop())
}
