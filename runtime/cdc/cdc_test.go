package cdc_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/cdctest"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
)

var deposit = replaytest.Deposit

func TestChangesAreWholeRowsInOrderOrConflated(t *testing.T) {
	t.Parallel()
	n, each, conflated := replaytest.New(t, journal.Retention{}), newMirror(t), newMirror(t)
	capture := func() {
		must(t, cdctest.Once(t, n.Dir, each, cdc.Options{}))
		must(t, cdctest.Once(t, n.Dir, conflated, cdc.Options{Window: time.Hour}))
	}
	n.Order(deposit(7, 10))
	capture()
	n.Order(ledger.Order{Action: ledger.ActionNote, Account: 8, Amount: 1, Padding: "brief"}, ledger.Order{Action: ledger.ActionPoison, Account: 7})
	n.Order(ledger.Order{Action: ledger.ActionClose, Account: 8}, deposit(7, 5), ledger.Order{Action: ledger.ActionRemind, Amount: 1})
	capture()
	want := []string{
		"update  0,1,0>0,2,0", "insert accounts/8 >1,8,0", "insert accounts/8/notes/1 >0,1,1,brief",
		"update  0,2,0>0,3,0", "delete accounts/8 1,8,0>", "delete accounts/8/notes/1 0,1,1,brief>",
		"update  0,3,0>0,4,0", "update accounts/7 0,7,10>0,7,15", "insert accounts/7/deposits/#1 >1,0,2,5",
		"update  0,4,0>0,5,0",
	}
	for sink, want := range map[*mirror][]string{each: want, conflated: {"update  0,1,0>0,5,0", want[7], want[8]}} {
		if got := strings.Join(sink.changes, "\n"); got != strings.Join(want, "\n") {
			t.Errorf("the changes are\n%s", got)
		}
	}
}

func TestASinkFollowsTheStateThroughRestartsAndSnapshots(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		n, sink := replaytest.New(t, journal.Retention{}), newMirror(t)
		for range 12 {
			for range 1 + random.IntN(3) {
				if n.Order(cdctest.RandomOrders(random, 20)...); random.IntN(4) == 0 {
					n.Snapshot()
				}
			}
			must(t, cdctest.Once(t, n.Dir, sink, cdc.Options{Window: time.Duration(random.IntN(2)) * time.Hour}))
			sink.mustEqual(n.Dir)
		}
		if sink.snapshots != 1 {
			t.Errorf("seed %d: the sink had %d snapshots, despite its hold", seed, sink.snapshots)
		}
	}
}

func TestOnlyStableRecordsAreCaptured(t *testing.T) {
	t.Parallel()
	n, sink, logged := replaytest.New(t, journal.Retention{}), newMirror(t), new(log)
	n.Order(deposit(1, 10))
	n.Stuck = true
	n.Order(deposit(1, 5))
	must(t, cdctest.Once(t, n.Dir, sink, cdc.Options{Log: logged.logger()}))
	if sink.rows["account 0"] != "0,1,10" || !logged.has("not known to be stable") {
		t.Errorf("the sink has %v, and the log %v", sink.rows, logged.lines)
	}
}

func TestEachChangeLandsOnceThoughCommitsFailOrSeemTo(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	n, sink, steady := replaytest.New(t, journal.Retention{}), newMirror(t), newMirror(t)
	must(t, cdctest.Once(t, n.Dir, steady, cdc.Options{}))
	calls := 0
	sink.fault = func(bool) error { // of three, one fails before its commit, and one after
		if calls++; calls%3 != 2 {
			return errDown
		}
		return nil
	}
	logged, stop := start(t, n.Dir, sink, cdc.Options{})
	for range 4 {
		sink.await(n.Engine.Last().Seq)
		n.Order(cdctest.RandomOrders(random, 20)...)
	}
	sink.await(n.Engine.Last().Seq)
	stop()
	must(t, cdctest.Once(t, n.Dir, steady, cdc.Options{}))
	if !slices.Equal(sink.changes, steady.changes) || sink.snapshots != 1 || !logged.has(errDown.Error()) || logged.has("another capturer") {
		t.Errorf("the sink had %d changes of %d, and %d snapshots; the log is %v", len(sink.changes), len(steady.changes), sink.snapshots, logged.lines)
	}
}

