package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

// speed runs a short comparison, with any further environment.
func speed(t *testing.T, program, systems string, environment ...string) (r report.Report, out string) {
	t.Helper()
	out = t.TempDir()
	// Few vehicles make many rounds of fixes, and put one vehicle twice in a batch.
	command := exec.CommandContext(t.Context(), program, "speed", "--systems", systems, "--json", "--out", out,
		"--vehicles=100", "--routes=5", "--rates=5000", "--runs=1", "--warmup=200ms", "--duration=500ms")
	var log strings.Builder
	command.Env, command.Stderr = append(os.Environ(), environment...), &log
	output, err := command.Output()
	if err = errors.Join(err, json.Unmarshal(output, &r)); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return r, out
}

// These runs check outcomes, never times.
func TestSpeed(t *testing.T) {
	program := launchtest.Build(t, ".")
	for _, name := range namesOf(contenders()) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, out := speed(t, program, name)
			if missing := r.Systems[0].Missing; missing != "" {
				launchtest.Need(t, errors.New(missing))
			}
			if run := r.Systems[0].Loads[0].Runs[0]; run.UpdatesPerSecond == 0 || (run.AlertsTimed == 0) != (name == "relay") {
				t.Errorf("got %+v", run)
			}
			if _, err := os.Stat(filepath.Join(out, name+"-at-5000-1.hlog")); err != nil {
				t.Error(err)
			}
		})
	}
	t.Run("missing peers are not failures", func(t *testing.T) {
		r, _ := speed(t, program, "redis,jetstream-1,flink,relay", "PATH=", "PERF_PEERS="+t.TempDir())
		for _, s := range r.Systems {
			if isPeer := s.Name != "relay"; (s.Missing != "") != isPeer || (len(s.Loads) == 0) != isPeer {
				t.Errorf("got %+v", s)
			}
		}
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, want := range map[string]string{
		"--systems=kafka": "there are tandem-pair,", "--rates=-1": "--rates", "--runs=0": "--runs", "--duration=0": "--duration",
	} {
		command := speedCommand()
		command.SilenceUsage, command.SilenceErrors = true, true
		command.SetArgs([]string{flag})
		command.PreRun = nil // it would leave the other tests one thread
		if err := command.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v", flag, err)
		}
	}
}
