package fabric

import (
	"context"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// note is a value that a pair keeps for a bridge. It is the proof of a source that sends no
// message, and whose watermark counts the changes.
type note struct {
	*client.Forwarder
	version uint64
}

func (c *Channel) openNote(ctx context.Context, addresses string, options client.Options, name string) (*note, error) {
	options.Name = shorten(c.Source() + "!" + name)
	forwarder, err := client.Forward(ctx, addresses, c.name, options)
	if err != nil {
		return nil, err
	}
	return &note{forwarder, forwarder.Highest().Seq}, nil
}

// set does not wait. The value is stable once Flush has returned.
func (n *note) set(value transport.Proof) {
	n.version++
	at := transport.Position{Epoch: 1, Seq: n.version}
	n.Prove(at, value)
	n.Pass(at)
}

// abandon disconnects without waiting for the last value.
func (n *note) abandon() {
	ended, end := context.WithCancel(context.Background())
	end()
	_ = n.Close(ended) // an earlier value only claims less
}
