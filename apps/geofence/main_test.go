package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/demo"
	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/load"
)

func run(t *testing.T, program string, args ...string) (stdout, stderr string) {
	t.Helper()
	var log strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &log)
	}
	return string(output), log.String()
}

func TestCommands(t *testing.T) {
	program := launchtest.Build(t, ".")
	for name, test := range map[string]func(*testing.T, string){
		"demo through a kill": testDemo, "Ctrl-C": testInterrupt,
		"demo alone, warmed up, with many senders": testManySenders, "demo with no gateway, by intervals": testIntervals,
		"demo with zones and TLS, scraped": testEverything,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func testDemo(t *testing.T, program string) {
	output, _ := run(t, program, "demo", "--vehicles", "1000", "--routes", "10", "--rate", "20000", "--duration", "1s", "--kill-primary", "--json")
	var result demo.Result
	if err := json.Unmarshal([]byte(output), &result); err != nil || result.Sent == 0 || result.Processed != result.Sent ||
		result.AlertsExpected == 0 || result.AlertsReceived != result.AlertsExpected || result.FailoverMillis == nil || result.EpochChanges == 0 {
		t.Errorf("got %s, error %v", output, err)
	}
}

func testEverything(t *testing.T, program string) {
	output, _ := run(t, program, "demo", "--vehicles=1000", "--routes=10", "--rate=20000", "--duration=1s", "--zones=20000", "--tls", "--scrape=10ms", "--kill-primary", "--json")
	var result demo.Result
	if err := json.Unmarshal([]byte(output), &result); err != nil || result.Processed != result.Sent || result.ZoneAlerts == 0 || result.Scrapes == 0 {
		t.Errorf("got %s, error %v", output, err)
	}
}

func testManySenders(t *testing.T, program string) {
	log := filepath.Join(t.TempDir(), "run.hlog")
	output, _ := run(t, program, "demo", "--vehicles=1000", "--routes=10", "--rate=10000", "--warmup=300ms", "--duration=300ms", "--alone", "--connections=30", "--json", "--hlog", log)
	var result demo.Result
	if err := json.Unmarshal([]byte(output), &result); err != nil || result.Processed != result.Sent || result.AlertsExpected == 0 || result.AlertsReceived != result.AlertsExpected {
		t.Errorf("got %s, error %v", output, err)
	}
	saved, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	latencies, err := load.ReadLog(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	if timed := latencies[workload.AckSeries].Count(); timed == 0 || timed > 3001 || uint64(timed) >= result.Sent {
		t.Errorf("%d of %d updates were timed; those of the warm-up must not be", timed, result.Sent)
	}
}

func testIntervals(t *testing.T, program string) {
	output, log := run(t, program, "demo", "--vehicles=1000", "--routes=10", "--rate=1000", "--duration=2500ms", "--interval=1s", "--direct", "--json")
	var result demo.Result
	if err := json.Unmarshal([]byte(output), &result); err != nil || strings.Contains(log, "gateway") || result.Stages.Process.Count == 0 || len(result.Intervals) == 0 {
		t.Fatalf("got %s%s, error %v", output, log, err)
	}
	for i, interval := range result.Intervals {
		if interval.EndSeconds != float64(i+1) || interval.UpdatesPerSecond > 0 && interval.Latency.Max == 0 {
			t.Errorf("interval %d is %+v", i, interval)
		}
	}
}

func testInterrupt(t *testing.T, program string) {
	needProc(t)
	running := func() (count int) {
		commands, _ := filepath.Glob("/proc/*/cmdline")
		for _, path := range commands {
			if line, _ := os.ReadFile(path); bytes.HasPrefix(line, []byte(program)) {
				count++
			}
		}
		return count
	}
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		temporary := t.TempDir()
		command := exec.CommandContext(t.Context(), program, "demo", "--vehicles", "1000", "--routes", "10", "--rate", "1000", "--duration", "1m")
		command.Env = append(os.Environ(), "TMPDIR="+temporary)
		log, _ := command.StderrPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(log); lines.Scan() && !strings.HasPrefix(lines.Text(), "defining"); {
			t.Log(lines.Text())
		}
		before := running()
		_ = command.Process.Signal(signal)
		_, _ = io.Copy(io.Discard, log)
		err := command.Wait()
		for deadline := time.Now().Add(time.Minute); signal == os.Kill && running() > 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond) // the kernel ends them, in its own time
		}
		if left, _ := os.ReadDir(temporary); before != 7 || running() > 0 || err == nil || signal == os.Interrupt && len(left) > 0 {
			t.Errorf("%v: %d processes became %d, leaving %v; error %v", signal, before, running(), left, err)
		}
	}
}
