package host_test

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

func (n *testNode) get(path string) (code int, body string) {
	n.t.Helper()
	request, err := http.NewRequestWithContext(bounded(n.t), http.MethodGet, "http://"+n.admin.Address+path, nil)
	must(n.t, err)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(n.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(n.t, err)
	return response.StatusCode, string(content)
}

// awaitMetrics waits for a scrape that has all the lines, and returns it.
func (n *testNode) awaitMetrics(lines ...string) (page string) {
	n.t.Helper()
	await(n.t, "a scrape with "+strings.Join(lines, ", "), func() bool {
		_, page = n.get("/metrics")
		for _, line := range lines {
			if !strings.Contains(page, "\n"+line+"\n") {
				return false
			}
		}
		return true
	})
	return page
}

// awaitHealth waits for the answers to the probes: alive, ready, primary, backup and paired.
func (n *testNode) awaitHealth(want string) {
	n.t.Helper()
	await(n.t, "health "+want, func() bool {
		var got []string
		for _, path := range []string{"/healthz", "/readyz", "/readyz?require=primary", "/readyz?require=backup", "/readyz?require=paired"} {
			code, _ := n.get(path)
			got = append(got, strconv.Itoa(code))
		}
		return strings.Join(got, " ") == want
	})
}

type bound func() glue.Binding

func (b bound) Bind() glue.Binding { return b() }

// countingOrders is the ledger, with metrics that are made afresh with each state.
func countingOrders() glue.Binding {
	metrics, keeper := new(app.Metrics), ledger.NewKeeper().Bind()
	orders := metrics.Counter("orders_total", "Orders,\nor \\ so.", app.Label{Name: "from", Value: "a \"b\"\n"})
	metrics.Counter("states_total", "States made.").Add(1)
	metrics.Gauge("broken", "It panics.", func(*app.Tx) float64 { panic("broken") })
	metrics.Gauge("orders_held", "It meddles.", func(tx *app.Tx) float64 {
		defer ledger.State(tx).SetCount(0)
		return float64(ledger.State(tx).Count())
	})
	for i, handler := range keeper.Handlers {
		keeper.Handlers[i].Handle = func(tx *glue.Tx, payload []byte) error {
			orders.Add(1)
			return handler.Handle(tx, payload)
		}
	}
	return app.Join(bound(func() glue.Binding { return keeper }), metrics).Bind()
}

const ordersTotal = `orders_total{from="a \"b\"\n"} `

func TestCountersOutliveAChangeOfRoleAndANewState(t *testing.T) {
	a, b, addresses := newPair(t, false)
	a.Bind, b.Bind = countingOrders, countingOrders
	a.Limits.TailBytes = 1 // so b must replace its state with a snapshot
	a.start().awaitHealth("200 200 200 503 503")
	orders := dial(t, addresses, "")
	deposit(t, orders, 7)
	must(t, orders.Flush(bounded(t)))
	b.start().awaitHealth("200 200 503 200 200")
	b.awaitMetrics("states_total 2")
	await(t, "a switchover", func() bool { return a.admin.Switchover(bounded(t)) == nil })
	b.awaitHealth("200 200 200 503 200")
	deposit(t, orders, 2)
	must(t, orders.Flush(bounded(t)))

	for range 2 { // the second shows whether the gauge's meddling was undone
		a.awaitMetrics(`tandem_role{role="backup"} 1`, "tandem_messages_total 7", ordersTotal+"7", "orders_held 9", `tandem_outbox_messages{channel="entries"} 9`)
		page := b.awaitMetrics("tandem_messages_total 2", ordersTotal+"2", `tandem_role{role="primary"} 1`, "tandem_promotions_total 1", `tandem_connections{kind="sender"} 1`)
		if strings.Contains(page, "broken") || !strings.Contains(page, "orders_held 9") || !strings.Contains(page, `# HELP orders_total Orders,\nor \\ so.`) {
			t.Errorf("got %s", page)
		}
	}
	b.awaitLog("a gauge panicked")
}

func TestCountersOutliveAReloadWithNoScrapeBeforeIt(t *testing.T) {
	n, disk := newNode(t, false), new(failingDisk)
	n.FS, n.Bind = disk, countingOrders
	orders := dial(t, n.start().address, "")
	deposit(t, orders, 5)
	must(t, orders.Flush(bounded(t)))
	disk.failing.Store(true)
	deposit(t, orders, 1)
	n.awaitLog("will start again")
	disk.failing.Store(false)
	must(t, orders.Flush(bounded(t))) // the sixth was written, though not synced, so it is not run again
	n.awaitMetrics("tandem_reloads_total 1", "tandem_messages_total 6", ordersTotal+"6", "tandem_promotions_total 2", "orders_held 6")
}

// gate holds up whatever passes it while it is shut.
type gate struct{ sync.RWMutex }

func (g *gate) pass() { g.RLock(); defer g.RUnlock() }

func (g *gate) shut(t *testing.T) (open func()) {
	g.Lock()
	open = sync.OnceFunc(g.Unlock)
	t.Cleanup(open)
	return open
}

func TestALoadingNodeIsAliveAndAStuckOneIsNot(t *testing.T) {
	var loading, handler gate
	n := newNode(t, false)
	n.Bind = func() glue.Binding {
		loading.pass()
		return handling(func(*app.Tx, uint32, []byte) error { handler.pass(); return nil })()
	}
	load := loading.shut(t)
	defer load()
	n.start().awaitHealth("200 503 503 503 503")
	n.awaitMetrics(`tandem_role{role="loading"} 1`, "tandem_messages_total 0")
	load()
	orders := dial(t, n.address, "")
	deposit(t, orders, 3)
	n.awaitMetrics("tandem_messages_total 3", "tandem_entities 1")

	resume := handler.shut(t)
	defer resume()
	deposit(t, orders, 1)
	if page := n.awaitMetrics(`tandem_role{role="stuck"} 1`, "tandem_messages_total 3"); strings.Contains(page, "tandem_entities") {
		t.Errorf("a stuck node has gauges: %s", page)
	}
	n.awaitHealth("503 503 503 503 503")
	resume()
	n.awaitHealth("200 200 200 503 503")
	if code, _ := n.get("/readyz?requires=primary"); code != http.StatusBadRequest {
		t.Errorf("a misspelt probe got %d", code)
	}
}

type slowDisk struct {
	vfs.OS
	gate
}

type slowFile struct {
	vfs.File
	disk *slowDisk
}

func (d *slowDisk) Create(name string) (vfs.File, error) {
	f, err := d.OS.Create(name)
	return slowFile{f, d}, err
}

func (f slowFile) Sync() error {
	f.disk.pass()
	return f.File.Sync()
}

func TestLagsGrowWhileADiskAndABackupHang(t *testing.T) {
	a, b, addresses := newPair(t, false)
	var applying gate
	disk := new(slowDisk)
	a.FS, a.Limits.Timeout = disk, time.Minute
	b.Limits.Timeout, b.Bind = time.Minute, func() glue.Binding {
		binding := ledger.NewKeeper().Bind()
		binding.Derive = append(binding.Derive, ledger.DeriveAccount(func(ledger.AccountView, bool) { applying.pass() }))
		return binding
	}
	a.start().awaitRole(admin.Primary)
	b.start().awaitRole(admin.Backup)
	orders := dial(t, addresses, "")
	fsync, apply := disk.shut(t), applying.shut(t)
	deposit(t, orders, 1)
	behind := func(l admin.Lag) bool { return l.Records > 0 && l.Micros > 200_000 }
	await(t, "both lags", func() bool { s := a.status(); return behind(s.ReplicationLag) && behind(s.SyncLag) })
	apply()
	await(t, "only the disk's lag", func() bool { s := a.status(); return s.ReplicationLag == admin.Lag{} && behind(s.SyncLag) })
	fsync()
	a.awaitMetrics("tandem_sync_lag_records 0", "tandem_sync_lag_seconds 0", "tandem_replication_lag_seconds 0")
}

func TestDeadLettersThatAreSettledOutOfTurnDoNotWait(t *testing.T) {
	n := newNode(t, false)
	n.Bind = handling(func(*app.Tx, uint32, []byte) error { return errors.New("no") })
	orders := dial(t, n.start().address, "")
	deposit(t, orders, 3)
	must(t, orders.Flush(bounded(t)))
	letters, err := client.Manage(bounded(t), n.address, client.Channel{Name: transport.DeadLetters}, client.Options{})
	must(t, err)
	defer letters.Close()
	listed, err := letters.List(bounded(t), transport.Position{})
	must(t, err)
	second := listed[0].Position
	second.Seq++
	n.awaitMetrics("tandem_dead_letters_waiting 3")
	must(t, letters.Discard(bounded(t), second))
	n.awaitMetrics("tandem_dead_letters_waiting 2")
	must(t, letters.Ack(bounded(t), second)) // which leaves the second's mark behind
	n.awaitMetrics("tandem_dead_letters_waiting 1", "tandem_dead_letters_total 3", `tandem_outbox_messages{channel="dead-letters"} 1`)
}
