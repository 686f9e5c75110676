package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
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

// The node that is first told the layout is the one that joined empty.
func TestARestoredPairTakesItsLayoutLater(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	drill := restoreSystem(t, live.backUp())
	first := drill.shards[0]
	flags := drill.flags[first]
	drill.flags[first] = append([]string{"--shards="}, flags...)
	drill.start().awaitLog("has not been told where the others are")
	must(t, first[1].Stop())
	must(t, first[1].Start(flags...))
	_, _, err := first.Roles(drill.ctx)
	must(t, err)
	must(t, first[0].Admin.Switchover(drill.ctx))
	must(t, drill.send(50))
	drill.expectSettled(150)
	live.expectSettled(100)
}

func TestACopyPassesNoRequestToItsOriginalsPeer(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	drill := restoreSystem(t, live.backUp())
	addresses, err := drill.group.Addresses(2)
	must(t, err)
	web := addresses[0]
	absentWitness := addresses[1] // so the copy cannot lead, and only the original could answer
	must(t, drill.clearing[0].Start("--peer", live.clearing[0].Address, "--witness", absentWitness, "--http", web))
	must(t, launch.AwaitPort(drill.ctx, web))
	answer, err := tandem(drill.ctx, "send", web, "audits", "Audit", "{}", "--timeout=1s")
	if err == nil {
		t.Errorf("the original has answered %s", answer)
	}
}

func TestACopyFeedsNothingToItsOriginalsStandby(t *testing.T) {
	t.Parallel()
	live := newSystem(t)
	primary := live.clearing[0]
	standby := newSystem(t).clearing[0]
	must(t, standby.Start("--peer=", "--other-site", primary.Address, "--standby"))
	must(t, primary.Start("--peer=", "--other-site", standby.Address))
	isLinked := func(status admin.Status) bool { return status.Site != nil && status.Site.Linked && status.Record > 0 }
	must(t, standby.Await(live.ctx, isLinked))
	file := filepath.Join(t.TempDir(), "backup")
	_, err := tandem(live.ctx, "backup", "--admin", standby.Admin.Address+","+primary.Admin.Address, file)
	must(t, err)
	primary.Kill()
	before, err := standby.Admin.Status(live.ctx)
	must(t, err)

	drill := newSystem(t)
	_, err = tandem(drill.ctx, "restore", file, drill.dir)
	must(t, err)
	must(t, drill.clearing[0].Start("--peer=", "--data", filepath.Join(drill.dir, "clearing"), "--other-site", standby.Address))
	drill.awaitLog("the other site has other data")
	must(t, drill.clearing[0].Await(drill.ctx, func(status admin.Status) bool { return status.Role == admin.Primary }))
	after, err := standby.Admin.Status(live.ctx)
	if err != nil || after.Role != admin.Standby || after.Cluster != before.Cluster || after.Epoch != before.Epoch {
		t.Errorf("the standby was %+v, and is %+v, error %v", before, after, err)
	}
}
