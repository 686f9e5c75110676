package main

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/perf/internal/faults"
)

// These runs check outcomes, never times.
func TestShortRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the faults need SIGSTOP")
	}
	program := launchtest.Build(t, ".")
	for _, c := range []struct {
		args, want string
		missing    error
	}{
		{"faults --loopback --sync --count 9 --rate 5000", "9 faults: ", nil},
		{"faults --count 14 --rate 5000", "isolate the primary ", faults.CanPartition()},
		{"interfaces --keys 300 --duration 50ms --lines 2000", "counter", nil},
		{"scale --entities 20000 --rate 5000", "20000 entities", nil},
		{"reshard --vehicles 2000 --rate 5000 --duration 1s --runs 1", "this tree", nil},
		{"site --accounts 1000 --rate 5000 --duration 500ms --rounds 1 --round 100ms", "Stalled over none", nil},
		{"queues --systems kestrel,sqs-pair,beanstalkd --pairs 3 --duration 200ms --rate 50", "sqs-pair", nil},
		{"streams --records 12000", "12000 ", nil},
		{"transfer --mb 12 --mbit 80 --down 10ms", "loaded, cut twice", nil},
		{"spool --rounds 1 --messages 100000 --backlog-mb 3", "opening and draining that", nil},
		{"quotes --starts 0 --publishers 2 --rate 100 --duration 100ms --bars 5000", "5000 bars through a pair", nil},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			launchtest.Need(t, c.missing)
			if output, err := exec.CommandContext(t.Context(), program, strings.Fields(c.args)...).CombinedOutput(); err != nil || !strings.Contains(string(output), c.want) {
				t.Errorf("error %v\n%s", err, output)
			}
		})
	}
}
