package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/perf/internal/faults"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

// Each site is a network namespace. A third has the clients, the operator and the
// link's proxies, and a cable to each site for the first two and another for the
// link. It forwards no packets, and none is joined to the machine's own network.
const sitesVariable = "TANDEM_TEST_SITES" // the namespaces' prefix, and the programs

var siteNames = []string{"east", "west"}

var must = testkit.Must

func runIP(t *testing.T, format string, args ...any) {
	t.Helper()
	line := fmt.Sprintf(format, args...)
	if output, err := exec.CommandContext(context.WithoutCancel(t.Context()), "ip", strings.Fields(line)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v: %s", line, err, output)
	}
}

func TestTwoSitesAcrossNamespaces(t *testing.T) {
	if setting := strings.Split(os.Getenv(sitesVariable), "\n"); len(setting) == 3 {
		newDrill(t, setting[0], setting[1], setting[2]).run()
		return
	}
	t.Parallel()
	launchtest.Need(t, faults.CanPartition())
	prefix := fmt.Sprint("tandemsites", os.Getpid(), "-")
	for _, name := range append([]string{"between"}, siteNames...) {
		runIP(t, "netns add %s", prefix+name)
		t.Cleanup(func() { runIP(t, "netns delete %s", prefix+name) })
		runIP(t, "-n %s link set lo up", prefix+name)
	}
	for i, name := range siteNames {
		for j, cable := range []string{"lan-" + name, "wan-" + name} {
			runIP(t, "-n %sbetween link add %s up type veth peer name %[2]s netns %[1]s%[3]s", prefix, cable, name)
			runIP(t, "-n %sbetween address add 10.%d.%d.1/24 dev %s", prefix, i, j, cable)
			runIP(t, "-n %s address add 10.%d.%d.2/24 dev %s", prefix+name, i, j, cable)
			runIP(t, "-n %s link set %s up", prefix+name, cable)
		}
	}
	self, err := os.Executable()
	must(t, err)
	inside := exec.CommandContext(t.Context(), "ip", "netns", "exec", prefix+"between", self, "-test.run=^"+t.Name()+"$", "-test.v")
	inside.Env = append(os.Environ(), sitesVariable+"="+prefix+"\n"+launchtest.Build(t, ".")+"\n"+launchtest.Build(t, "../apps/tandem"))
	if output, err := inside.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("error %v\n%s", err, output)
	} else if testing.Verbose() {
		t.Logf("%s", output)
	}
}

// drill is two pairs under TLS, and one sender that knows them both.
type drill struct {
	*testing.T
	ctx        context.Context
	tandem     string
	link       *launch.Link
	east, west *sitePair
	operator   secure.Flags
	options    client.Options

	sender     bank.OrdersSender
	sent, lost atomic.Int64
}

func newDrill(t *testing.T, prefix, program, tandem string) *drill {
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	d := &drill{T: t, ctx: ctx, tandem: tandem, link: launch.NewDistantLink(ctx, siteRoundTrip)}
	authority, err := devca.Create(filepath.Join(dir, "certs"))
	must(t, err)
	d.operator, err = authority.Issue("operator", secure.Identity{Kind: secure.KindClient, Pair: "bank", Scopes: secure.All})
	must(t, err)
	d.options, err = client.NewOptions(&d.operator)
	must(t, err)
	var sites [2]*sitePair
	var overLink [2]launch.Pair
	for i, name := range siteNames {
		host := fmt.Sprintf("10.%d.0.2", i)
		keys, err := authority.Issue(name, secure.Identity{Kind: secure.KindNode, Pair: "bank"}, host)
		must(t, err)
		command := []string{"ip", "netns", "exec", prefix + name, program, "bank", "--log-format=text"}
		sites[i] = &sitePair{
			Pair: group.NewPairAt(name, filepath.Join(dir, name), [2]launch.Place{
				{Address: "0.0.0.0:7401", Admin: host + ":7411", Command: command}, {Address: "0.0.0.0:7402", Admin: host + ":7412", Command: command},
			}),
			flags: append(tlsFlags(keys), "--pair=bank", "--witness=file:"+filepath.Join(dir, name, "witness"), "--timeout=2s"),
		}
		for j, n := range sites[i].Pair {
			port := fmt.Sprint(":", 7401+j)
			n.Address, n.Admin.Credentials, overLink[i][j] = host+port, d.options.Credentials, &launch.Node{Address: fmt.Sprintf("10.%d.1.2", i) + port}
		}
	}
	d.east, d.west = sites[0], sites[1]
	d.west.flags = append(d.west.flags, "--standby")
	must(t, d.east.reach(overLink[1], d.link, "10.0.1.1"))
	must(t, d.west.reach(overLink[0], d.link, "10.1.1.1"))
	return d
}

