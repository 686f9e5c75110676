package sim

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/transport"
)

// sender sends orders, and keeps them all for the checker.
type sender struct {
	*client
	orders         []ledger.Order
	acked, written uint64
	onLoss         func()
	replays        bool // it sends again what the app has lost
	forgetful      bool // it never skips to the watermark
}

func (s *sender) welcomed(w frame.Welcome) {
	if w.Watermark.Seq < s.acked {
		if s.onLoss(); s.replays {
			s.acked = w.Watermark.Seq
		}
	}
	// Resending from before the watermark, as a simpler client would, tries the node harder.
	if !s.forgetful && s.chance(0.5) {
		s.acked = max(s.acked, w.Watermark.Seq)
	}
	s.written = s.acked
}

func (s *sender) received(b block.Block) error {
	ack, err := frame.ParseAck(b)
	if err == nil && ack.Seq > s.written {
		s.failf("%s: order %d was acked before it was sent", s.host.name, ack.Seq)
	} else if err == nil {
		s.acked = max(s.acked, ack.Seq)
	}
	return err
}

func (s *sender) speak(out []byte) []byte {
	for s.written < uint64(len(s.orders)) {
		batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: s.written + 1}}
		for range min(1+s.random.IntN(20), len(s.orders)-int(s.written)) {
			batch.Packed = frame.Pack(batch.Packed, ledger.TypeOfOrder, s.orders[s.written].AppendTo(nil))
			s.written++
		}
		out = batch.AppendTo(out)
	}
	return out
}

func newLedgerClient(n *network, name string, hello frame.Hello, role clientRole, addresses ...string) *client {
	hello.Model = "ledger"
	return newClient(n, name, hello, role, addresses...)
}
