package engine

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport/shard"
)

// GroupChange adds a named group to a channel, or removes one. The groups are
// replicated, so that a node with other flags cannot drop one by mistake.
type GroupChange struct {
	Channel, Group string
	Remove         bool
}

// Group is one of the readers for which a channel keeps each message. A channel
// that has no named group has one with no name. Only a primary has these.
type Group struct {
	channel *Channel
	name    string
	stored  Position // stored <= acked <= each of members
	acked   Position

	// A sharded app reads as one group, each shard its own part.
	members    []Position
	generation uint64
}

func (c *Channel) addGroup(name string, acked Position) {
	c.groups = append(c.groups, &Group{channel: c, name: name, stored: acked, acked: acked, members: []Position{acked}})
}

// Group returns the group that has a name.
func (c *Channel) Group(name string) (*Group, error) {
	var names []string
	for _, g := range c.groups {
		if g.name == name {
			return g, nil
		}
		names = append(names, g.name)
	}
	if names[0] == "" {
		return nil, fmt.Errorf("channel %s is kept for no named group; give its nodes --subscribers %[1]s=%.80s", c.Name, name)
	}
	if name == "" {
		return nil, fmt.Errorf("channel %s is kept for the groups %s; name one", c.Name, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("channel %s is not kept for a group %.80q; %s", c.Name, name, model.Suggest(name, names))
}

// GroupNames returns the names of the groups for which the channel is kept. There are none if it has one unnamed reader.
func (c *Channel) GroupNames() (names []string) {
	for _, g := range c.groups {
		if g.name != "" {
			names = append(names, g.name)
		}
	}
	return names
}

// Join makes a subscriber one of the members. If they have been resharded, any
// partition may have passed to one that was further on, so all go back to the slowest.
func (g *Group) Join(member shard.Place) {
	if count := max(member.Count, 1); count != len(g.members) || member.Generation != g.generation {
		g.members = slices.Repeat([]Position{g.acked}, count)
		g.generation = member.Generation
	}
}

// Acked returns a member's last acknowledged position.
func (g *Group) Acked(member int) Position { return g.members[member] }

// Ack notes that a member has its messages up to p.
func (g *Group) Ack(member int, p Position) {
	c := g.channel
	if p.After(c.released) {
		p = c.released // a receiver may have seen more, from a history that was lost
	}
	if !p.After(g.members[member]) {
		return
	}
	g.members[member] = p
	g.acked = slices.MinFunc(g.members, Position.Compare)
	slowest := slices.MinFunc(c.groups, func(a, b *Group) int { return a.acked.Compare(b.acked) })
	if slowest.acked.After(c.acked) {
		c.acked = slowest.acked
	}
}

func (g *Group) unstored() bool { return g.name != "" && g.acked != g.stored }

func (cs *Channels) storeGroups() {
	for _, c := range cs.all {
		for _, g := range c.groups {
			if g.unstored() {
				g.stored = g.acked
				cs.tables.Groups().Put(c.Name+"/"+g.name, string(g.acked.AppendTo(nil)))
				cs.draft.CommitBuiltin()
			}
		}
	}
}

// loadGroups makes the changes that the flags ask for. A new group starts with the oldest message that is kept.
func (cs *Channels) loadGroups(changes []GroupChange, log *slog.Logger) {
	stored := cs.tables.Groups()
	for _, change := range changes {
		key := change.Channel + "/" + change.Group
		if !change.Remove {
			stored.GetOrAdd(key)
		} else if stored.Delete(key) {
			log.Warn("messages are no longer kept for a group", "channel", change.Channel, "group", change.Group)
		}
	}
	for _, c := range cs.all {
		unnamed := c.groups
		c.groups = nil
		stored.Each(func(key, encoded string) bool {
			if name, ours := strings.CutPrefix(key, c.Name+"/"); ours {
				r := wire.NewReader([]byte(encoded))
				c.addGroup(name, journal.ReadPosition(r)) // zero for a new one
			}
			return true
		})
		if c.groups == nil {
			c.groups = unnamed
		}
	}
	cs.draft.CommitBuiltin()
}
