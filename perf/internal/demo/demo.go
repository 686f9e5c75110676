// Package demo measures Tandem, by running "geofence demo".
package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/tools"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// System is the demo, with any further flags.
type System struct {
	Flags []string

	program string
}

// Prepare builds the demo from the working tree, whose commit is its version.
func (s *System) Prepare(ctx context.Context, dir string) (version string, err error) {
	if s.program, err = tools.BuildApp(ctx, "geofence", dir); err != nil {
		return "", err
	}
	commit, _ := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty").Output() // a copy without git has no version
	return strings.TrimSpace(string(commit)), nil
}

// Printed is part of what the demo prints as JSON.
type Printed struct {
	ElapsedMillis float64 `json:"elapsed_ms"`
	GapMillis     float64 `json:"longest_gap_ms"`
	Cores         float64 `json:"primary_cores"`
	PeakMB        int64   `json:"primary_peak_mb"`
}

// Exec runs a program's demo once, with any further flags. The demo makes the audit, and fails if that does.
func Exec(ctx context.Context, program string, t trial.Trial, flags ...string) (printed Printed, err error) {
	const cleanUpTime = 15 * time.Second
	command := exec.CommandContext(ctx, program, append([]string{
		"demo", "--json", fmt.Sprint("--vehicles=", t.Vehicles), fmt.Sprint("--routes=", t.Routes),
		fmt.Sprint("--rate=", t.Rate), fmt.Sprint("--warmup=", t.Warmup), fmt.Sprint("--duration=", t.Duration),
	}, flags...)...)
	command.Env, command.Stderr = append(os.Environ(), "TMPDIR="+t.Dir), t.Log
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, cleanUpTime
	output, err := command.Output()
	if err != nil {
		return printed, fmt.Errorf("geofence demo: %w", err)
	}
	if err := json.Unmarshal(output, &printed); err != nil {
		return printed, fmt.Errorf("reading the demo's result: %w", err)
	}
	return printed, nil
}

// Run implements trial.System.
func (s *System) Run(ctx context.Context, t trial.Trial) (trial.Result, error) {
	logPath := filepath.Join(t.Dir, "demo.hlog")
	printed, err := Exec(ctx, s.program, t, append([]string{"--hlog", logPath}, s.Flags...)...)
	if err != nil {
		return trial.Result{}, err
	}
	log, err := os.ReadFile(logPath)
	if err != nil {
		return trial.Result{}, err
	}
	latencies, err := load.ReadLog(bytes.NewReader(log))
	return trial.Result{
		Elapsed:    time.Duration(printed.ElapsedMillis * float64(time.Millisecond)),
		AckLatency: latencies[workload.AckSeries], AlertLatency: latencies[workload.AlertSeries],
		Cores: printed.Cores, PeakBytes: printed.PeakMB * 1e6,
	}, err
}