func TestOfTwoCapturersOneStandsByAndTakesOverFromADeadNode(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	nodes, sink := []*replaytest.Node{replaytest.New(t, journal.Retention{}), replaytest.New(t, journal.Retention{})}, newMirror(t)
	var logs [2]*log
	for i, n := range nodes {
		logs[i], _ = start(t, n.Dir, sink, cdc.Options{})
	}
	await(t, "standby", func() bool {
		orders := cdctest.RandomOrders(random, 5)
		nodes[0].Order(orders...)
		nodes[1].Order(orders...)
		return logs[0].has("stands by") != logs[1].has("stands by")
	})
	standby := slices.IndexFunc(logs[:], func(l *log) bool { return l.has("stands by") })
	nodes[standby].Order(cdctest.RandomOrders(random, 20)...)
	sink.await(nodes[standby].Engine.Last().Seq)
	if sink.mustEqual(nodes[standby].Dir); sink.snapshots != 1 || !logs[standby].has("takes over") {
		t.Errorf("the sink had %d snapshots, and the standby logged %v", sink.snapshots, logs[standby].lines)
	}
}

func TestASinkLeftBehindPastItsHoldStartsFromASnapshotAndSaysSo(t *testing.T) {
	t.Parallel()
	n, sink := replaytest.New(t, journal.Retention{}), newMirror(t)
	var down atomic.Bool
	sink.fault = func(bool) error {
		if down.Load() {
			return errDown
		}
		return nil
	}
	logged, _ := start(t, n.Dir, sink, cdc.Options{HoldBytes: 100})
	sink.await(1)
	down.Store(true)
	n.Order(deposit(1, 10), deposit(2, 20))
	await(t, "failure", func() bool { return logged.has(errDown.Error()) })
	n.Order(ledger.Order{Action: ledger.ActionClose, Account: 1})
	n.Snapshot()
	down.Store(false)
	sink.await(n.Engine.Last().Seq)
	if sink.mustEqual(n.Dir); !logged.has(`level=WARN msg="capture starts from a snapshot" sink=mirror why="the sink was left behind at record 2`) {
		t.Errorf("the log is %v", logged.lines)
	}
}

func TestAStalledSinkShowsItsLagAndIsOwedOnlyOneBatch(t *testing.T) {
	t.Parallel()
	f, sink := shop(t, "c").Commit(), newMirror(t)
	must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
	for record := range 40 {
		for i := range 1000 {
			f.Update(root, cdctest.Fields{"sales": []byte{byte((record + i) % 128)}})
		}
		f.Commit()
	}
	resume, lags := make(chan struct{}), make(chan cdc.Lag, 100)
	var sizes []int
	sink.fault = func(committed bool) error {
		if <-resume; committed {
			sizes = append(sizes, len(sink.changes))
		}
		return nil
	}
	_, stop := start(t, f.Dir, sink, cdc.Options{OnLag: func(lag cdc.Lag) { lags <- lag }})
	oldest := time.Date(2020, 1, 1, 0, 2, 0, 0, time.UTC)
	least := time.Since(oldest)
	if lag := <-lags; lag.Records != 40 || lag.Age < least || lag.Age > time.Since(oldest) {
		t.Errorf("the lag is %+v", lag)
	}
	close(resume)
	await(t, "end to the lag", func() bool { return <-lags == cdc.Lag{} })
	if stop(); !slices.Equal(sizes, []int{17_000, 34_000, 40_000}) {
		t.Errorf("the batches ended after %v changes", sizes)
	}
}

var root = cdctest.Row{Entity: "Shop"}

const shopModel = "{model: shop, state: Shop, entities: {Shop: {fields: {sales: int64}}}}"

func shop(t *testing.T, cluster string) *cdctest.Folder {
	return cdctest.NewFolder(t, cluster).Lead(1, shopModel)
}

