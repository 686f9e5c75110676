package rest_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/rest"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/client"
)

// testOutages starts the pairs itself, since serve would bring back what it kills.
func testOutages(t *testing.T, program string) {
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	start := func(role string, flags ...string) launch.Pair {
		pair := must(group.NewPair(role, dir, append([]string{program, role, "--log-level=error"}, flags...)...))
		if err := pair.Start(ctx); err != nil {
			t.Fatal(err)
		}
		return pair
	}
	master := start("master")
	processor := start("processor", "--subscribe=definitions="+master.Addresses())
	receiver := start("receiver", "--subscribe=alerts="+processor.Addresses())
	connect := func() *remote.System {
		system := must(remote.Connect(ctx, remote.Addresses{Master: master.Addresses(), Processor: processor.Addresses(), Receiver: receiver.Addresses()}, client.Options{}))
		t.Cleanup(system.Close)
		return system
	}
	console := httptest.NewServer(rest.New(connect()))
	defer console.Close()
	u := newUser(t, console.URL, "")

	importThroughFailover(u, master)
	breakAnExport(u, connect())

	for _, node := range append(processor[:], receiver[:]...) {
		node.Kill()
	}
	var requests sync.WaitGroup
	requests.Go(func() { u.do(`PUT routes/late {"geometry":`+line(1)+`}`, 503, `"outcome":"saved"`) })
	requests.Go(func() { u.do(`PUT vehicles/late {}`, 503, "nothing was changed", `"outcome":"unchanged"`) })
	requests.Go(func() { u.do(`GET alerts.csv`, 503, "no primary") })
	requests.Wait()
	u.do(`GET routes/late`, 200)
}

func importThroughFailover(u user, master launch.Pair) {
	primary, _, err := master.Roles(u.Context())
	if err != nil {
		u.Fatal(err)
	}
	var importing sync.WaitGroup
	importing.Go(func() { u.do("POST zones/import?radius_m=30 "+circles(20_000), 200, `"notes":[]`) }) // one sent twice would be noted
	err = launch.Await(u.Context(), "the import to begin", func(ctx context.Context) error {
		_, err := u.client.Zones().Get(ctx, "c0")
		return err
	})
	primary.Kill()
	if importing.Wait(); err != nil {
		u.Fatal(err)
	}
	u.do("GET status", 200, `"zones":20000,"alerts":0,"places_version":20000`)
}

// cutter calls a function as an answer begins.
type cutter struct {
	http.ResponseWriter
	cut func()
}

func (c cutter) Write(data []byte) (int, error) {
	c.cut()
	return c.ResponseWriter.Write(data)
}

func breakAnExport(u user, system *remote.System) {
	handler, cut := rest.New(system), sync.OnceFunc(system.Close)
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(cutter{w, cut}, r) }))
	defer console.Close()
	var file strings.Builder
	if err := newUser(u.T, console.URL, "").client.Zones().Export(u.Context(), &file); !errors.Is(err, io.ErrUnexpectedEOF) || file.Len() == 0 {
		u.Errorf("got %d bytes and the error %v", file.Len(), err)
	}
}
