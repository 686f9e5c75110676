package host_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

var otherBuild = flag.String("node", "", "run this build of the test app tally, such as an earlier release's")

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
