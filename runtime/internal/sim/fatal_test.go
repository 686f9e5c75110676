package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
)

func TestAFatalOrderCostsAtMostThreeDeaths(t *testing.T) {
	// A sender that is slow to come back lets the first node rejoin before the second dies.
	for _, senderPause := range []time.Duration{0, 2 * time.Second} {
		var h *hazards
		play(t, func(c *cluster) { h = c.addHazards() }, func(s scene) bool {
			sender := s.senders[0]
			order := s.orderFatal(sender)
			for deaths := 0; s.failure == nil && sender.acked < order.Number; {
				s.await("a death or the ack", func() bool { return h.deaths[order] > deaths || sender.acked >= order.Number })
				deaths = h.deaths[order]
				sender.stalledUntil = s.now + senderPause
				s.expect(deaths <= 3, fmt.Sprintf("at most three deaths, not %d", deaths))
			}
			s.expect(h.deaths[order] >= 2, "no blame for one death")
			return true
		})
	}
}

func TestMoreFatalOrdersThanANodeRemembersAreAllSetAside(t *testing.T) {
	play(t, func(c *cluster) { c.addHazards() }, func(s scene) bool {
		s.interval = 0
		for range 40 {
			s.order(s.senders[0], ledger.ActionDeposit)
			s.orderFatal(s.senders[0])
		}
		return true
	})
}

func TestKillsInHandlersBlameNoOrder(t *testing.T) {
	var h *hazards
	play(t, func(c *cluster) { h = c.addHazards() }, func(s scene) bool {
		for range 6 {
			before := len(h.deaths)
			h.killIn = 1
			s.await("a kill", func() bool {
				h.killIn = 1
				return len(h.deaths) > before
			})
		}
		h.killIn = 0
		return true // the checker takes no dead letter but a poison order's
	})
}
