package sim

import (
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// A poison order with this amount does not panic, but ends the process.
const fatalAmount = 666

// hazards ends processes in the middle of handlers: by the order's fault, or by chance.
type hazards struct {
	deaths map[ledger.Order]int
	killIn int // how many more handlers run before a kill strikes in one, if positive
}

// addHazards must be called before the pair starts.
func (c *cluster) addHazards() *hazards {
	h := &hazards{deaths: map[ledger.Order]int{}}
	for _, m := range c.pair {
		bind := m.config.Bind
		m.config.Bind = func() glue.Binding {
			binding := bind()
			for i, handler := range binding.Handlers {
				if handler.Type == ledger.TypeOfOrder {
					binding.Handlers[i].Handle = func(tx *txn.Tx, payload []byte) error {
						h.strike(c, m, payload)
						return handler.Handle(tx, payload)
					}
				}
			}
			return binding
		}
	}
	return h
}

func (h *hazards) strike(c *cluster, m *machine, payload []byte) {
	var order ledger.Order
	if order.Decode(payload) != nil || m.lastNote != nil || !c.mayCrash(m) {
		return
	}
	h.killIn--
	// Two kills in one handler cannot be told from its own doing, and are not promised to be.
	if isFatal(order) || h.killIn == 0 && h.deaths[order] == 0 {
		h.deaths[order]++
		m.lastNote = new(m.note)
	}
}

func isFatal(order ledger.Order) bool {
	return order.Action == ledger.ActionPoison && order.Amount == fatalAmount
}

// orderFatal returns the order that it sends.
func (c *cluster) orderFatal(s *sender) ledger.Order {
	c.order(s, ledger.ActionPoison)
	order := &s.orders[len(s.orders)-1]
	order.Amount = fatalAmount
	return *order
}

// startHazards brings fatal orders, and kills in innocent handlers, for as long as there is traffic.
func (c *cluster) startHazards(h *hazards) {
	c.after(c.about(time.Second), func() {
		switch {
		case c.interval == 0:
			h.killIn = 0
			return
		case c.chance(0.5):
			c.orderFatal(oneOf(c.world, c.senders...))
		default:
			h.killIn = 1 + c.random.IntN(5)
		}
		c.startHazards(h)
	})
}
