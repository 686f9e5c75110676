package fabrics

import (
	"crypto/rand"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/transport/client"
)

// noise is padding that no broker can compress.
func noise(bytes int) []byte {
	padding := make([]byte, bytes)
	_, _ = rand.Read(padding) // it never fails
	return padding
}

// slowLink puts a backlog of 4 MiB behind 2 Mbit/s, which would take 17 s. Its first 200 KB
// must get through to the broker and on to the app. Then the link recovers, to save the time.
func slowLink(r *rig) {
	const count, each = 400, 10_000
	link := new(throttle)
	r.connectSlowly(link)
	n := r.startAlone("echo", r.consuming())
	from := r.subscribeDirectly(nil)
	var s sender
	if r.server == nil {
		direct, err := client.Dial(r.ctx, r.proxy(link, n.Address), echo.Pings.Name(), client.Options{Logger: r.logger()})
		r.must(err)
		r.Cleanup(func() { _ = direct.Close(r.ctx) })
		s = direct
	} else {
		s = r.dial()
	}
	for range count {
		r.must(r.send(s, 1, echo.Ping{Padding: noise(each)}))
	}
	r.must(r.take(from, count/20, true))
	link.lifted.Store(true)
	r.expectAll(s, from)
}

func (r *rig) connectSlowly(link *throttle) {
	switch r.server.(type) {
	case nil:
	case *kfakeServer: // its clients go to the address that it advertises, so no proxy would be used
		r.startKfake(kfake.ListenFn(link.listen))
		r.pings = r.newTopic()
	default:
		r.pings = r.behind(link, r.pings)
	}
}
