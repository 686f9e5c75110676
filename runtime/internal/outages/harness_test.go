//go:build linux

package outages

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/client"
)

var must = testkit.Must

func TestMain(m *testing.M) {
	launchtest.Main(m, func() {
		os.Args = os.Args[1:]
		app.Main(func() *hazard.Handlers { return new(hazard.Handlers) })
	})
}

// pair is two nodes under a supervisor that starts each again as soon as it ends.
type pair struct {
	t         *testing.T
	ctx       context.Context
	log       launchtest.Log
	addresses string
	admins    [2]admin.Node
	processes [2]atomic.Pointer[os.Process]
	deaths    atomic.Int32
}

// startPair starts each node through a shell, after the commands in setup.
func startPair(t *testing.T, setup string, flags ...string) *pair {
	t.Parallel()
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	ports, err := group.Addresses(4)
	must(t, err)
	p := &pair{t: t, ctx: ctx, addresses: ports[0] + "," + ports[1]}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the nodes' log:\n%.30000s", p.log.String())
		}
	})
	for i := range p.admins {
		p.admins[i].Address = ports[2+i]
		p.supervise(i, append([]string{
			"-c", setup + `exec "$0" "$@"`, os.Args[0], "node",
			"--data", filepath.Join(dir, fmt.Sprint(i)), "--listen", ports[i], "--peer", ports[1-i], "--admin", ports[2+i], "--log-format", "text",
		}, flags...))
	}
	p.primary()
	return p
}

func (p *pair) supervise(i int, args []string) {
	ended := make(chan struct{})
	p.t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for p.t.Context().Err() == nil {
			command := exec.CommandContext(p.t.Context(), "sh", args...)
			command.Stderr = &p.log
			if command.Start() != nil {
				return
			}
			p.processes[i].Store(command.Process)
			_ = command.Wait() // every end counts
			p.deaths.Add(1)
		}
	}()
}

// primary waits until the pair is in sync, and returns the index of its primary.
func (p *pair) primary() (index int) {
	p.t.Helper()
	p.await("a pair in sync", func() bool {
		for index = range p.admins {
			status, err := p.admins[index].Status(p.ctx)
			if err == nil && status.Role == admin.Primary && status.Paired {
				return true
			}
		}
		return false
	})
	return index
}

func (p *pair) await(what string, condition func() bool) {
	p.t.Helper()
	must(p.t, launch.Until(p.ctx, what, condition))
}

func (p *pair) awaitLog(text string) {
	p.t.Helper()
	p.await("a log of "+text, func() bool { return strings.Contains(p.log.String(), text) })
}

func (p *pair) caller() hazard.WorkCaller {
	p.t.Helper()
	caller, err := hazard.Work.Connect(p.ctx, p.addresses, client.Options{})
	must(p.t, err)
	p.t.Cleanup(caller.Close)
	return caller
}

func (p *pair) expectCount(want int64) {
	p.t.Helper()
	total, err := p.caller().Peek(p.ctx, &hazard.Peek{})
	must(p.t, err)
	if total.Count != want {
		p.t.Errorf("the count is %d, want %d", total.Count, want)
	}
}

func (p *pair) deadLetters() (causes []string) {
	p.t.Helper()
	must(p.t, p.admins[p.primary()].DeadLetters(p.ctx, func(letter admin.DeadLetter) error {
		causes = append(causes, letter.Cause)
		return nil
	}))
	return causes
}

func (p *pair) timers() (timers []admin.Timer) {
	p.t.Helper()
	must(p.t, p.admins[p.primary()].Timers(p.ctx, "Count", func(timer admin.Timer) error {
		timers = append(timers, timer)
		return nil
	}))
	return timers
}

// get returns the status and the body of a page of the primary's admin endpoint.
func (p *pair) get(path string) (int, string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.ctx, http.MethodGet, "http://"+p.admins[p.primary()].Address+path, nil)
	must(p.t, err)
	response, err := new(http.Transport).RoundTrip(request)
	must(p.t, err)
	defer response.Body.Close()
	var body strings.Builder
	must(p.t, response.Write(&body))
	return response.StatusCode, body.String()
}
