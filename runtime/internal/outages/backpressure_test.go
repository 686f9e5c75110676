//go:build linux

package outages

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/client"
)

const fullChannel = "channel all is full of unread messages"

// flood sends messages that add 20 MiB to a channel, and returns how many.
func (p *pair) flood(latest bool) (sender interface{ Flush(context.Context) error }, count int64) {
	p.t.Helper()
	s, err := hazard.Work.Dial(p.ctx, p.addresses, client.Options{})
	must(p.t, err)
	const messages = 1280
	for range messages {
		must(p.t, s.Send(p.ctx, &hazard.Publish{Bytes: 16 << 10, Latest: latest}))
	}
	return s, messages
}

func (p *pair) awaitUnready() {
	p.t.Helper()
	p.await("a primary that is not ready", func() bool {
		status, _ := p.get("/readyz")
		return status == http.StatusServiceUnavailable
	})
}

func TestAnUnreadChannelHoldsOnlySendersThatWouldAddToIt(t *testing.T) {
	p := startPair(t, "")
	held, flooded := p.flood(false)
	p.awaitUnready()

	caller := p.caller()
	before, err := caller.Peek(p.ctx, &hazard.Peek{})
	must(t, err)
	other, err := hazard.Work.Dial(p.ctx, p.addresses, client.Options{})
	must(t, err)
	must(t, other.Send(p.ctx, &hazard.Count{}))
	must(t, other.Send(p.ctx, &hazard.Publish{Latest: true}))
	must(t, other.Send(p.ctx, &hazard.Schedule{After: time.Millisecond}))
	must(t, other.Close(p.ctx))
	must(t, caller.Publish(p.ctx, &hazard.Publish{}))
	p.await("the timer", func() bool { return len(p.timers()) == 0 })
	p.expectCount(before.Count + 4)

	brief, cancel := context.WithTimeout(p.ctx, 300*time.Millisecond)
	defer cancel()
	testkit.ExpectError(t, held.Flush(brief), fullChannel)
	for path, want := range map[string]string{
		"/status": `"held_by":["` + fullChannel, "/metrics": `tandem_held{reason="` + fullChannel + `"} 1`, "/readyz?require=primary": "200 OK",
	} {
		if _, page := p.get(path); !strings.Contains(page, want) {
			t.Errorf("%s lacks %s:\n%s", path, want, page)
		}
	}

	reader, err := hazard.All.Subscribe(p.ctx, p.addresses, client.Options{})
	must(t, err)
	defer reader.Close()
	for range flooded + 1 {
		_, err := reader.Next(p.ctx)
		must(t, err)
		reader.Ack()
	}
	must(t, held.Flush(p.ctx))
	p.expectCount(flooded + 4)
	p.await("readiness", func() bool {
		status, _ := p.get("/readyz")
		return status == http.StatusOK
	})
}

func TestASubscriberThatFeedsTheAppBeforeItAcksGoesOn(t *testing.T) {
	p := startPair(t, "")
	p.flood(false)
	p.awaitUnready()
	caller := p.caller()
	sender, err := hazard.Work.Dial(p.ctx, p.addresses, client.Options{})
	must(t, err)
	reader, err := hazard.All.Subscribe(p.ctx, p.addresses, client.Options{})
	must(t, err)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	for range 100 {
		_, err := reader.Next(ctx)
		must(t, err)
		_, err = caller.Peek(ctx, &hazard.Peek{})
		must(t, err)
		must(t, caller.Publish(ctx, &hazard.Publish{}))
		must(t, sender.Send(ctx, &hazard.Publish{}))
		must(t, sender.Flush(ctx))
		reader.Ack()
	}
}

func TestAChannelThatKeepsItsLatestHoldsNobody(t *testing.T) {
	p := startPair(t, "")
	sender, flooded := p.flood(true)
	must(t, sender.Flush(p.ctx))
	p.await("the trim", func() bool {
		_, page := p.get("/metrics")
		return strings.Contains(page, `tandem_outbox_messages{channel="latest"} 100`+"\n")
	})
	must(t, p.processes[p.primary()].Load().Kill())
	reader, err := hazard.Latest.Subscribe(p.ctx, p.addresses, client.Options{})
	must(t, err)
	defer reader.Close()
	for want := flooded - 99; want <= flooded; want++ {
		m, err := reader.Next(p.ctx)
		must(t, err)
		if got := m.(*hazard.Total).Count; got != want {
			t.Fatalf("message %d came when %d was due", got, want)
		}
	}
}
