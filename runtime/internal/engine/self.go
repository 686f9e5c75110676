package engine

import (
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

const selfSource = "self"

// Self carries an app's messages to itself, and its deferred replies, as builtin.Posts.
//
// A post goes on one of two channels, by whether this shard owns its partition. That choice holds
// because a reshard waits until both are empty on every shard.
type Self struct {
	// Local is read by Run, which trims each post in the record that handles it.
	Local *Channel
	// Remote is sent to the other shards, each of which takes it as from any source.
	Remote *Channel

	engine *Engine
	cursor outbox.Cursor // in Local
	rest   frame.Batch   // read at the cursor, and yet to be handled; a copy, since handlers add to the outbox
	copied []byte
	owners *shard.Owners
	shards int // among which those are
	parked parked
}

func (s *Self) sendMessage(m transport.Message) {
	post := builtin.Post{Partition: shard.Keyless, Payload: m.Payload}
	if own := &s.engine.Shard; !own.IsWhole() {
		post.Partition = own.Routing.Partition(m.Type, m.Payload)
	}
	s.send(m.Type, post)
}

func (s *Self) sendReply(to shard.Partition, ticket string, outcome frame.Reply) {
	s.send(outcome.Type, builtin.Post{Partition: to, Ticket: ticket, Outcome: outcome.Outcome, Payload: outcome.Payload})
}

func (s *Self) send(messageType uint32, post builtin.Post) {
	e := s.engine
	post.TraceParent = e.services.requester.TraceParent
	channel := s.Remote
	if e.Shard.owned.Has(post.Partition) {
		channel = s.Local
	}
	txn.Emit(&e.tx, post.AppendTo(txn.Buffer(&e.tx)), channel.id, messageType)
}

// OwnerOf returns the shard to which a message on Remote goes.
func (s *Self) OwnerOf(m transport.Message) int {
	if count := s.engine.Shard.Place().Count; count != s.shards {
		s.shards = count
		s.owners = shard.OwnersAmong(count)
	}
	return int(s.owners[builtin.PartitionOfPost(m.Payload)])
}

// Backlog returns how many posts are yet to be handled or acked, and how many there have ever been.
func (s *Self) Backlog() (waiting, ever uint64) {
	return s.Local.Unacked() + s.Remote.Unacked() + s.parked.unseen(), s.Local.Outbox.Last().Seq + s.Remote.Outbox.Last().Seq
}

// HasLocal reports whether Run has posts to handle.
func (s *Self) HasLocal() bool { return s.Local.Unacked() > 0 || s.parked.unseen() > 0 }

// Run handles the local posts, and those that they lead to, for as long as the batch has room. They need not be
// stable first: whatever would undo one would undo its handler too. Run stops at a post that must wait, and returns the channel.
func (s *Self) Run() (blocker *Channel) {
	e := s.engine
	blocker = s.resumeParked()
	var last Position
	for !e.full && blocker == nil && s.read() {
		rest := s.rest
		m := rest.Pop()
		work := poison.Work{Kind: poison.Message, Type: m.Type, ID: m.Position.Epoch<<40 + m.Position.Seq, Attempt: m.Position.Seq}
		blocker = s.deliver(&task{Work: work, message: m, limit: OwnLimit}, "", s.Local)
		if blocker == nil {
			s.rest = rest
			last = m.Position
			e.CountWork()
		}
	}
	if last != (Position{}) {
		s.Local.trim(&e.Draft, last)
		e.Draft.Want()
	}
	return blocker
}

// read reports whether rest has a post.
func (s *Self) read() bool {
	if !s.rest.Empty() {
		return true
	}
	box := s.Local.Outbox
	if box.Trimmed().After(s.cursor.After) {
		s.cursor.After = box.Trimmed()
	}
	s.rest = box.Read(&s.cursor, box.Last())
	s.copied = append(s.copied[:0], s.rest.Packed...)
	s.rest.Packed = s.copied
	return !s.rest.Empty()
}

// rewind is for a new primary, which starts at the first post that is not trimmed.
func (s *Self) rewind() {
	s.cursor = outbox.Cursor{}
	s.rest = frame.Batch{}
	s.parked = parked{tables: s.engine.binding.State.Builtin}
}

// deliver handles a post or parks it, unless it must wait for the channel that is returned.
func (s *Self) deliver(t *task, source string, channel *Channel) (blocker *Channel) {
	if s.mustPark(t.message) {
		s.park(t.message)
		return nil
	}
	return s.handle(t, source, channel)
}

func (s *Self) handle(t *task, source string, channel *Channel) (blocker *Channel) {
	e := s.engine
	post, err := builtin.ParsePost(t.message.Payload)
	if err == nil {
		err = e.Shard.checkOwner(post.Partition)
		t.message.Payload = post.Payload
	}
	e.ActFor(frame.Requester{TraceParent: post.TraceParent})
	defer e.ActFor(frame.Requester{})
	origin := cause.Origin{Kind: cause.Self, Channel: channel.id, Source: source}
	start := len(e.Draft.ops)
	if err == nil && post.Ticket != "" {
		e.Waiters.answer(post.Ticket, frame.Reply{Outcome: post.Outcome, Type: t.Type, Payload: post.Payload})
		origin.Kind = cause.Reply
		e.Draft.attribute(start, origin, transport.Message{Position: t.message.Position})
		return nil
	}
	if err == nil {
		_, err = e.handle(t, nil)
	}
	if err != nil {
		blocker = e.DeadLetters.fail(selfSource, "", t.message, err, t.limit)
	}
	if blocker == nil {
		e.Draft.attribute(start, origin, t.message)
		e.Counters.Processed++
	}
	return blocker
}

// ForgetShards drops the other shards' watermarks. It is for the end of a reshard, when none of them has a post to repeat.
func (s *Self) ForgetShards() {
	sources := &s.engine.Sources
	for _, name := range sources.Names() {
		if strings.HasSuffix(name, "/"+builtin.RemoteChannel) {
			sources.Forget(name)
		}
	}
}
