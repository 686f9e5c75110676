package model

import "slices"

// Direction says which way a channel's messages go, as the app sees it.
type Direction string

// The directions.
const (
	Both Direction = ""
	In   Direction = "in"  // the app handles them, and sends none
	Out  Direction = "out" // the app sends them, and handles none
)

// The runtime has two channels of its own, for the messages that an app sends to itself. No model may use their ids.
const (
	LocalChannelID  uint32 = 0x7ffffffe // for those that stay on their shard
	RemoteChannelID uint32 = 0x7fffffff // for those that go to another
)

// DirectionOf returns the direction of a channel in the app that has this model.
func (s *Schema) DirectionOf(c *Channel) Direction {
	switch c.From {
	case "":
		return c.Direction
	case s.Name:
		return Out
	}
	return In
}

// TakesClients reports whether clients may send on a channel.
func (c *Channel) TakesClients() bool { return c.From == "" && c.Direction != Out }

// HasDirections reports whether the model says, of any channel, who sends on it.
func (s *Schema) HasDirections() bool {
	return slices.ContainsFunc(s.Channels, func(c *Channel) bool { return s.DirectionOf(c) != Both })
}

func (c *checker) direction(channel *Channel) {
	switch {
	case channel.From != "" && channel.Direction != Both:
		c.problems.Add(channel.Pos, `channel %s is out for %s and in for any other app; remove "direction"`, channel.Name, channel.From)
	case channel.Direction == In && channel.Keep > 0:
		c.problems.Add(channel.Pos, `the app sends nothing on channel %s, so it has nothing to keep; remove "keep"`, channel.Name)
	case channel.ID == LocalChannelID, channel.ID == RemoteChannelID:
		c.problems.Add(channel.Pos, "channel %s has id %d, which is the runtime's; choose another", channel.Name, channel.ID)
	}
}
