package engine

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/transport/shard"
)

// MaxWaiters is the limit on a shard's calls whose replies have been deferred.
const MaxWaiters = 1_000_000

// ticket is what an app keeps of a caller. It says where the caller waits, and for what, so any shard can reply.
type ticket struct {
	partition shard.Partition
	replyType uint32
	id        string
}

func (t ticket) String() string { return fmt.Sprintf("%d.%d.%s", t.partition, t.replyType, t.id) }

func parseTicket(text string) (ticket, error) {
	partitionText, rest, _ := strings.Cut(text, ".")
	typeText, id, _ := strings.Cut(rest, ".")
	partition, partitionErr := strconv.ParseUint(partitionText, 10, 16)
	replyType, typeErr := strconv.ParseUint(typeText, 10, 32)
	if partitionErr != nil || typeErr != nil || partition >= shard.Partitions || id == "" {
		return ticket{}, fmt.Errorf("%.80q is not a ticket from tx.Defer", text)
	}
	return ticket{shard.Partition(partition), uint32(replyType), id}, nil
}

// Waiters are the calls whose replies have been deferred.
type Waiters struct {
	engine   *Engine
	table    *builtin.Waiters
	limit    *Channel
	answered []Answered
}

// Answered is the final reply to a call that was deferred.
type Answered struct {
	Ticket string
	Reply  frame.Reply
}

func (ws *Waiters) init(e *Engine) {
	*ws = Waiters{engine: e, table: &e.binding.State.Builtin.Waiters}
	used := func() int64 { return int64(ws.Len()) }
	ws.limit = &Channel{table: &tableLimit{"the table of callers that await replies is full", used, MaxWaiters}}
}

// Len returns how many calls are waiting.
func (ws *Waiters) Len() int { return ws.table.All().Len() }

// Has reports whether the call with a ticket is waiting.
func (ws *Waiters) Has(ticket string) bool {
	_, found := ws.table.All().Get(ticket)
	return found
}

func (ws *Waiters) add(c *caller, limit Limit) error {
	if ws.limit.Blocks(limit) {
		return &FullError{ws.limit}
	}
	t, err := parseTicket(c.deferred.Ticket)
	waiter := builtin.Waiter{Deadline: c.deferred.Deadline, Partition: t.partition}
	if c.Key != "" {
		waiter.Key = KeyOn(c.channel, c.Key)
	}
	ws.table.All().Put(c.deferred.Ticket, waiter)
	return err
}

// answer ends a wait. Only the first answer counts.
func (ws *Waiters) answer(ticket string, outcome frame.Reply) {
	e := ws.engine
	waiter, found := ws.table.All().Get(ticket)
	if !found {
		return
	}
	ws.table.All().Delete(ticket)
	e.binding.State.Builtin.Replies.Complete(waiter.Key, ticket, outcome, e.now.UnixNano())
	e.Draft.CommitBuiltin()
	outcome.Payload = slices.Clone(outcome.Payload)
	ws.answered = append(ws.answered, Answered{ticket, outcome})
}

// NextDeadline returns the first deadline, if any call is waiting.
func (ws *Waiters) NextDeadline() (time.Time, bool) {
	if ws.Len() == 0 {
		return time.Time{}, false
	}
	_, deadline, _ := ws.table.First()
	return time.Unix(0, deadline).UTC(), true
}

// Overdue is the reply to a call whose deadline has passed.
func Overdue() frame.Reply {
	return frame.Reply{Outcome: frame.Unanswered, Payload: []byte("by the deadline, though the app has taken the call")}
}

// Expire answers the calls whose deadlines have passed, for as long as the batch has room.
func (ws *Waiters) Expire() {
	e := ws.engine
	for !e.full && ws.Len() > 0 {
		ticket, deadline, _ := ws.table.First()
		if deadline > e.now.UnixNano() {
			return
		}
		e.Report(slog.LevelWarn, "a deferred reply has not come by its deadline", func() []any { return []any{"ticket", ticket} })
		ws.answer(ticket, Overdue())
		e.CountWork()
	}
}

// TakeAnswered returns the answers since the last call. None may leave before the batch under way is stable.
func (ws *Waiters) TakeAnswered() []Answered {
	answered := ws.answered
	ws.answered = nil
	return answered
}
