package engine

import (
	"fmt"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Limit is how far a piece of work may fill an outbox. A handler that sends on a channel
// that is already past the limit is undone, and one that does not is unaffected.
type Limit uint8

// The limits.
const (
	NoLimit Limit = iota
	// OwnLimit is for an app's messages to itself, and its effects' answers. It is like DiskLimit, but leaves
	// them room in the runtime's own queues after other work has been stopped, so that those can drain.
	OwnLimit
	DiskLimit   // until the outbox is full
	MemoryLimit // until it outgrows memory
)

// FullError is the error for work that has been undone because it would add to a channel that is past its limit.
type FullError struct{ Channel *Channel }

func (f *FullError) Error() string {
	if f.Channel.table != nil && f.Channel.table.most == 0 {
		return f.Channel.Reason() + ", which this would use"
	}
	return f.Channel.Reason() + ", and this would add to it"
}

// BlockerOf returns the channel for which work was undone, if failure is a *FullError.
func BlockerOf(failure error) *Channel {
	if full, ok := failure.(*FullError); ok { //nolint:errorlint // As would run the app's Unwrap, outside any recover
		return full.Channel
	}
	return nil
}

// Blocks reports whether the channel is past a limit. Unread dead letters have no limit in memory,
// and a channel that keeps only its latest messages has none at all.
func (c *Channel) Blocks(limit Limit) bool {
	switch {
	case limit == NoLimit:
		return false
	case c.table != nil:
		return c.table.blocks(limit)
	case c.declared.Keep > 0:
		return false
	case c.IsInternal() && limit != OwnLimit:
		limit = MemoryLimit
	}
	return c.Outbox.Full() || limit == MemoryLimit && c.Outbox.Spilling() && !c.IsDeadLetters()
}

// Reason returns the words in which the channel is reported once it blocks.
func (c *Channel) Reason() string {
	if c.table != nil {
		return c.table.reason
	}
	return Reason(c.Name)
}

// Reason returns the words in which a full channel is reported.
func Reason(channel string) string { return "channel " + channel + " is full of unread messages" }

// tableLimit bounds one of the runtime's tables. A Channel stands for it, so that it holds work back as a full outbox does.
type tableLimit struct {
	reason string
	used   func() int64
	most   int64 // zero for a table that must be empty
}

func (l *tableLimit) blocks(limit Limit) bool {
	if limit == OwnLimit {
		return l.used() >= max(2*l.most, 1)
	}
	return l.used() >= max(l.most, 1)
}

// checkRoom also refuses a send on a channel that only comes in.
func (cs *Channels) checkRoom(sends []txn.Send, limit Limit) error {
	for i := range sends {
		c := cs.byID(sends[i].ChannelID)
		if c.Direction == model.In {
			return fmt.Errorf("channel %s only comes in to this app, so its handlers cannot send on it", c.Name)
		}
		if c.Blocks(limit) {
			return &FullError{c}
		}
	}
	return nil
}

// DropStale acks, on behalf of their readers, all but the latest messages of the channels that keep only those.
func (cs *Channels) DropStale() {
	for _, c := range cs.all {
		if keep := uint64(c.declared.Keep); keep > 0 && (c.Unacked() > keep || c.Outbox.Spilling()) {
			c.Ack(c.Outbox.BeforeLatest(keep))
		}
	}
}
