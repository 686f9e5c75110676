package fabric

import (
	"context"
	"fmt"

	"github.com/tandem-platform/tandem/transport"
)

// checkpoint says that a log has confirmed a publisher's messages up to a position, and
// that any later one is beyond the horizon, which is a Retention.Latest.
type checkpoint struct {
	through transport.Position
	horizon uint64
}

// intent is an exporter's note of what it may have written. It is stable in the pair before
// the first write of each epoch. So when retention has removed all of a publisher's messages,
// the next exporter can tell those that were never written from those that may have been.
type intent struct {
	note    *note
	choices choices
	outlet  *outlet
	head    transport.Position // the last message that an earlier exporter can have seen

	checkpoint        // as stored
	epoch      uint64 // as stored: no message of a later one has been written
	blind      bool   // the log has removed what may have followed the checkpoint
	begun      bool   // a message has been admitted
}

func newIntent(n *note, o *outlet, w Retainer, head transport.Position) *intent {
	stored := n.Proof()
	i := &intent{
		note: n, choices: o.channel.topic.choices(), outlet: o, head: head,
		checkpoint: checkpoint{stored[0], stored[1].Seq}, epoch: stored[1].Epoch,
	}
	i.blind = o.tail.Seq == 0 && w.Retention().Removed > i.horizon
	return i
}

// admit reports whether to write the message at a position. A nil intent admits all.
func (i *intent) admit(ctx context.Context, at transport.Position) (bool, error) {
	switch {
	case i == nil, i.begun && at.Epoch <= i.epoch:
		return true, nil
	case !at.After(i.through):
		return false, nil
	case !i.begun && i.blind && at.Epoch <= i.epoch && !at.After(i.head):
		token := tokenOf(i.epoch, i.horizon, i.through.String())
		if i.choices[token] == chooseSkip {
			return false, nil
		}
		if i.choices[token] != chooseResend {
			return false, fmt.Errorf("%w whether message %v, and later ones of epochs up to %d, were published: retention has removed the part of the log that would show. "+
				"Add resume=%s:CHOICE to the topic's URL, where CHOICE is resend (which may repeat them) or skip (which may lose them)", ErrUncertain, at, i.epoch, token)
		}
	}
	i.begun = true
	i.epoch = max(i.epoch, at.Epoch)
	i.store(i.outlet.lastCheckpoint())
	return true, i.note.Flush(ctx)
}

// refresh moves the stored checkpoint on, without waiting.
func (i *intent) refresh() error {
	if i == nil {
		return nil
	}
	now := i.outlet.lastCheckpoint()
	if i.begun && now.through.After(i.through) {
		i.store(now)
	}
	return i.note.Err()
}

func (i *intent) store(now checkpoint) {
	i.horizon = now.horizon
	if now.through.After(i.through) {
		i.through = now.through
	}
	i.note.set(transport.Proof{i.through, {Epoch: i.epoch, Seq: i.horizon}})
}
