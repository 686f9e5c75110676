package sim

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/transport"
)

// bumps checks calls and queries. One caller adds to a count, and must be told
// 1, 2, 3 and so on. Another reads it, and must never be told less than anyone
// had been when it asked.
type bumps struct {
	bumper, peeker *requester
	known          uint64
	forked         bool // a site has been promoted by force, and may have lost some
}

func newBumps(n *network) *bumps {
	b := new(bumps)
	b.bumper, b.peeker = b.newRequester(n, "bumper", ledger.TypeOfBump), b.newRequester(n, "peeker", ledger.TypeOfPeek)
	return b
}

func (b *bumps) newRequester(n *network, name string, messageType uint32) *requester {
	c := &requester{bumps: b, request: frame.Request{Key: name, Message: transport.Message{Type: messageType, Payload: new(ledger.Bump).AppendTo(nil)}}}
	c.client = newLedgerClient(n, name, frame.Hello{Mode: frame.Call, Channel: "calls"}, c, "a", "b")
	return c
}

// call starts a request from each caller that has none under way.
func (b *bumps) call() {
	for _, c := range []*requester{b.bumper, b.peeker} {
		if !c.waiting {
			c.request.Serial++
			c.request.ID, c.waiting, c.written, c.atLeast = c.request.Serial, true, false, b.known
			c.wake()
		}
	}
}

func (b *bumps) answered() bool { return !b.bumper.waiting && !b.peeker.waiting }

// requester makes one request at a time.
type requester struct {
	*client
	bumps            *bumps
	request          frame.Request
	waiting, written bool
	atLeast          uint64
}

func (c *requester) welcomed(frame.Welcome) { c.written = false }

func (c *requester) speak(out []byte) []byte {
	if !c.waiting || c.written {
		return out
	}
	c.written = true
	return c.request.AppendTo(out)
}

func (c *requester) received(b block.Block) error {
	reply, err := frame.ParseReply(b)
	if err != nil {
		return err
	}
	var got ledger.Bumps
	switch {
	case reply.ID != c.request.ID, reply.Outcome != frame.Done, got.Decode(reply.Payload) != nil:
		c.failf("%s: request %d was answered with %+v", c.host.name, c.request.ID, reply)
	case c.bumps.forked:
	case c == c.bumps.bumper && got.Count != c.request.Serial:
		c.failf("bump %d made the count %d: one is lost or repeated", c.request.Serial, got.Count)
	case got.Count < c.atLeast:
		c.failf("a query saw a count of %d, after %d had been seen", got.Count, c.atLeast)
	}
	c.waiting, c.bumps.known = false, max(c.bumps.known, got.Count)
	return nil
}
