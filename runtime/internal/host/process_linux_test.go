package host_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

var otherBuild = flag.String("node", "", "run this build of the test app tally, such as an earlier release's")

// unknownType makes a message a dead letter.
const unknownType = 9999

// process is a node in a process of its own.
type process struct {
	*launch.Node
	t    *testing.T
	ctx  context.Context
	http string
}

// tallyCommand runs the test app tally, under a command that sets its limits.
func tallyCommand(t *testing.T, under []string, flags ...string) []string {
	program := *otherBuild
	if program == "" {
		program = launchtest.Build(t, "../../../internal/testapps/tally/node")
	}
	return slices.Concat(under, []string{program, "keeper", "--log-level=warn"}, flags)
}

// startProcess starts a node alone.
func startProcess(t *testing.T, dir string, under ...string) *process {
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(1)
	must(t, err)
	node, err := group.StartAlone(ctx, "tally", dir, tallyCommand(t, under, "--http", addresses[0])...)
	must(t, err)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(cancel)
	return &process{Node: node, t: t, ctx: ctx, http: addresses[0]}
}

func (p *process) awaitStatus(what string, met func(admin.Status) bool) {
	p.t.Helper()
	must(p.t, launch.Until(p.ctx, what, func() bool {
		status, err := p.Admin.Status(p.ctx)
		return err == nil && met(status)
	}))
}

// bump makes one write, on a new connection.
func (p *process) bump() {
	p.t.Helper()
	calls, err := tally.Calls.Connect(p.ctx, p.Address, client.Options{})
	must(p.t, err)
	defer calls.Close()
	_, err = calls.Bump(p.ctx, &tally.Bump{})
	must(p.t, err)
}

// expectHTTP makes one request on a new connection, which must be answered sooner than a server gives up on an idle one.
func (p *process) expectHTTP(method, url, body string, status int, text string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.ctx, method, "http://"+url, strings.NewReader(body))
	must(p.t, err)
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 4 * time.Second}).Do(request)
	must(p.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(answer), text) {
		p.t.Fatalf("%s %s: got %d %.300s, error %v; want %d and %q", method, url, response.StatusCode, answer, err, status, text)
	}
}

func (p *process) expectService() {
	p.t.Helper()
	p.expectHTTP("GET", p.Admin.Address+"/healthz", "", http.StatusOK, "ok")
	p.expectHTTP("POST", p.http+"/channels/calls/Bump", "{}", http.StatusOK, "count")
	p.bump()
}

func (p *process) expectSnapshot() {
	p.t.Helper()
	before, err := p.Admin.Status(p.ctx)
	must(p.t, err)
	p.expectHTTP("POST", p.Admin.Address+"/snapshot", "", http.StatusNoContent, "")
	p.awaitStatus("a snapshot", func(s admin.Status) bool { return s.HashRecord > before.HashRecord && !s.Snapshotting })
	after, err := p.Admin.Status(p.ctx)
	if err != nil || after.JournalBytes >= before.JournalBytes || after.Reloads > 0 {
		p.t.Fatalf("no snapshot was stored: %+v, error %v", after, err)
	}
}

func TestIdleConnectionsMakeWayAtTheLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	p := startProcess(t, t.TempDir(), launchtest.UnderLimit(t, "--nofile=1024")...)
	for _, idle := range []struct{ address, sent string }{
		{p.http, "GET /model HTTP/1.1\r\nHost: localhost\r\n\r\n"},
		{p.http, "POST /channels/calls/Bump HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"},
		{p.Admin.Address, ""},
		{p.Address, ""},
	} {
		launchtest.HalfSend(t, idle.address, 1100, []byte(idle.sent))
		p.expectService()
		p.expectSnapshot()
	}
}

