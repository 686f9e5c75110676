package register_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

type countedProbes struct {
	register.Memory
	probes  int
	refusal error
}

func (c *countedProbes) Probe() error {
	c.probes++
	return c.refusal
}

func TestProbesAreRareAndWithholdNoNews(t *testing.T) {
	witness := new(countedProbes)
	r := register.NewProbed(witness)
	_, err := r.Swap(register.Value{}, value(1, "a"))
	must(t, err)
	for range 39 {
		_, err := r.Read()
		must(t, err)
	}
	if witness.probes != 3 {
		t.Errorf("39 reads made %d probes", witness.probes)
	}
	witness.refusal = errors.New("full")
	for range 2 {
		_, err := r.Read()
		wantError(t, err, "could not take a swap: full")
	}
	witness.Value = value(2, "b")
	if got, err := r.Read(); got != witness.Value {
		t.Errorf("a deposed primary read %+v, error %v", got, err)
	}
	_, err = r.Read()
	wantError(t, err, "full")
	witness.refusal = nil
	_, err = r.Read()
	must(t, err)
}

func TestAProbeWithNoClearAnswerIsNoRefusal(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"hung up":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"unavailable": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		address := serve(t, handler)
		if err := errors.Join(register.NewRemote(address, "p", secure.Credentials{}).Probe(), openEtcd(t, "p", plain, address).Probe()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFolderThatIsFullOrReadOnlyFailsTheProbe(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	onSmallDisk := []string{"unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=64k small "$0" && exec "$@"`, dir}
	launchtest.Need(t, exec.CommandContext(ctx, onSmallDisk[0], append(onSmallDisk[1:], "true")...).Run())
	addresses, err := group.Addresses(1)
	must(t, err)
	service, err := group.StartServer(ctx, "witness", addresses[0], append(onSmallDisk, os.Args[0], "witness", dir, addresses[0])...)
	must(t, err)
	inside := fmt.Sprint("/proc/", service.PID(), "/root", dir)
	remote, file := register.NewRemote(addresses[0], "p", secure.Credentials{}), register.NewFile(inside, "p")
	swap(ctx, t, remote, register.Value{}, value(1, "a"))
	expect := func(words string) {
		t.Helper()
		for _, r := range []register.Prober{remote, file} {
			if held := awaitRead(ctx, t, r); held != value(1, "a") {
				t.Errorf("it holds %+v", held)
			}
			must(t, launch.Until(ctx, words, func() bool { return strings.Contains(fmt.Sprint(r.Probe()), words) }))
		}
	}
	expect("<nil>")

	filler := filepath.Join(inside, "filler")
	wantError(t, os.WriteFile(filler, make([]byte, 1<<20), 0o600), "no space")
	expect("no space left on device")
	must(t, os.Remove(filler))
	expect("<nil>")
	if left, _ := filepath.Glob(filepath.Join(inside, "*", "*")); len(left) > 0 {
		t.Errorf("the probes left %q", left)
	}

	output, err := exec.CommandContext(ctx, "nsenter", "--target", fmt.Sprint(service.PID()), "--user", "--mount", "--preserve-credentials", "mount", "-o", "remount,bind,ro", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	expect("read-only file system")
}

func TestAPairReportsEtcdsAlarmBeforeAFailoverNeedsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := startCluster(t, 1, "http://", "--quota-backend-bytes=1000000")
	awaitRead(c.ctx, t, openEtcd(t, "any", plain, c.clients...))
	var log launchtest.Log
	group, ctx := launch.NewGroup(c.ctx, &log)
	t.Cleanup(group.Close)
	pair, err := group.NewPair("p", dir, os.Args[0], "node", "--witness=etcd://"+c.clients[0]+"/tandem", "--timeout=300ms")
	must(t, err)
	must(t, pair.Start(ctx))

	// A put that would pass the quota raises the alarm.
	put := exec.CommandContext(ctx, filepath.Join(filepath.Dir(c.etcd), "etcdctl"), "--endpoints", c.clients[0], "put", "large")
	put.Stdin = strings.NewReader(strings.Repeat("x", 1_100_000))
	if put.Run() == nil || !strings.Contains(c.control("alarm", "list"), "NOSPACE") {
		t.Fatal("etcd has raised no alarm")
	}
	for _, node := range pair {
		must(t, node.Await(ctx, func(s admin.Status) bool { return strings.Contains(s.WitnessTrouble, "etcdctl alarm disarm") }))
	}
	must(t, launch.Until(ctx, "the log", func() bool { return strings.Contains(log.String(), "database space exceeded") }))

	c.control("alarm", "disarm")
	for _, node := range pair {
		must(t, node.Await(ctx, func(s admin.Status) bool { return s.WitnessTrouble == "" }))
	}
	primary, _, err := pair.Roles(ctx)
	must(t, err)
	primary.Kill()
	adds, err := counter.Adds.Connect(ctx, pair.Addresses(), client.Options{})
	must(t, err)
	defer adds.Close()
	must(t, launch.Await(ctx, "a failover", func(ctx context.Context) error {
		_, err := adds.Add(ctx, &counter.Add{Name: "n", Amount: 1})
		return err
	}))
}
