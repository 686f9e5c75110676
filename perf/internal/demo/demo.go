// Package demo measures Tandem, by running "geofence demo".
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// System is the demo, with any further flags.
type System struct {
	Flags []string

	program string
}

// Prepare builds the demo from the working tree, whose commit is its version.
func (s *System) Prepare(ctx context.Context, dir string) (version string, err error) {
	s.program = filepath.Join(dir, "geofence.exe") // Windows needs the suffix
	if err := launch.Build(ctx, "github.com/tandem-platform/tandem/apps/geofence", s.program); err != nil {
		return "", err
	}
	commit, _ := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty").Output() // a copy without git has no version
	return strings.TrimSpace(string(commit)), nil
}

// Run implements trial.System. The demo makes the audit, and fails if that does.
func (s *System) Run(ctx context.Context, t trial.Trial) (trial.Result, error) {
	const cleanUpTime = 15 * time.Second
	log := filepath.Join(t.Dir, "demo.hlog")
	command := exec.CommandContext(ctx, s.program, append([]string{
		"demo", "--json", "--hlog", log, fmt.Sprint("--vehicles=", t.Vehicles), fmt.Sprint("--routes=", t.Routes),
		fmt.Sprint("--rate=", t.Rate), fmt.Sprint("--warmup=", t.Warmup), fmt.Sprint("--duration=", t.Duration),
	}, s.Flags...)...)
	command.Env, command.Stderr = append(os.Environ(), "TMPDIR="+t.Dir), t.Log
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, cleanUpTime
	output, err := command.Output()
	if err != nil {
		return trial.Result{}, fmt.Errorf("geofence demo: %w", err)
	}
	return readResult(output, log)
}

func readResult(output []byte, logPath string) (trial.Result, error) {
	var printed struct {
		ElapsedMillis float64 `json:"elapsed_ms"`
		Cores         float64 `json:"primary_cores"`
		PeakMB        int64   `json:"primary_peak_mb"`
	}
	if err := json.Unmarshal(output, &printed); err != nil {
		return trial.Result{}, fmt.Errorf("reading the demo's result: %w", err)
	}
	log, err := os.Open(logPath)
	if err != nil {
		return trial.Result{}, err
	}
	defer log.Close()
	latencies, err := load.ReadLog(log)
	return trial.Result{
		Elapsed:    time.Duration(printed.ElapsedMillis * float64(time.Millisecond)),
		AckLatency: latencies[workload.AckSeries], AlertLatency: latencies[workload.AlertSeries],
		Cores: printed.Cores, PeakBytes: printed.PeakMB * 1e6,
	}, err
}
