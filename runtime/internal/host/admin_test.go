package host_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
)

func TestASlowHandlerShowsInItsStage(t *testing.T) {
	const delay = 30 * time.Millisecond
	n := newNode(t, false)
	n.Bind = handling(func(*app.Tx, uint32, []byte) error {
		time.Sleep(delay)
		return nil
	})
	orders := dial(t, n.start().address, "")
	deposit(t, orders, 1)
	must(t, orders.Flush(bounded(t)))
	stages := n.status().Stages
	for _, stage := range []admin.Latency{stages.Receive, stages.Replicate, stages.Release} {
		if stage.Count == 0 || stage.Count > stages.Process.Count || stages.Process.Max < delay.Microseconds() {
			t.Errorf("got %+v", stages)
		}
	}
}

func TestAProfileIsServedForABoundedTime(t *testing.T) {
	n := newNode(t, false).start()
	for seconds, want := range map[string]string{"1": "\x1f\x8b", "301": "seconds must be from 1 to 300", "soon": "seconds must"} { // a profile is gzipped
		request, err := http.NewRequestWithContext(bounded(t), http.MethodGet, "http://"+n.admin.Address+"/debug/pprof/profile?seconds="+seconds, nil)
		must(t, err)
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !bytes.HasPrefix(body, []byte(want)) {
			t.Errorf("%s seconds: got %.40q, error %v", seconds, body, err)
		}
	}
}
