package nsq

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/fabric"
)

func TestAReaderGivesWayToLowLimits(t *testing.T) {
	r := newRig(t, 1, "--max-msg-timeout=3s", "--max-heartbeat-interval=2s", "--max-rdy-count=2")
	for _, flush := range []string{"1", "24", "25"} {
		url := r.Addresses() + "/t" + flush + "?flush-ms=" + flush
		reader := r.open(url)
		for _, body := range []string{"a", "b", "c"} {
			r.must(r.publish(url, body))
			r.expect(reader, body)
			r.must(reader.Ack(1))
		}
	}
}

func TestAWriterLearnsLowLimits(t *testing.T) {
	r := newRig(t, 1, "--max-body-size=500", "--max-msg-size=1000")
	bodies := append(slices.Repeat([]string{"small"}, 200), strings.Repeat("x", 1000))
	var messages []fabric.Outgoing
	for _, body := range slices.Concat(bodies, []string{strings.Repeat("y", 1001), "after"}) {
		messages = append(messages, fabric.Outgoing{Body: []byte(body)})
	}
	topic := r.topic(r.Addresses() + "/t")
	var failure error
	for range 3 { // one connection learns each limit
		w, err := topic.NewWriter(r.ctx, "p")
		r.must(err)
		for failure = nil; failure == nil; {
			var held int
			held, failure = w.Write(r.ctx, messages)
			messages = messages[held:]
		}
		w.Close()
	}
	if len(messages) != 2 || !errors.Is(failure, fabric.ErrTooLarge) || !strings.Contains(failure.Error(), "--max-msg-size is 1000") {
		t.Errorf("%d messages are left, with error %v", len(messages), failure)
	}
	r.expect(r.open(r.Addresses()+"/t"), bodies...)
}

func TestABacklogOnASlowLinkDoesNotTimeOutOnItsWay(t *testing.T) {
	const count, bodyBytes, seconds = 200, 4 << 10, 4
	r := newRig(t, 1)
	// An nsqd looks for timeouts in a new channel only after five seconds, or a restart.
	r.must(errors.Join(r.Create(r.ctx, "t", "c"), r.Daemons[0].Stop(), r.Daemons[0].Start(r.ctx)))
	var bodies []string
	for i := range count {
		bodies = append(bodies, fmt.Sprintf("%0*d", bodyBytes, i))
	}
	r.must(r.publish(r.Addresses()+"/t", bodies...))
	link, err := launch.NewSlowLink(t.Context(), count*bodyBytes/seconds).Forward(launch.Loopback, r.Addresses())
	testkit.Must(t, err)
	reader := r.open(link + "/t?channel=c&timeout-ms=3000")
	for got := 0; got < count; {
		records, err := reader.Read(r.ctx)
		r.must(err)
		r.must(reader.Ack(len(records)))
		got += len(records)
	}
	stats, err := r.Daemons[0].Stats(r.ctx)
	r.must(err)
	if !bytes.Contains(stats, []byte(`"timeout_count":0`)) {
		t.Errorf("messages timed out: %s", stats)
	}
}

func TestCreditFollowsWhatTheLinkCarries(t *testing.T) {
	c := credit{window: 2500, floor: 1}
	trips := 0
	for c.update(0); c.told < c.window; c.update(0) {
		for range c.told {
			c.note(100)
		}
		trips++
	}
	if trips > 6 {
		t.Errorf("a fast link got the whole window after %d round trips", trips)
	}
	c.endPeriod()
	c.note(1 << 20)
	c.endPeriod()
	if count, isDue := c.update(7); count != 8 || !isDue {
		t.Errorf("with 7 held, after one large message in a period, it gives %d, %v", count, isDue)
	}
}
