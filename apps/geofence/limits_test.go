package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

func killPart(t *testing.T, s *servetest.Server, name string) {
	commands, _ := filepath.Glob("/proc/*/cmdline")
	for _, path := range commands {
		line, _ := os.ReadFile(path)
		if args := strings.Split(string(line), "\x00"); args[0] == s.Program && slices.Contains(args, s.Dir) && slices.Contains(args, "--part="+name) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			process, err := os.FindProcess(pid)
			testkit.Must(t, err)
			testkit.Must(t, process.Kill())
			return
		}
	}
	t.Fatalf("the %s has no process of its own", name)
}

func TestServeOutlivesHugeAndHalfSentRequestsAndItsOwnParts(t *testing.T) {
	t.Parallel()
	s := servetest.StartUnder(t, launchtest.UnderMemoryCap(t, 640), "--register")
	nodes := func() (pids []int) {
		for _, role := range []string{"master", "processor", "receiver", "recorder"} {
			pids = append(pids, slices.Sorted(maps.Keys(nodesOf(s, role)))...)
		}
		return pids
	}
	before := nodes()
	promptly := func(t *testing.T, method, url, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := fetch(ctx, http.DefaultClient, method, url, body)
		testkit.Must(t, err)
	}

	t.Run("a polygon of 100 MiB", func(t *testing.T) {
		const point = "[-97.7431,30.2672],"
		polygon := `{"type":"Polygon","coordinates":[[` + strings.Repeat(point, 100<<20/len(point)) + `[0,0]]]}`
		_, err := fetch(t.Context(), http.DefaultClient, "POST", s.Console+"/api/zones/import", polygon)
		testkit.ExpectError(t, err, "400 ")
		testkit.ExpectError(t, err, "over the limit of 150000")
	})
	t.Run("100 half-sent bodies of 15 MiB", func(t *testing.T) {
		const request = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
		console := strings.TrimPrefix(s.Console, "http://")
		launchtest.HalfSend(t, console, 100, fmt.Appendf(nil, request, "/api/zones", 15<<20), make([]byte, 15<<20-1))
		launchtest.HalfSend(t, console, 300, fmt.Appendf(nil, request, "/api/vehicles", 100))
		launchtest.HalfSend(t, strings.TrimPrefix(s.Devices, "http://"), 1100, fmt.Appendf(nil, request, "/", 100))
		promptly(t, "POST", s.Console+"/api/zones", `{"id":"depot","radius_m":100,"geometry":{"type":"Point","coordinates":[5,50]}}`)
		promptly(t, "POST", s.Console+"/api/vehicles", `{"id":"van-1"}`)
		promptly(t, "POST", s.Devices, "id=van-1&lat=50&lon=5")
	})
	if strings.Contains(s.Log(), "starts again") {
		t.Fatal("a process has died")
	}

	killPart(t, s, "console")
	promptly(t, "POST", s.Devices, "id=van-2&lat=50&lon=5")
	killPart(t, s, "gateway")
	insist(t, "POST", s.Devices, "id=van-3&lat=50&lon=5")
	insist(t, "GET", s.Console+"/api/vehicles/van-3", "")
	if after := nodes(); len(before) != 8 || !slices.Equal(after, before) {
		t.Errorf("the nodes were the processes %v, and are now %v", before, after)
	}
}
