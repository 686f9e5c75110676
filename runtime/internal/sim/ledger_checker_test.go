package sim

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/transport"
)

// stream is one channel's messages, as first seen.
type stream struct {
	name     string
	messages []transport.Message

	// After a forced promotion, a message of its term may take the place of an
	// earlier one and all that follow that. Then undo is called.
	forcedTerm uint64
	undo       func()
}

// add reports whether m is new. It fails the run for a gap, or for a repeat that differs.
func (s *stream) add(w *world, m transport.Message) bool {
	if seq := m.Position.Seq; seq <= uint64(len(s.messages)) && replica.Term(m.Position.Epoch) >= s.forcedTerm && replica.Term(s.messages[seq-1].Position.Epoch) < s.forcedTerm {
		s.messages = s.messages[:seq-1]
		s.undo()
	}
	next := uint64(len(s.messages)) + 1
	switch seq := m.Position.Seq; {
	case seq > next:
		w.failf("%s: message %d came when %d was due", s.name, seq, next)
	case seq == next:
		m.Payload = slices.Clone(m.Payload)
		s.messages = append(s.messages, m)
		return true
	case s.messages[seq-1].Position != m.Position || !bytes.Equal(s.messages[seq-1].Payload, m.Payload):
		w.failf("%s: message %v was released, and now %v is in its place", s.name, s.messages[seq-1].Position, m.Position)
	}
	return false
}

// checker works out in plain Go what the ledger must answer, taking the orders
// in the sequence in which their entries come.
type checker struct {
	*world
	senders []*sender

	entries, echoes, deadLetters, reminders stream

	entered  []uint64 // the last order of each sender to have an entry
	buried   []uint64 // and the last to be a dead letter
	accounts map[int32]*account
	lastAt   time.Time
	toRemind int
	forked   bool               // the app downstream has had entries that were then lost
	reminded map[[2]uint64]bool // by sender and number
}

type account struct {
	balance  int64
	deposits []int64
	notes    map[int64]string
}

// nextOrder returns a sender's first order after a number that is poison, or that is not.
func (c *checker) nextOrder(sender int32, after uint64, poison bool) *ledger.Order {
	orders := c.senders[sender].orders
	for i := after; i < uint64(len(orders)); i++ {
		if (orders[i].Action == ledger.ActionPoison) == poison {
			return &orders[i]
		}
	}
	return nil
}

func (c *checker) onEntry(m transport.Message) {
	var entry ledger.Entry
	if !c.entries.add(c.world, m) {
		return
	} else if err := entry.Decode(m.Payload); err != nil {
		c.failf("entry %v: %v", m.Position, err)
		return
	}
	order := c.nextOrder(entry.Sender, c.entered[entry.Sender], false)
	if order == nil || order.Number != entry.Number {
		c.failf("order %d of sender %d took effect after its order %d: one is lost or repeated", entry.Number, entry.Sender, c.entered[entry.Sender])
		return
	}
	if want := c.carryOut(order); entry.Result != want || entry.Count != m.Position.Seq || entry.At.Before(c.lastAt) {
		c.failf("entry %v is %+v; want result %d, and a time from %v", m.Position, entry, want, c.lastAt)
	}
	c.entered[entry.Sender], c.lastAt = entry.Number, entry.At
	c.compareEcho(m.Position.Seq)
}

func (c *checker) carryOut(order *ledger.Order) (result int64) {
	switch order.Action {
	case ledger.ActionClose:
		delete(c.accounts, order.Account)
		return int64(len(c.accounts))
	case ledger.ActionRemind:
		c.toRemind++
		return 0
	case ledger.ActionSurvey:
		for _, a := range c.accounts {
			result += 2 * a.balance // once from the state, and once from what is derived from it
			for _, amount := range a.deposits[max(0, len(a.deposits)-3):] {
				result += amount
			}
			for amount, text := range a.notes {
				result += amount * int64(len(text))
			}
		}
		return result
	}
	if c.accounts[order.Account] == nil {
		c.accounts[order.Account] = &account{notes: map[int64]string{}}
	}
	a := c.accounts[order.Account]
	if order.Action == ledger.ActionNote {
		a.notes[order.Amount] = order.Padding
		return int64(len(a.notes))
	}
	a.balance, a.deposits = a.balance+order.Amount, append(a.deposits, order.Amount)
	return a.balance
}

func (c *checker) onEcho(m transport.Message) {
	if c.echoes.add(c.world, m) {
		c.compareEcho(m.Position.Seq)
	}
}

func (c *checker) compareEcho(seq uint64) {
	if !c.forked && seq <= uint64(min(len(c.entries.messages), len(c.echoes.messages))) &&
		!bytes.Equal(c.entries.messages[seq-1].Payload, c.echoes.messages[seq-1].Payload) {
		c.failf("the app downstream saw another entry %d than the observer", seq)
	}
}

func (c *checker) onReminder(m transport.Message) {
	var reminder ledger.Reminder
	if !c.reminders.add(c.world, m) {
		return
	}
	err := reminder.Decode(m.Payload)
	order := [2]uint64{uint64(reminder.Sender), reminder.Number}
	if err != nil || c.reminded[order] {
		c.failf("reminder %v repeats that of order %v, error %v", m.Position, order, err)
	}
	c.reminded[order] = true
}

func (c *checker) onDeadLetter(m transport.Message) {
	var letter transport.DeadLetter
	var order ledger.Order
	if !c.deadLetters.add(c.world, m) {
		return
	}
	if letter.Decode(m.Payload) != nil || order.Decode(letter.Message.Payload) != nil || !isCauseOf(letter.Cause, order) {
		c.failf("dead letter %v is %+v", m.Position, letter)
	} else if want := c.nextOrder(order.Sender, c.buried[order.Sender], true); want == nil || *want != order {
		c.failf("dead letter %v holds %+v; want %+v", m.Position, order, want)
	}
	c.buried[order.Sender] = order.Number
}

func isCauseOf(cause string, order ledger.Order) bool {
	return cause == "Order: panic: poison" || isFatal(order) && strings.HasPrefix(cause, "Order: poison: its handler ended the process")
}

// allowLoss expects the streams to go back, once, to where a promoted site had got.
func (c *checker) allowLoss(term uint64) {
	c.forked = true
	redo := func(s *stream, forget func(), check func(transport.Message)) {
		s.forcedTerm, s.undo = term, func() {
			kept := s.messages
			s.messages = nil
			forget()
			for _, m := range kept {
				check(m)
			}
		}
	}
	redo(&c.entries, func() { clear(c.entered); clear(c.accounts); c.toRemind, c.lastAt = 0, time.Time{} }, c.onEntry)
	redo(&c.deadLetters, func() { clear(c.buried) }, c.onDeadLetter)
	redo(&c.reminders, func() { clear(c.reminded) }, c.onReminder)
}

// complete reports whether every order has been acked, and has had its effect seen everywhere.
func (c *checker) complete() bool {
	orders := 0
	for _, s := range c.senders {
		if orders += len(s.orders); s.acked < uint64(len(s.orders)) {
			return false
		}
	}
	return len(c.entries.messages)+len(c.deadLetters.messages) == orders && (c.forked || len(c.echoes.messages) == len(c.entries.messages)) &&
		len(c.reminded) == c.toRemind
}
