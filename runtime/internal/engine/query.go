package engine

import "github.com/tandem-platform/tandem/transport/frame"

// OnlyReads reports whether a request on the channel is sure to change nothing.
func (c *Channel) OnlyReads(q *frame.Request) bool {
	return q.Verb == frame.List || q.Verb == frame.Deliver && c.isQuery(q.Message.Type)
}
