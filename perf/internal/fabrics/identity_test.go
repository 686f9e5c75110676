package fabrics

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
)

func plainPing(number uint64) []byte {
	return fmt.Appendf(nil, `{"key":%d,"number":%d}`, number%keys, number)
}

func stampedPing(number uint64) []byte {
	return fmt.Appendf(nil, `{"tandem":1,"publisher":"p","position":"1:%d","type":"Ping","message":%s}`, number+1, plainPing(number))
}

// appendPings stores new pings with the broker's own client.
func (r *rig) appendPings(count int, form func(uint64) []byte) {
	r.Helper()
	for range count {
		r.must(r.server.(logServer).Append(r.ctx, r.pings.name, form(r.sent.Add(1)-1)))
	}
}

// expectRest checks that the app answers each ping that it has not yet, and none twice before those.
func (r *rig) expectRest() {
	r.Helper()
	from, err := client.Subscribe(r.ctx, r.addresses(), echo.Pongs.Name(), client.Options{Name: "test", After: r.lastPong})
	r.must(err)
	defer from.Close()
	r.must(r.take(from, r.sent.Load()-uint64(len(r.handled)), false))
	r.lastPong = from.Position()
}

var tokenPattern = regexp.MustCompile(`resume=(\w+):CHOICE`)

// awaitDoubt returns the token of the doubt that an app logs.
func (r *rig) awaitDoubt(why string) string {
	r.Helper()
	r.awaitLog(why)
	_, rest, _ := strings.Cut(r.log.String(), why)
	found := tokenPattern.FindStringSubmatch(rest)
	if found == nil {
		r.Fatal("the log offers no choice")
	}
	return found[1]
}

// copiedLog replaces the log with a copy, to which the broker gives another id or creation time.
func copiedLog(r *rig) {
	log := r.server.(logServer)
	n := r.startAlone("echo", r.consuming())
	r.appendPings(4, stampedPing)
	r.expectRest()
	r.must(n.Stop())

	r.must(log.Remake(r.ctx, r.pings.name))
	for number := range uint64(2) {
		r.must(log.Append(r.ctx, r.pings.name, stampedPing(number)))
	}
	r.must(n.Start())
	r.awaitDoubt("ends before record 4")
	for number := range uint64(2) {
		r.must(log.Append(r.ctx, r.pings.name, stampedPing(2+number)))
	}
	r.appendPings(2, stampedPing)
	r.expectRest()
}

// remadeLog makes the log again under an app that is running, and then under one that is not, with more records than it had.
func remadeLog(r *rig) {
	log := r.server.(logServer)
	n := r.startAlone("echo", r.consuming())
	r.appendPings(3, plainPing)
	r.expectRest()

	r.must(log.Remake(r.ctx, r.pings.name))
	r.appendPings(2, plainPing)
	r.expectRest()

	n.Kill()
	r.must(log.Remake(r.ctx, r.pings.name))
	r.appendPings(4, plainPing)
	r.must(n.Start())
	r.expectRest()
}

// newOwnRig has a broker of one server that no other test uses, and returns its folder.
func newOwnRig(t *testing.T, kind Kind) (*rig, string) {
	launchtest.Need(t, kind.Find())
	dir := filepath.Join(t.TempDir(), "broker")
	group, ctx, _ := newGroup(t)
	var server Server
	var err error
	if kind.Name == "nats" {
		server, err = StartNATS(ctx, group, dir, 1)
	} else {
		server, err = kind.Start(ctx, group, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return newRig(t, kind, server), dir
}

func onEachLog(t *testing.T, test func(r *rig, brokerDir string)) {
	t.Parallel()
	for _, kind := range All() {
		if kind.Log {
			t.Run(kind.Name, func(t *testing.T) {
				t.Parallel()
				test(newOwnRig(t, kind))
			})
		}
	}
}

func TestABrokerThatReusesLostNumbersStopsTheAppUntilAnOperatorChooses(t *testing.T) {
	onEachLog(t, func(r *rig, dir string) {
		log := r.server.(logServer)
		saved := filepath.Join(r.dir, "saved")
		restore := func() error { return errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(saved))) }
		r.appendPings(2, plainPing)
		r.must(log.WhileDown(r.ctx, func() error { return os.CopyFS(saved, os.DirFS(dir)) }))
		r.appendPings(2, plainPing)
		n := r.startAlone("echo", r.consuming())
		r.expectRest()
		n.Kill()

		r.must(log.WhileDown(r.ctx, restore))
		r.appendPings(3, plainPing)
		r.must(n.Start())
		token := r.awaitDoubt("record 4 is not the one that was read")
		r.awaitStatus(func(status admin.Status) bool { return status.Processed == 0 })
		r.must(n.Stop())
		r.pings = r.pings.with("resume=" + token + ":newer")
		r.startAlone("echo", r.consuming())
		r.expectRest()

		// The app is running this time, and the old choice is still in its URL.
		r.must(log.WhileDown(r.ctx, restore))
		if r.awaitDoubt("ends before record 5") == token {
			r.Error("a second loss has the first one's token")
		}
	})
}

// The last release stored a watermark with no proof.
func TestAWatermarkWithNoProofResumesAndGainsOne(t *testing.T) {
	onEachLog(t, func(r *rig, _ string) {
		log := r.server.(logServer)
		for range 2 {
			r.must(log.Append(r.ctx, r.pings.name, stampedPing(99)))
		}
		n := r.startAlone("echo", nil)
		r.storeBareWatermarks(2)
		r.must(n.Stop())
		n = r.startAlone("echo", r.consuming())
		r.appendPings(1, stampedPing)
		r.expectRest()
		r.must(n.Stop())

		r.must(log.Remake(r.ctx, r.pings.name))
		for _, number := range []uint64{99, 99, 0} {
			r.must(log.Append(r.ctx, r.pings.name, stampedPing(number)))
		}
		r.appendPings(1, stampedPing)
		r.must(n.Start())
		r.expectRest()
	})
}

// storeBareWatermarks puts the app past some records, as the last release would have.
func (r *rig) storeBareWatermarks(count int) {
	pings := r.channel(r.pings, "pings")
	from, err := pings.Subscribe(r.ctx, fabric.Options{})
	r.must(err)
	defer from.Close()
	for range count {
		_, err = from.Next(r.ctx)
		r.must(err)
	}
	for lane, watermark := range from.Marks() {
		if strings.Contains(lane, "#") {
			continue
		}
		to, err := client.Forward(r.ctx, r.addresses(), echo.Pings.Name(), client.Options{Name: pings.Source() + "#" + lane})
		r.must(err)
		to.Pass(watermark)
		r.must(to.Close(r.ctx))
	}
}

func (r *rig) restartWith(n *launch.Node, flags []string) *launch.Node {
	r.must(n.Stop())
	return r.startAlone("echo", flags)
}
