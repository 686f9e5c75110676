package engine

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/transport"
)

// parked is a primary's way through the posts that were parked because only a later program knows their
// messages. Leaving one in its outbox would hold up all the others.
type parked struct {
	tables  *builtin.Tables
	next    uint64 // the number to go on from
	unknown uint64 // how many of those before it this program has left
}

// unseen returns how many parked posts this primary has yet to look at.
func (p *parked) unseen() uint64 { return uint64(p.tables.Parked().Len()) - p.unknown }

// mustPark is also true for a post that would overtake one that is parked. A deferred reply needs no handler.
func (s *Self) mustPark(m transport.Message) bool {
	if s.engine.Data.Knows(m.Type) && s.parked.unseen() == 0 {
		return false
	}
	post, err := builtin.ParsePost(m.Payload)
	return err == nil && post.Ticket == ""
}

func (s *Self) park(m transport.Message) {
	posts := s.parked.tables.Parked()
	last, _, _ := posts.ByKey().End(true)
	posts.Put(max(last+1, s.parked.next), string(builtin.SealTimerKey(slices.Clone(m.Payload), m.Type)))
	s.engine.Draft.CommitBuiltin()
}

// resumeParked handles the parked posts that this program knows, for as long as the batch has room.
func (s *Self) resumeParked() (blocker *Channel) {
	e := s.engine
	p := &s.parked
	for !e.full && p.unseen() > 0 {
		var number uint64
		var m transport.Message
		p.tables.Parked().ByKey().EachFrom(p.next, false, func(first uint64, sealed string) bool {
			number = first
			m.Payload, m.Type = builtin.OpenTimerKey([]byte(sealed))
			return false
		})
		if e.Data.Knows(m.Type) {
			work := poison.Work{Kind: poison.Message, Type: m.Type, ID: xxhash.Sum64(m.Payload) + number}
			if blocker = s.handle(&task{Work: work, message: m, limit: OwnLimit}, "", s.Local); blocker != nil {
				return blocker
			}
			p.tables.Parked().Delete(number)
			e.Draft.CommitBuiltin()
		} else {
			p.unknown++
		}
		p.next = number + 1
		e.CountWork()
	}
	return nil
}
