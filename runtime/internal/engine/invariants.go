package engine

import "fmt"

// CheckChannels returns an error if one of the invariants of a primary's channels is broken, between batches.
func (e *Engine) CheckChannels(stable uint64) error {
	for _, c := range e.channels {
		sealed := c.sealed
		if sealed == (Position{}) {
			sealed = c.released // this primary has yet to seal a record
		}
		if c.acked.After(c.released) || c.released.After(sealed) || sealed.After(c.Outbox.Last()) {
			return fmt.Errorf("channel %s is acked to %v, released to %v and sealed to %v, and ends at %v", c.Name, c.acked, c.released, sealed, c.Outbox.Last())
		}
		if stable == 0 && c.released != c.Outbox.Trimmed() {
			return fmt.Errorf("channel %s is released to %v before any record is stable", c.Name, c.released)
		}
		for _, g := range c.groups {
			for _, member := range g.members {
				if g.stored.After(g.acked) || g.acked.After(member) {
					return fmt.Errorf("group %q of channel %s is stored at %v and acked to %v, and a member to %v", g.name, c.Name, g.stored, g.acked, member)
				}
			}
		}
	}
	return nil
}
