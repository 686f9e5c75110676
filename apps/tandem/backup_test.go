package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestMoneyBackedUpUnderLoadBalances(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	load := live.startLoad()
	_, err := tandem(live.ctx, "snapshot", live.shards[1][0].Admin.Address)
	must(t, err)
	load.awaitMore()
	before := load.acked.Load()
	file := live.backUp()
	load.awaitMore()
	load.stop()
	live.expectSettled(load.acked.Load())
	kill(live.pairs()...)

	restored := restoreSystem(t, file).start()
	kept := restored.settle()
	if kept < before || kept >= load.acked.Load() {
		t.Errorf("the backup has %d transfers; %d were acked before it, and %d in all", kept, before, load.acked.Load())
	}
	must(t, restored.send(500))
	restored.expectSettled(kept + 500)
	if strings.Contains(restored.log.String(), "ERR") {
		t.Error("the restored system has logged an error")
	}
}

// The second backup is of a restored system whose apps have yet to meet, and has been through a failover.
func TestARestoredSystemCanBeBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	load := live.startLoad()
	file := live.backUp()
	load.stop()
	kill(live.pairs()...)

	first := restoreSystem(t, file)
	first.subscribeTo(live)
	first.start()
	want := first.totals().Debited
	for _, pair := range first.pairs() {
		_, err := tandem(first.ctx, "switchover", pair[0].Admin.Address)
		must(t, err)
		_, _, err = pair.Roles(first.ctx)
		must(t, err)
	}
	restoreSystem(t, first.backUp()).start().expectSettled(want)
}

func TestABackupThatMeetsAFailoverOrAReshardIsWholeOrAbsent(t *testing.T) {
	t.Parallel()
	live := newSystem(t)
	live.start(append(live.pairs(), live.spare)...)
	load := live.startLoad()
	three := launch.Shards{live.shards[0], live.shards[1], live.spare}
	const attempts = 200
	var taken []string
	for _, order := range [][]string{
		{"switchover", live.shards[1][0].Admin.Address},
		{"switchover", live.clearing[0].Admin.Address},
		{"reshard", three.Addresses(), "--force"},
	} {
		ended := make(chan error, 1)
		go func() {
			_, err := tandem(live.ctx, order...)
			ended <- err
		}()
		for i := 0; i < attempts && len(ended) == 0; i++ {
			file, err := live.tryBackup()
			_, missing := os.Stat(file)
			if (err == nil) != (missing == nil) {
				t.Fatalf("the backup's error is %v, and its file's is %v", err, missing)
			}
			if err == nil {
				taken = append(taken, file)
			}
		}
		must(t, <-ended)
	}
	_, err := live.tryBackup()
	expectError(t, err, "shard 2 of bank is missing from the list")
	load.stop()
	live.shards = three
	live.expectSettled(load.acked.Load())
	kill(append(live.pairs(), live.spare)...)
	if len(taken) > 0 {
		restoreSystem(t, taken[len(taken)-1]).start().settle()
	}
}

func TestABackupNeedsEveryShardAndItsPrimary(t *testing.T) {
	t.Parallel()
	s := newSystem(t)
	s.start(append(s.pairs(), s.spare)...)
	must(t, s.send(100))
	s.expectSettled(100)
	file := filepath.Join(t.TempDir(), "backup")
	first, second := s.shards[0], s.shards[1]
	for want, args := range map[string][]string{
		"shard 1 of bank is missing from the list": {adminFlag(first)},
		"are of the same pair":                     {adminFlag(first, second, first)},
		"put a slash between pairs":                {adminFlag(launch.Pair{first[0], second[0]})},
		"there is no primary among":                {adminFlag(first, launch.Pair{second[1], second[1]})},
		"they are all spare shards":                {adminFlag(s.spare)},
		"give a node's --admin address":            {"--admin=" + s.clearing.Addresses()},
		"is not a list of HOST:PORT":               {"--admin=nowhere"},
		"give only FILE":                           {adminFlag(s.clearing), "data"},
	} {
		_, err := tandem(s.ctx, append([]string{"backup", file}, args...)...)
		expectError(t, err, want)
	}

	second[1].Kill()
	taken, err := tandem(s.ctx, "backup", adminFlag(first, second, s.spare), file)
	must(t, err)
	for _, want := range []string{"is a spare shard of bank", "is fed on channel settlements by the app at " + s.clearing.Addresses()} {
		if !strings.Contains(taken, want) {
			t.Errorf("%q is not in %s", want, taken)
		}
	}
	verified, err := tandem(s.ctx, "backup", "--verify", file)
	if err != nil || verified != taken {
		t.Errorf("the backup said %s, and verifying it said %s, error %v", taken, verified, err)
	}
}

// expectStep takes one step of a backup at shard 0's first node, and checks the HTTP status.
func (s *system) expectStep(name string, want int) {
	s.t.Helper()
	url := fmt.Sprintf("http://%s/backup/v1/%s", s.shards[0][0].Admin.Address, name)
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, url, strings.NewReader(`{"hold":"test"}`))
	must(s.t, err)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	must(s.t, response.Body.Close())
	if response.StatusCode != want {
		s.t.Fatalf("the %s got status %d, want %d", name, response.StatusCode, want)
	}
}

func TestAHoldEndsByItselfIfItsBackupDies(t *testing.T) {
	t.Parallel()
	s := newSystem(t).start()
	must(t, s.send(100))
	s.expectStep("hold", http.StatusOK)
	must(t, s.send(100)) // which is acked only once the hold has lapsed
	s.expectStep("release", http.StatusConflict)
	s.awaitLog("did not release its hold in time")
	s.expectSettled(200)
	s.backUp()
}

func TestAFailoverDuringAHoldBreaksTheCut(t *testing.T) {
	t.Parallel()
	s := newSystem(t).start()
	must(t, s.send(100))
	s.expectStep("hold", http.StatusOK)
	for _, node := range s.shards[0] {
		must(t, node.Admin.Switchover(s.ctx))
		_, _, err := s.shards[0].Roles(s.ctx)
		must(t, err)
	}
	s.expectStep("release", http.StatusConflict) // although the node leads again
	s.expectSettled(100)
}

func TestARestoredPairStartsWithItsEmptyNodeFirst(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	restored := restoreSystem(t, live.backUp())
	kill(live.pairs()...)
	for _, pair := range restored.pairs() {
		must(t, pair[1].Start(restored.flags[pair]...))
	}
	for _, pair := range restored.pairs() {
		must(t, pair[1].Await(restored.ctx, func(status admin.Status) bool { return strings.Contains(status.WaitsFor, "--bootstrap") }))
		must(t, pair[0].Start(restored.flags[pair]...))
	}
	restored.expectSettled(100)
}