func TestBusyClientsLeaveFilesForThePeerAndForProbes(t *testing.T) {
	t.Parallel()
	group, ctx := launchtest.NewGroup(t)
	pair, err := group.NewPair("tally", t.TempDir(), tallyCommand(t, launchtest.UnderLimit(t, "--nofile=256"), "--timeout=3s")...)
	must(t, err)
	must(t, pair.Start(ctx))
	primary, backup, err := pair.Roles(ctx)
	must(t, err)
	p := &process{Node: primary, t: t, ctx: bounded(t)}
	p.bump()
	backup.Kill()
	p.bump()
	var refusal error
	for i := 0; refusal == nil; i++ {
		conn := rawConn(t, p.Address, secure.Credentials{})
		must(t, conn.SetDeadline(time.Now().Add(4*time.Second)))
		refusal = answerTo(conn, callerHello(i))
	}
	expectError(t, refusal, "limit on open files")
	p.expectHTTP("GET", p.Admin.Address+"/healthz", "", http.StatusOK, "ok")
	p.expectSnapshot()
	must(t, backup.Start())
	p.awaitStatus("the backup to join", func(s admin.Status) bool { return s.Paired })
}

func callerHello(instance int) []byte {
	return frame.Hello{Mode: frame.Call, Model: "tally", Channel: "calls", Name: "caller", Instance: uint64(instance)}.AppendTo(nil)
}

func TestHalfSentBodiesStayUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	p := startProcess(t, t.TempDir(), launchtest.UnderMemoryCap(t, 448)...)
	const bodyBytes = 8 << 20
	header := fmt.Sprintf("POST /channels/calls/Bump HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", bodyBytes)
	launchtest.HalfSend(t, p.http, 100, []byte(header), make([]byte, bodyBytes-1))
	p.expectService()
	p.expectHTTP("POST", p.http+"/channels/calls/Bump", "{}"+strings.Repeat(" ", 100<<10), http.StatusOK, "count")
}

func TestHalfSentFramesStayUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	p := startProcess(t, t.TempDir(), launchtest.UnderMemoryCap(t, 448)...)
	unfinished := block.Append(nil, frame.KindRequest, make([]byte, 120<<10))
	var callers [250]net.Conn
	for round := range 14 {
		for i := range callers {
			callers[i] = rawConn(t, p.Address, secure.Credentials{})
			_, err := callers[i].Write(callerHello(round*len(callers) + i))
			must(t, err)
		}
		for _, conn := range callers {
			must(t, answerTo(conn, nil))
			_, err := conn.Write(unfinished[:len(unfinished)-1])
			must(t, err)
		}
	}
	p.expectService()
}

func TestANodeServesWhileItsSpillIsStalled(t *testing.T) {
	t.Parallel()
	const letters = 24
	p := startProcess(t, t.TempDir())

	// Whoever opens a file for writing waits while another process holds a lease on it.
	path := filepath.Join(p.Dir, "spill", "0-1")
	must(t, os.WriteFile(path, nil, 0o600))
	leased, err := os.Open(path)
	must(t, err)
	defer leased.Close()
	_, err = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	launchtest.Need(t, err)

	sender, err := client.Dial(p.ctx, p.Address, tally.Adds.Name(), client.Options{})
	must(t, err)
	for range letters {
		must(t, sender.Send(p.ctx, unknownType, make([]byte, 1<<20)))
	}
	must(t, sender.Close(p.ctx))
	must(t, launch.Until(p.ctx, "the spill to meet the lease", func() bool {
		lease, _ := unix.FcntlInt(leased.Fd(), unix.F_GETLEASE, 0) // it is F_UNLCK once somebody waits
		return lease == unix.F_UNLCK
	}))
	p.expectService()
	if info, err := leased.Stat(); err != nil || info.Size() > 0 {
		t.Fatalf("the node went on only once the system had broken the lease; error %v", err)
	}
	must(t, leased.Close())
	must(t, launch.Until(p.ctx, "the spill", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 6<<20
	}))

	// The later letters now have to be read back, to be listed or discarded.
	manager, err := client.Manage(p.ctx, p.Address, client.Channel{Name: transport.DeadLetters}, client.Options{})
	must(t, err)
	defer manager.Close()
	var listed []transport.Position
	for after := (transport.Position{}); len(listed) < letters; after = listed[len(listed)-1] {
		page, err := manager.List(p.ctx, after)
		must(t, err)
		if len(page) == 0 {
			t.Fatalf("the list ends after %d letters", len(listed))
		}
		for _, letter := range page {
			listed = append(listed, letter.Position)
		}
	}
	for _, letter := range slices.Backward(listed) {
		must(t, manager.Discard(p.ctx, letter))
	}
	must(t, launch.Until(p.ctx, "the spill to be deleted", func() bool {
		_, err := os.Stat(path)
		return os.IsNotExist(err)
	}))
}

func TestAFullDiskIsReportedUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	onSmallDisk := []string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=8m small "$0" && exec "$@"`, dir}
	launchtest.Need(t, exec.CommandContext(t.Context(), onSmallDisk[0], append(onSmallDisk[1:], "true")...).Run())
	p := startProcess(t, dir, onSmallDisk...)
	ballast := filepath.Join(fmt.Sprintf("/proc/%d/root", p.PID()), dir, "ballast")
	hasRoom := func(s admin.Status) bool {
		return s.Role == admin.Primary && s.Storage.DiskFull == "" && s.Storage.FreeBytes != nil
	}
	says := func(role admin.Role, text string) func(admin.Status) bool {
		return func(s admin.Status) bool { return s.Role == role && strings.Contains(s.Storage.DiskFull, text) }
	}
	sender, err := client.Dial(p.ctx, p.Address, tally.Adds.Name(), client.Options{})
	must(t, err)
	must(t, sender.Send(p.ctx, unknownType, make([]byte, 2<<20))) // as a dead letter, it makes a snapshot large
	must(t, sender.Flush(p.ctx))
	p.awaitStatus("room", hasRoom)

	must(t, os.WriteFile(ballast, make([]byte, 4<<20+512<<10), 0o600))
	p.expectHTTP("POST", p.Admin.Address+"/snapshot", "", http.StatusNoContent, "")
	p.awaitStatus("a snapshot to find no room", says(admin.Primary, "a snapshot could not be stored"))
	p.expectHTTP("GET", p.Admin.Address+"/readyz", "", http.StatusOK, "ok")

	expectError(t, os.WriteFile(ballast, make([]byte, 8<<20), 0o600), "no space left")
	must(t, sender.Send(p.ctx, unknownType, make([]byte, 100<<10)))
	p.awaitStatus("the node to wait for room", says(admin.Waiting, "no space left on device"))
	p.expectHTTP("GET", p.Admin.Address+"/metrics", "", http.StatusOK, "\ntandem_disk_full 1\n")
	p.expectHTTP("GET", p.Admin.Address+"/readyz", "", http.StatusServiceUnavailable, "no")
	p.expectHTTP("GET", p.Admin.Address+"/healthz", "", http.StatusOK, "ok")

	must(t, os.Remove(ballast))
	must(t, sender.Close(p.ctx))
	p.awaitStatus("room again", hasRoom)
}

func TestANodeServesWhileItsLogIsBlocked(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "log")
	must(t, unix.Mkfifo(pipe, 0o600))
	fd, err := unix.Open(pipe, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(fd)
	for err == nil {
		_, err = unix.Write(fd, make([]byte, 4096))
	}
	p := startProcess(t, t.TempDir(), "sh", "-c", `exec "$@" 2>"$0"`, pipe)
	sender, err := client.Dial(p.ctx, p.Address, tally.Adds.Name(), client.Options{})
	must(t, err)
	must(t, sender.Send(p.ctx, unknownType, nil)) // which the node's goroutine logs
	must(t, sender.Close(p.ctx))
	p.expectService()
	must(t, p.Stop())
}
