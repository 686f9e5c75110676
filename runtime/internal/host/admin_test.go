package host_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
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

func TestProfilesAreServedForABoundedTime(t *testing.T) {
	const gzipped = "\x1f\x8b"
	n := newNode(t, false).start()
	for page, want := range map[string]string{
		"profile?seconds=1": gzipped, "mutex?seconds=1": gzipped, "block?seconds=1": gzipped, "trace": "go 1.",
		"heap?gc=1": gzipped, "allocs": gzipped, "goroutine": gzipped, "goroutine?debug=2": "goroutine ",
		"profile?seconds=301": "seconds must be from 1 to 300", "trace?seconds=soon": "seconds must",
		"heap?seconds=1": "this profile takes no seconds", "heap?debug=x": "debug must",
	} {
		if _, body := n.get("/debug/pprof/" + page); !strings.HasPrefix(body, want) {
			t.Errorf("%s: got %.40q", page, body)
		}
	}
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/debug/pprof/heap", nil)); pattern != "" {
		t.Errorf("the default mux has %s", pattern)
	}
}
