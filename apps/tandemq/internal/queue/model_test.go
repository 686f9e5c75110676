package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/state"
)

// plain is a message in a queue that is only a slice.
type plain struct {
	sequence        uint64
	body, group     string
	receives        uint32
	lease           time.Duration
	delayed, leased bool
}

type trial struct {
	*node
	q        testQueue
	random   *rand.Rand
	settings Settings
	messages []*plain
	receipts []Receipt // all that there have been
}

// No lease or delay runs out in a trial, so time plays no part.
func TestAQueueAgreesWithASlice(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			// The size is never reached. It makes segments small.
			tr := &trial{node: startNode(t), random: rand.New(rand.NewPCG(seed, 1)), settings: Settings{Ordered: seed%2 == 0, KeepBytes: 32 << 20}}
			tr.q = tr.use("q", tr.settings)
			for range 600 {
				tr.step()
				tr.checkStats()
			}
		})
	}
}

func (tr *trial) step() {
	switch n := tr.random.IntN(100); {
	case n < 25:
		tr.send()
	case n < 60:
		tr.receive()
	case n < 97 && len(tr.receipts) > 0:
		tr.settle(tr.receipts[len(tr.receipts)-1-tr.random.IntN(min(len(tr.receipts), 12))])
	case n == 97:
		tr.restart()
		tr.q = tr.use("q", tr.settings)
		for _, m := range tr.messages {
			m.leased = m.leased && m.lease != WhileConnected
		}
	case n == 98:
		must(tr.t, tr.q.Purge())
		tr.messages = nil
	}
}

func (tr *trial) send() {
	var batch []Message
	var added []*plain
	for range 1 + tr.random.IntN(4) {
		m := &plain{body: fmt.Sprint(tr.random.Uint64(), strings.Repeat("x", tr.random.IntN(1<<tr.random.IntN(19)))), group: fmt.Sprint(tr.random.IntN(6))}
		message := Message{Body: []byte(m.body), Envelope: Envelope{Group: m.group}}
		if m.delayed = !tr.settings.Ordered && tr.random.IntN(8) == 0; m.delayed {
			message.Delay = state.Some(time.Hour)
		}
		batch, added = append(batch, message), append(added, m)
	}
	for i, sent := range tr.q.send(batch...) {
		added[i].sequence = sent.Sequence
	}
	tr.messages = append(tr.messages, added...)
}

func (tr *trial) receive() {
	want := Want{Count: 1 + tr.random.IntN(4), Lease: []time.Duration{time.Hour, WhileConnected}[tr.random.IntN(2)], Delete: tr.random.IntN(5) == 0}
	if want.Peek = tr.random.IntN(10) == 0; want.Peek {
		want.Count = 1
	}
	free := slices.DeleteFunc(slices.Clone(tr.messages), func(m *plain) bool {
		return m.delayed || m.leased || tr.settings.Ordered && slices.ContainsFunc(tr.messages, func(o *plain) bool { return o.group == m.group && o.leased && o.sequence < m.sequence })
	})
	got := tr.q.receive(want)
	// It may stop short where it has passed over more than was read ahead.
	if len(got) > want.Count || len(got) == 0 && len(free) > 0 {
		tr.t.Fatalf("%+v got %d of %d", want, len(got), len(free))
	}
	for _, d := range got {
		// An ordered queue may take more of one group before the next group's oldest.
		i := slices.IndexFunc(free, func(m *plain) bool { return !tr.settings.Ordered || m.group == d.Envelope.Group })
		if i < 0 || free[i].sequence != d.Sequence || free[i].body != string(d.Body) {
			tr.t.Fatalf("%+v got message %d out of turn", want, d.Sequence)
		}
		m := free[i]
		if free = slices.Delete(free, i, i+1); want.Peek {
			continue
		}
		if m.receives++; d.Receives != m.receives {
			tr.t.Fatalf("message %d has had %d receives, not %d", d.Sequence, m.receives, d.Receives)
		} else if want.Delete {
			tr.forget(m)
		}
		m.leased, m.lease, tr.receipts = true, want.Lease, append(tr.receipts, d.Receipt)
	}
}

func (tr *trial) forget(m *plain) {
	tr.messages = slices.DeleteFunc(tr.messages, func(other *plain) bool { return other == m })
}

func (tr *trial) settle(r Receipt) {
	m, want := new(plain), Gone
	if i := slices.IndexFunc(tr.messages, func(m *plain) bool { return m.sequence == r.Sequence }); i >= 0 {
		if m, want = tr.messages[i], Lapsed; m.leased && m.receives == r.Receives {
			want = Current
		}
	}
	var found []Found
	var err error
	if lease := time.Duration(tr.random.IntN(4)-2) * time.Hour; lease < 0 {
		if found, err = tr.q.Acknowledge(r); want == Current || !tr.settings.Ordered {
			tr.forget(m)
		}
	} else if found, err = tr.q.Renew(Renewal{Receipt: r, Lease: lease}); want == Current {
		m.leased, m.lease = lease > 0, lease
	}
	if err != nil || found[0] != want {
		tr.t.Fatalf("%+v was %v, not %v; error %v", r, found, want, err)
	}
}

func (tr *trial) checkStats() {
	var want [3]uint64
	for _, m := range tr.messages {
		switch {
		case m.leased:
			want[1]++
		case m.delayed:
			want[2]++
		default:
			want[0]++
		}
	}
	if s := tr.q.stats(); [3]uint64{s.Waiting, s.InFlight, s.Delayed} != want {
		tr.t.Fatalf("the stats are %+v, not %v", s, want)
	}
}
