package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// MaxDeferral is the limit on how long a caller may be kept waiting.
const MaxDeferral = 24 * time.Hour

// services implements txn.Runtime.
type services struct {
	engine       *Engine
	open         []uint32 // the types of the messages that clients can send
	guardsTimers bool

	// Of the handler that is running.
	handling  uint32
	requester frame.Requester
	call      caller
	answering *answer // nil unless it handles the end of an effect
	used      bool    // it has done something that finish must see to
	defers    bool
	deferred  *Deferred // nil unless it defers, and has a caller
	started   []started
}

// caller is the call that is being handled. Its channel is nil if there is none.
type caller struct {
	Call
	channel   *Channel
	replyType uint32
	deferred  *Deferred // set once its handler has returned txn.Later
}

type started struct {
	id      string
	message transport.Message
}

func (s *services) init(e *Engine) {
	*s = services{engine: e, guardsTimers: e.schema.HasDirections()}
	e.binding.State.Runtime = s
	for _, c := range e.schema.Channels {
		for _, name := range c.Messages {
			if c.TakesClients() && !c.Retired {
				s.open = append(s.open, e.schema.Message(name).ID)
			}
		}
	}
}

func (s *services) Requester() frame.Requester { return s.requester }

func (s *services) Log() *slog.Logger {
	log := s.engine.config.Log
	if s.handling != 0 {
		log = log.With("message", MessageName(s.engine.schema, s.handling))
	}
	return log.With(s.requester.LogAttrs()...)
}

// CheckTimer leaves alone a model with no directions, since that may have only open channels.
func (s *services) CheckTimer(messageType uint32) {
	if s.guardsTimers {
		s.requirePrivate(messageType, "a timer's")
	}
}

func (s *services) requirePrivate(messageType uint32, use string) {
	if slices.Contains(s.open, messageType) {
		panic(fmt.Errorf("%s is on a channel that clients can send on, so it cannot be %s; use a message that is on no such channel",
			MessageName(s.engine.schema, messageType), use))
	}
}

func (s *services) SendSelf(m transport.Message) {
	s.requirePrivate(m.Type, "one from the app to itself")
	s.engine.Self.sendMessage(m)
}

func (s *services) Start(m transport.Message) string {
	if s.engine.binding.AnswerFor(m.Type) == nil {
		panic(fmt.Errorf("%s cannot be started, because no //tandem:answer method takes it", MessageName(s.engine.schema, m.Type)))
	}
	if len(m.Payload) > txn.MaxEffectBytes {
		panic(fmt.Errorf("an effect's message of %d bytes is over the limit of %d MiB", len(m.Payload), txn.MaxEffectBytes>>20))
	}
	id := s.newID()
	s.used = true
	s.started = append(s.started, started{id, m})
	return id
}

func (s *services) EffectID() string {
	if s.answering == nil {
		return ""
	}
	return s.answering.id
}

func (s *services) newID() string {
	return uuid.Must(uuid.NewRandomFromReader(s.engine.config.Random)).String()
}

func (s *services) Defer(within time.Duration) string {
	if within <= 0 || within > MaxDeferral {
		panic(fmt.Errorf("a reply cannot be deferred for %v; give more than zero, and up to %v", within, MaxDeferral))
	}
	s.used = true
	s.defers = true
	if s.call.channel == nil {
		return ""
	}
	if s.deferred == nil {
		s.deferred = &Deferred{Ticket: s.newTicket().String()}
	}
	s.deferred.Deadline = s.engine.now.Add(within).UnixNano()
	return s.deferred.Ticket
}

func (s *services) newTicket() ticket {
	partition := s.call.channel.Routing.Partition(s.call.Type, s.call.Payload)
	if partition == shard.Broadcast {
		panic(errors.New("the reply to a broadcast cannot be deferred, because a reshard could leave it with no shard to answer"))
	}
	return ticket{s.engine.Shard.homeOf(partition), s.call.replyType, s.newID()}
}

func (s *services) Reply(text string, outcome frame.Reply) error {
	if text == "" {
		return nil
	}
	t, err := parseTicket(text)
	if err != nil {
		return err
	}
	if outcome.Outcome == frame.Done && outcome.Type != t.replyType {
		return fmt.Errorf("the caller awaits %s, not %s", s.replyName(t.replyType), s.replyName(outcome.Type))
	}
	s.engine.Self.sendReply(t.partition, text, outcome)
	return nil
}

func (s *services) replyName(messageType uint32) string {
	if messageType == 0 {
		return "a nil reply"
	}
	return MessageName(s.engine.schema, messageType)
}

// finish stores what a handler has started or deferred, in its transaction. It takes and returns the handler's error.
func (s *services) finish(t *task, failure error) error {
	defer s.forget()
	later := s.defers && failure == txn.Later //nolint:errorlint // Is would run the app's Unwrap, outside any recover
	if failure != nil && !later {
		return failure
	}
	if len(s.started) > 0 {
		if err := s.engine.Effects.add(t, s.started); err != nil {
			return err
		}
	}
	if !later || s.deferred == nil {
		return nil
	}
	s.call.deferred = s.deferred
	return s.engine.Waiters.add(&s.call, t.limit)
}

func (s *services) forget() {
	s.used = false
	s.defers = false
	s.deferred = nil
	clear(s.started)
	s.started = s.started[:0]
}