func tlsFlags(f secure.Flags) []string {
	return []string{"--tls-ca=" + f.CA, "--tls-cert=" + f.Cert, "--tls-key=" + f.Key}
}

func (d *drill) run() {
	must(d.T, d.east.Pair[0].Start(append([]string{"--bootstrap"}, d.east.flags...)...)) // west starts only once there is data
	must(d.T, d.east.Pair[1].Start(d.east.flags...))
	d.dial()
	d.deposit(2000)
	must(d.T, d.leader(d.east, admin.Primary).Admin.Snapshot(d.ctx)) // so that the standby starts from one
	must(d.T, d.west.start())
	must(d.T, compareSites(d.ctx, d.east, d.west))

	d.during(d.cutAndFailOver)
	must(d.T, compareSites(d.ctx, d.east, d.west))
	if output, err := d.site("promote", d.west); err == nil || !strings.Contains(output, "can be heard") {
		d.Errorf("promoting a standby that hears its primary: error %v: %s", err, output)
	}

	d.loseEast()
	must(d.T, d.east.start())
	must(d.T, compareSites(d.ctx, d.west, d.east))
	d.checkSetAside()

	d.during(func() { d.expect("took over with every record", "switch", d.east, d.west) })
	must(d.T, compareSites(d.ctx, d.east, d.west))
	d.checkMoney()
}

func (d *drill) leader(site *sitePair, role admin.Role) *launch.Node {
	d.Helper()
	leader, err := site.leader(d.ctx, role, always)
	must(d.T, err)
	return leader
}

func (d *drill) addresses() string { return d.east.Addresses() + "," + d.west.Addresses() }

// Write takes the sender's log.
func (d *drill) Write(line []byte) (int, error) {
	if loss := regexp.MustCompile(`lost messages that it had acked.* from=(\d+) to=(\d+)`).FindSubmatch(line); loss != nil {
		from, _ := strconv.ParseInt(string(loss[1]), 10, 64)
		to, _ := strconv.ParseInt(string(loss[2]), 10, 64)
		d.lost.Store(to - from + 1)
	}
	return d.Output().Write(line)
}

func (d *drill) dial() {
	var err error
	d.options.Logger = slog.New(slog.NewTextHandler(d, nil))
	ctx, cancel := context.WithTimeout(d.ctx, time.Minute)
	defer cancel()
	d.sender, err = bank.Orders.Dial(ctx, d.addresses(), d.options)
	must(d.T, err)
}

func (d *drill) send(count int) error {
	for range count {
		if err := d.sender.Send(d.ctx, &bank.Deposit{Account: bank.Numbered(uint64(d.sent.Add(1) % 5000)), Amount: 1}); err != nil {
			return err
		}
	}
	return nil
}

func (d *drill) deposit(count int) {
	d.Helper()
	must(d.T, d.send(count))
	must(d.T, d.sender.Flush(d.ctx))
}

// during keeps deposits flowing while it does something.
func (d *drill) during(work func()) {
	var done atomic.Bool
	ended := make(chan error, 1)
	go func() {
		var err error
		for ; err == nil && !done.Load(); time.Sleep(5 * time.Millisecond) {
			err = d.send(20)
		}
		ended <- err
	}()
	defer done.Store(true)
	work()
	done.Store(true)
	must(d.T, <-ended)
	d.deposit(1)
}