func TestASinkOfAnotherHistoryIsLeftAloneUntilItIsReplaced(t *testing.T) {
	t.Parallel()
	source := shop(t, "c").Commit().Commit().Lead(3, shopModel).Commit()
	for _, c := range []struct {
		name    string
		folder  *cdctest.Folder
		want    string
		foreign bool
	}{
		{"another cluster", shop(t, "other").Commit(), `the rows of cluster "c"`, true},
		{"lost records, not yet as many again", shop(t, "c").Commit().Lead(4, shopModel).Commit(), "record 3 of epoch 3, which the cluster has lost", true},
		{"lost records, and more since", shop(t, "c").Commit().Lead(4, shopModel).Commit().Commit().Commit(), "which the cluster has lost", true},
		{"a node that is behind", shop(t, "c").Commit(), "ahead of", false},
		{"a node that was deposed", shop(t, "c").Commit().Commit().Commit().Commit(), "ahead of", false},
	} {
		sink := newMirror(t)
		must(t, cdctest.Once(t, source.Dir, sink, cdc.Options{}))
		err := cdctest.Once(t, c.folder.Dir, sink, cdc.Options{})
		if sink.mustEqual(source.Dir); !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, cdc.ErrForeign) != c.foreign {
			t.Errorf("%s: the error is %v", c.name, err)
		}
		must(t, cdctest.Once(t, c.folder.Dir, sink, cdc.Options{FromSnapshot: true}))
		sink.mustEqual(c.folder.Dir)
	}
}

func TestCaptureWaitsForANodeThatIsBehindAndFollowsOneThatIsWiped(t *testing.T) {
	t.Parallel()
	behind, ahead, sink := shop(t, "c").Commit(), shop(t, "c").Commit().Commit(), newMirror(t)
	must(t, cdctest.Once(t, ahead.Dir, sink, cdc.Options{}))
	logged, _ := start(t, behind.Dir, sink, cdc.Options{})
	await(t, "warning", func() bool { return logged.has("ahead of this node") })
	behind.Commit().Update(root, cdctest.Fields{"sales": "3"}).Commit()
	sink.await(3)

	ahead.Update(root, cdctest.Fields{"sales": "3"}).Commit().Update(root, cdctest.Fields{"sales": "4"}).Commit()
	await(t, "empty folder", func() bool { return os.RemoveAll(behind.Dir) == nil })
	await(t, "failure", func() bool { return logged.has("not a node's folder") })
	must(t, os.CopyFS(behind.Dir, os.DirFS(ahead.Dir)))
	if sink.await(4); !slices.Equal(sink.changes, []string{"update  0,0>0,3", "update  0,3>0,4"}) {
		t.Errorf("the changes are %q", sink.changes)
	}
}

func TestANewModelLosesNoChangeAndBringsASnapshotOnlyIfTheTablesChange(t *testing.T) {
	t.Parallel()
	f, sink := shop(t, "c").Commit(), newMirror(t)
	must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
	second := strings.Replace(shopModel, "state:", "messages: {Ping: {}}, state:", 1)
	f.Lead(2, second).Update(root, cdctest.Fields{"sales": "1"}).Commit()
	f.Lead(3, strings.Replace(second, "int64", "int64, name: string", 1)).Update(root, cdctest.Fields{"name": `"a"`}).Commit()
	f.Update(root, cdctest.Fields{"sales": "2"}).Commit()
	must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
	if sink.mustEqual(f.Dir); sink.snapshots != 2 || !slices.Equal(sink.changes, []string{"update  0,0>0,1", "update  0,1,>0,1,a", "update  0,1,a>0,2,a"}) {
		t.Errorf("the sink had %d snapshots, and the changes %q", sink.snapshots, sink.changes)
	}
}

func TestNoHoldIsPlacedIfNoneIsWanted(t *testing.T) {
	t.Parallel()
	f := shop(t, "c").Commit()
	must(t, cdctest.Once(t, f.Dir, newMirror(t), cdc.Options{HoldBytes: -1}))
	if holds, err := journal.Holds(vfs.OS{}, datadir.Journal(f.Dir)); err != nil || len(holds) > 0 {
		t.Errorf("the holds are %v, with the error %v", holds, err)
	}
}
