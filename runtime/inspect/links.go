package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/transport"
)

// link is something that one step leaves, and a later one takes up, perhaps in another folder.
type link struct {
	kind     linkKind
	name     string
	position transport.Position
}

type linkKind uint8

const (
	byMessage linkKind = iota + 1 // CLUSTER/CHANNEL, and the message's position
	byTimer                       // its key, and when it is due
	byEffect                      // its id
	byKey                         // CHANNEL/KEY, and the call's serial
	byLetter                      // its message's source and payload
)

func linkAt(kind linkKind, name string, number uint64) link {
	return link{kind, name, transport.Position{Seq: number}}
}

// visit is one reading of a folder, in search of a request's steps.
type visit struct {
	*tracer
	session *session
	state   *replay.State
}

func (v visit) transaction(tx *replay.Transaction) error {
	if tx.Cause == nil {
		return v.ownChanges(tx)
	}
	by := v.linkTo(tx)
	if v.causes[by] == nil && !v.isRequest(tx) {
		return nil
	}
	id := stepID{v.session.Node.Cluster, tx.Position.Seq, tx.Index, -1}
	return v.add(id, by, tx, func(t *text) {
		v.noteLinks(tx, v.steps[id])
		t.members(tx)
	})
}

// add makes a step, unless it is known already. describe adds the members that follow its folder and its record.
func (v visit) add(id stepID, by link, tx *replay.Transaction, describe func(*text)) error {
	switch {
	case v.steps[id] != nil:
		return nil
	case len(v.steps) == maxSteps:
		return fmt.Errorf("the request has led to over %d steps; use \"tandem journal print\" for so many", maxSteps)
	}
	s := &step{link: by, time: tx.Time}
	v.steps[id] = s
	v.found = append(v.found, s)
	t := &text{state: v.state}
	t.string("folder", v.session.Dir)
	t.place(tx.Position, tx.Time)
	describe(t)
	s.members = t.b
	return t.err
}

func (v visit) isRequest(tx *replay.Transaction) bool {
	c := tx.Cause
	if c.Source == v.request && (c.Kind == cause.Call || c.Kind == cause.Command) || c.TraceParent != "" && frame.TraceID(c.TraceParent) == v.request {
		return true
	}
	for _, change := range tx.Changes {
		if id, _, isEffect := change.Effect(); isEffect && id == v.request {
			return true
		}
	}
	return false
}

// linkTo returns what a transaction has taken up.
func (v visit) linkTo(tx *replay.Transaction) link {
	switch c := tx.Cause; c.Kind {
	case cause.Message, cause.Self, cause.Reply:
		source := c.Source
		if source == "" {
			source = v.session.Node.Cluster + "/" + builtin.LocalChannel
		}
		return link{byMessage, source, transport.Position{Epoch: c.Epoch, Seq: c.Seq}}
	case cause.Call:
		return link{kind: byEffect, name: strings.TrimPrefix(c.Source, frame.RetryKeyPrefix)}
	case cause.Answer:
		return link{kind: byEffect, name: c.Source}
	case cause.Retry:
		return link{kind: byLetter, name: c.Source + string(c.Payload)}
	case cause.Timer:
		for _, change := range tx.Changes {
			if isFiring(tx, &change) && change.Old != nil {
				return linkAt(byTimer, change.Row.Key, uint64(change.Row.Due(change.Old)))
			}
		}
	}
	return link{}
}

// isFiring reports whether a change is to the timer that has caused its transaction.
func isFiring(tx *replay.Transaction, change *replay.Change) bool {
	if tx.Cause.Kind != cause.Timer || !change.Row.Table.IsTimers() {
		return false
	}
	m := change.Row.Timer()
	return m.Type == tx.Cause.Type && bytes.Equal(m.Payload, tx.Cause.Payload)
}

// noteLinks notes what a transaction has left. A timer that repeats is followed only to its first turn.
func (v visit) noteLinks(tx *replay.Transaction, s *step) {
	if c := tx.Cause; c.Kind == cause.Call || c.Kind == cause.Command {
		v.causes[linkAt(byKey, v.state.ChannelName(c.Channel)+"/"+c.Source, c.Seq)] = s
	}
	for _, send := range tx.Sends {
		v.causes[link{byMessage, v.session.Node.Cluster + "/" + v.state.ChannelName(send.Channel), send.Position}] = s
		if letter := new(transport.DeadLetter); send.Channel == 0 && letter.Decode(send.Payload) == nil {
			v.causes[link{kind: byLetter, name: letter.Source + string(letter.Message.Payload)}] = s
		}
	}
	for _, change := range tx.Changes {
		if id, _, isEffect := change.Effect(); isEffect {
			v.causes[link{kind: byEffect, name: id}] = s
		}
		if change.Row.Table.IsTimers() && change.New != nil && !isFiring(tx, &change) {
			v.causes[linkAt(byTimer, change.Row.Key, uint64(change.Row.Due(change.New)))] = s
		}
	}
}

// ownChanges finds what no handler has done: the attempts of effects, and the replies that callers were given.
func (v visit) ownChanges(tx *replay.Transaction) (err error) {
	for i, change := range tx.Changes {
		id := stepID{v.session.Node.Cluster, tx.Position.Seq, tx.Index, i}
		if effectID, effect, isEffect := change.Effect(); isEffect && change.Kind == op.Update {
			err = cmp.Or(err, v.attempt(id, tx, effectID, &effect))
		}
		if key, reply, isReply := change.Reply(); isReply {
			err = cmp.Or(err, v.reply(id, tx, key, &reply))
		}
	}
	return err
}

func (v visit) attempt(id stepID, tx *replay.Transaction, effectID string, effect *builtin.Effect) error {
	by := link{kind: byEffect, name: effectID}
	if v.causes[by] == nil {
		return nil
	}
	return v.add(id, by, tx, func(t *text) {
		t.string("effect", effectID)
		if effect.Due == builtin.Running {
			t.number("attempt", uint64(effect.Attempts))
		} else {
			t.number("failed_attempt", uint64(effect.Attempts))
			t.time("retry_at", time.Unix(0, effect.Due))
		}
	})
}

func (v visit) reply(id stepID, tx *replay.Transaction, key string, reply *builtin.Reply) error {
	by := linkAt(byKey, key, reply.Serial)
	_, given, _ := strings.Cut(key, "/")
	if v.causes[by] == nil { // a call that has changed nothing leaves only its reply
		by = link{kind: byEffect, name: strings.TrimPrefix(given, frame.RetryKeyPrefix)}
	}
	if v.causes[by] == nil && given != v.request {
		return nil
	}
	return v.add(id, by, tx, func(t *text) {
		t.string("replied_to", key)
		t.outcome(frame.Reply{Outcome: reply.Outcome, Type: reply.Type, Payload: []byte(reply.Payload)})
	})
}