// cutAndFailOver waits after each fault for records to flow again.
func (d *drill) cutAndFailOver() {
	unplug := func() {
		runIP(d.T, "link set wan-west down")
		time.Sleep(300 * time.Millisecond)
		runIP(d.T, "link set wan-west up")
	}
	restart := func(site *sitePair, role admin.Role) func() {
		return func() {
			n := d.leader(site, role)
			n.Kill()
			must(d.T, n.Start(site.flags...))
		}
	}
	reset := func() { d.link.Cut(0) }
	for _, fault := range []func(){reset, unplug, restart(d.east, admin.Primary), reset, restart(d.west, admin.Standby), func() { unplug(); d.link.Cut(0) }} {
		fault()
		since := time.Now()
		_, err := d.west.leader(d.ctx, admin.Standby, func(s admin.Status) bool { return s.Site.RecordTime.After(since) })
		must(d.T, err)
	}
}

const unreplicated = 777

func (d *drill) loseEast() {
	d.link.Stall(true)
	d.deposit(unreplicated)
	d.east.Pair[0].Kill()
	d.east.Pair[1].Kill()
	d.link.Cut(0)
	d.link.Stall(false)
	standby, err := d.west.leader(d.ctx, admin.Standby, func(s admin.Status) bool { return !s.Site.Linked })
	must(d.T, err)
	status, err := standby.Admin.Status(d.ctx)
	must(d.T, err)
	d.expect(fmt.Sprintf("is now the primary, from record %d,", status.Record), "promote", d.east, d.west)
	if d.deposit(100); d.lost.Load() != unreplicated {
		d.Fatalf("the sender reported %d messages as lost, not %d", d.lost.Load(), unreplicated)
	}
}

// checkSetAside looks in every folder that is listed. That of a node which joined by a snapshot has only the state.
func (d *drill) checkSetAside() {
	advice := regexp.MustCompile(`tandem journal print (.*) --from (\d+)`)
	var folders [][]string
	must(d.T, launch.Await(d.ctx, "a folder to be listed", func(context.Context) error {
		output, err := d.site("status", d.east, d.west)
		folders = advice.FindAllStringSubmatch(output, -1)
		if folders == nil {
			return fmt.Errorf("error %w: %s", err, output)
		}
		d.Log(output)
		return nil
	}))
	found := 0
	for _, folder := range folders {
		output, err := exec.CommandContext(d.ctx, d.tandem, "journal", "print", folder[1], "--from", folder[2]).CombinedOutput()
		must(d.T, err)
		found = max(found, bytes.Count(output, []byte(`"Deposit"`)))
	}
	if found != unreplicated {
		d.Errorf("%d deposits are set aside, not %d", found, unreplicated)
	}
}

func (d *drill) checkMoney() {
	must(d.T, d.sender.Send(d.ctx, &bank.Count{}))
	must(d.T, d.sender.Close(d.ctx))
	reports, err := bank.Reports.Subscribe(d.ctx, d.addresses(), d.options)
	must(d.T, err)
	defer reports.Close()
	m, err := reports.Next(d.ctx)
	must(d.T, err)
	if got, want := m.(*bank.Totals).Money, d.sent.Load()-unreplicated; got != want {
		d.Errorf("the bank holds %d, not %d", got, want)
	}
}

func (d *drill) site(verb string, sites ...*sitePair) (string, error) {
	args := append([]string{"site", verb}, tlsFlags(d.operator)...)
	for _, site := range sites {
		args = append(args, site.Pair[0].Admin.Address, site.Pair[1].Admin.Address)
	}
	output, err := exec.CommandContext(d.ctx, d.tandem, args...).CombinedOutput()
	return string(output), err
}

func (d *drill) expect(want, verb string, sites ...*sitePair) {
	d.Helper()
	output, err := d.site(verb, sites...)
	if d.Log(output); err != nil || !strings.Contains(output, want) {
		d.Fatalf("tandem site %s: error %v, and no %q", verb, err, want)
	}
}
