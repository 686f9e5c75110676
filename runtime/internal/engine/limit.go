package engine

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Limit is how far a piece of work may fill an outbox. A handler that sends on a channel
// that is already past the limit is undone, and one that does not is unaffected.
type Limit uint8

// The limits.
const (
	NoLimit     Limit = iota
	DiskLimit         // until the outbox is full
	MemoryLimit       // until it outgrows memory
)

// FullError is the error for work that has been undone because it would add to a channel that is past its limit.
type FullError struct{ Channel *Channel }

func (f *FullError) Error() string {
	return fmt.Sprintf("channel %s is full of unread messages, and this would add to it", f.Channel.Name)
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
	if limit == NoLimit || c.declared.Keep > 0 {
		return false
	}
	return c.Outbox.Full() || limit == MemoryLimit && c.Outbox.Spilling() && !c.IsDeadLetters()
}

func (cs *Channels) checkRoom(sends []txn.Send, limit Limit) error {
	for i := range sends {
		if c := cs.byID(sends[i].ChannelID); c.Blocks(limit) {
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
