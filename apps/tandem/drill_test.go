package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/launch"
)

// These tests run a restored copy beside the system that it came from.

func bankOnly(s *system) []launch.Pair { return s.shards }

func TestAWriteToRestoredShardsStaysInTheCopy(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	live.expectSettled(100)
	drill := restoreFolders(live, (*system).pairs).start()
	must(t, drill.send(50))
	live.expectSettled(100)
	drill.expectSettled(150)
}

func TestTwoRestoresOfOneBackupKeepToThemselves(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	file := live.backUp()
	kill(live.pairs()...)
	first := restoreSystem(t, file).start()
	first.expectSettled(100)
	kill(first.clearing)

	second := restoreSystem(t, file)
	second.subscribeTo(first)
	must(t, first.send(100))
	second.start(second.clearing).awaitLog("this upstream is not from the same restore")
	must(t, first.clearing[0].Start(first.flags[first.clearing]...))
	must(t, first.clearing[1].Start(first.flags[first.clearing]...))
	first.expectSettled(200)
}

var takeOverAdvice = regexp.MustCompile(`--take-over=\w+`)

func TestOnePartReplacesItsOriginalOnlyWhenTold(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	load := live.startLoad()
	load.stop()
	live.expectSettled(load.acked.Load())
	file := live.backUp()
	kill(live.clearing)
	must(t, live.send(100))

	part := restoreSystem(t, file)
	part.subscribeTo(live)
	part.start(part.clearing).awaitLog("this upstream is not from the same restore")
	status, err := part.clearing[0].Admin.Status(part.ctx)
	if err != nil || status.Processed != 0 {
		t.Fatalf("the copy has handled %d messages of the live bank, error %v", status.Processed, err)
	}

	advice := takeOverAdvice.FindString(part.log.String())
	kill(part.clearing)
	live.clearing = part.clearing
	live.subscribeTo(live)
	live.flags[live.clearing] = append(live.flags[live.clearing], advice)
	kill(live.shards...)
	for _, pair := range live.pairs() {
		must(t, pair[0].Start(live.flags[pair]...))
		must(t, pair[1].Start(live.flags[pair]...))
	}
	live.expectSettled(load.acked.Load() + 100)
}

func TestRestoredFoldersLeaveLiveChannelsAlone(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	live.expectSettled(100)
	drill := restoreFolders(live, bankOnly)
	drill.subscribeTo(live)
	drill.start(drill.shards...)
	drill.awaitLog("had a shard at that address")
	drill.awaitLog("the channel had another reader")

	// The copy stays out while a shard of its original is away.
	must(t, live.send(100))
	kill(live.shards[1])
	must(t, live.shards[1][0].Start(live.flags[live.shards[1]]...))
	must(t, live.shards[1][1].Start(live.flags[live.shards[1]]...))
	must(t, live.send(100))
	live.expectSettled(300)
	if totals := drill.totals(); totals.Credited != 100 {
		t.Errorf("the copy has %d credits", totals.Credited)
	}
}

func TestARestoredShardTakesOnlyANewLayout(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	drill := restoreSystem(t, live.backUp())
	first := drill.shards[0][0]
	for want, layout := range map[string]launch.Shards{
		"which is not this node's --listen":                               live.shards,
		"--shards still has the old address " + live.shards[1][0].Address: {drill.shards[0], live.shards[1]},
		"give the new addresses of all 2":                                 {drill.shards[0], drill.shards[1], drill.spare},
	} {
		output, err := exec.CommandContext(drill.ctx, self, "bank", "--data", first.Dir, "--listen", first.Address, "--shards", layout.Addresses()).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("got error %v, want %q in:\n%s", err, want, output)
		}
	}

	// With no layout at all, it sends its clients nowhere.
	alone, err := drill.group.Start("alone", nil, self, "bank", "--data", first.Dir, "--listen", first.Address)
	must(t, err)
	expectError(t, drill.send(1), "has not been told where the others are")
	must(t, alone.Stop())

	must(t, drill.start().send(50))
	drill.expectSettled(150)
	live.expectSettled(100)
}
