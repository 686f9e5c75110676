package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	gonsq "github.com/nsqio/go-nsq"
	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/nsqd"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func (r rig) watch(broker, topic string, want string) string {
	return r.quotes("watch", topic, "--broker", broker, "--limit", strconv.Itoa(strings.Count(want, "\n")))
}

func sorted(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// killPrimary waits until it has handled so many messages, and starts it again.
func (r rig) killPrimary(pair launch.Pair, after uint64) {
	primary, _, err := pair.Roles(r.ctx)
	r.must(err)
	r.must(primary.Await(r.ctx, func(s admin.Status) bool { return s.Processed >= after }))
	primary.Kill()
	r.must(primary.Start())
}

func TestEachTopicHasEachResultOnceThroughKills(t *testing.T) {
	const minutes = 20_000
	r := newRig(t)
	tandemq, address := r.startTandemq()
	broker := "tandemq://" + address + "/quotes"
	shards, err := r.group.NewShards("market", r.dir, 2, 0, os.Args[0], "node", "--log-level=error", "--broker", broker)
	r.must(err)
	r.must(shards.Start(r.ctx))
	at, file := "--processor="+shards[0].Addresses(), r.minutes(minutes, "A", "B", "^E", "^F") // two on each shard
	r.quotes("group", "all4", "a", "b,^e", "^f", at, "--patience=1h")
	r.quotes("subscribe", "desk", "--symbols=b", "--min-move=4", at)

	var publishing errgroup.Group
	publishing.Go(func() error { _, err := r.try("publish", file, at); return err })
	r.killPrimary(shards[0], 2000)
	tandemq.Kill()
	r.must(tandemq.Start())
	r.killPrimary(shards[1], 2000)
	r.must(publishing.Wait())
	again, err := exec.CommandContext(r.ctx, os.Args[0], "publish", file, at).CombinedOutput()
	r.must(err)
	r.same("publishing again", linesWith(string(again), "passed over"), "meanwhile, 80000 bars were passed over for being no newer than their symbol's last\n")

	all := r.quotes("label", file)
	r.same("all", sorted(r.watch(broker, "all", all)), sorted(all))
	r.same("the group", sorted(r.watch(broker, "group.all4", all)), sorted(all))
	drops := linesWith(all, `"drop"`)
	r.same("drops", sorted(r.watch(broker, "drop", drops)), sorted(drops))
	for topic, want := range map[string]string{"symbol.^e": linesWith(all, "^E"), "subscriber.desk": r.quotes("label", file, "--symbols=b", "--min-move=4")} {
		r.same(topic, r.watch(broker, topic, want), want)
	}
	trends := slices.Collect(strings.Lines(r.watch(broker, "trend.all4", strings.Repeat("\n", minutes))))
	if !slices.IsSorted(trends) || len(slices.Compact(trends)) != minutes {
		t.Error("the trends are out of order, or repeated")
	}
	r.same("the second trend", trends[1], `{"id":"trend.all4@2024-01-01T00:02:00Z","group":"all4","date":"2024-01-01T00:02:00Z","members":4,"first":0,"rise":4,"drop":0,"flat":0,"change_percent":0.985341,"label":"rise"}`+"\n")
	r.same("the status", linesWith(r.quotes("status", at), "s: "), "symbols: 4\nbars: "+strings.TrimSuffix(strings.TrimPrefix(r.quotes("backtest", file, "--summary"), "bars: "), "\n")+
		"; 80000 passed a filter\nstale bars: 80000\ntrends: 20000 sent, 0 open; 0 bars came too late for theirs\n")
}

// freePorts returns the first of four, below those that the system or a launcher gives out.
func (r rig) freePorts() string {
	for port := 10_000 + os.Getpid()%500*4; ; port += 4 {
		free := true
		for i := range 4 {
			listener, err := new(net.ListenConfig).Listen(r.ctx, "tcp", fmt.Sprint("127.0.0.1:", port+i))
			if free = free && err == nil; err == nil {
				listener.Close()
			}
		}
		if free {
			return strconv.Itoa(port)
		}
	}
}

func TestRunKeepsItsData(t *testing.T) {
	r := newRig(t)
	addresses, err := r.group.Addresses(1)
	r.must(err)
	run, broker := []string{"run", "--data", r.dir + "/data", "--port", r.freePorts(), "--http", addresses[0]}, "tandemq://"+addresses[0]+"/quotes"
	first, second := r.write("a.csv", "date,close\n2024-01-02,10\n"), r.write("A 2024.csv", "date,close\n2024-01-03,11\n")
	r.quotes(append(run, first, "--exit", "--group", "g=a,missing")...)
	process, err := r.group.Start("run", nil, os.Args[0], append(run, second)...)
	r.must(err)
	want := r.quotes("label", first, second)
	r.same("the topic", r.watch(broker, "symbol.a", want), want)
	r.same("a trend that lacks a member", r.watch(broker, "trend.g", "\n"), `{"id":"trend.g@2024-01-02","group":"g","date":"2024-01-02","members":2,"first":1,"rise":0,"drop":0,"flat":0,"change_percent":null,"label":"first"}`+"\n")
	if _, err := r.try(run...); !strings.Contains(fmt.Sprint(err), "is in use") {
		t.Errorf("a second system on the same ports gave %v", err)
	}
	r.must(process.Stop())
	if _, err := r.try(append(run, "--shards=2")...); !strings.Contains(fmt.Sprint(err), "--shards 1") {
		t.Errorf("another number of shards gave %v", err)
	}
}

func TestAStockNSQSubscriberGetsEveryID(t *testing.T) {
	const each = 250_000
	r := newRig(t)
	launchtest.Need(t, nsqd.Find())
	cluster, err := nsqd.Start(r.ctx, r.group, r.dir, 3)
	r.must(err)
	r.must(cluster.Create(r.ctx, "quotes.all", "test"))
	broker := "nsq://" + cluster.Lookupd + "/quotes?lookupd=true"
	pair, err := r.group.NewPair("market", r.dir, os.Args[0], "node", "--log-level=error", "--broker", broker, "--topics=all")
	r.must(err)
	r.must(pair.Start(r.ctx))

	var mutex sync.Mutex
	missing, done := map[string]bool{}, make(chan struct{})
	for i := range 3 * each {
		missing[fmt.Sprintf("%c@%s", 'A'+i%3, time.Date(2024, 1, 1, 0, i/3+1, 0, 0, time.UTC).Format(time.RFC3339))] = true
	}
	config := gonsq.NewConfig()
	config.MaxInFlight = 7500
	consumer, err := gonsq.NewConsumer("quotes.all", "test", config)
	r.must(err)
	consumer.SetLogger(nil, gonsq.LogLevelMax)
	consumer.AddHandler(gonsq.HandlerFunc(func(m *gonsq.Message) error {
		id, _, _ := strings.Cut(strings.TrimPrefix(string(m.Body), `{"id":"`), `"`)
		mutex.Lock()
		defer mutex.Unlock()
		if missing[id] && len(missing) == 1 {
			close(done)
		}
		delete(missing, id)
		return nil
	}))
	r.must(consumer.ConnectToNSQLookupd(cluster.Lookupd))
	defer consumer.Stop()

	at := "--processor=" + pair.Addresses()
	r.quotes("subscribe", "desk", "--symbols=a", "--through=2024-01-01T00:03:00Z", at)
	var publishing errgroup.Group
	for _, symbol := range []string{"A", "B", "C"} {
		file := r.minutes(each, symbol)
		publishing.Go(func() error { _, err := r.try("publish", file, at); return err })
	}
	r.killPrimary(pair, each/2)
	r.must(publishing.Wait())
	select {
	case <-done:
	case <-r.ctx.Done():
		mutex.Lock()
		defer mutex.Unlock()
		t.Fatalf("%d ids never came", len(missing))
	}
	want := r.quotes("label", r.minutes(3, "A"))
	r.same("a watcher", sorted(r.watch(broker, "subscriber.desk", want)), want)
}
