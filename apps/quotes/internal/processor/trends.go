package processor

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/state"
)

const (
	maxGroups      = 256
	maxMembers     = 1000
	maxOpenPeriods = 200_000 // of one group; past it, the oldest waits no longer
	trendsPerTurn  = 1000    // so that a handler stays brief

	minPatience, maxPatience = 10 * time.Millisecond, market.Day
)

// OnSetGroup adds a group, or changes its members from the next bar on.
//
//tandem:handler
func (*Processor) OnSetGroup(tx *app.Tx, m *market.SetGroup) error {
	groups := market.State(tx).Groups()
	group, _ := groups.GetOrAdd(m.Group.Name)
	switch {
	case groups.Len() > maxGroups:
		return fmt.Errorf("there are %d groups, which is the limit", maxGroups)
	case len(m.Group.Members) == 0:
		return errors.New("a group needs at least one symbol")
	case m.Group.Patience < minPatience || m.Group.Patience > maxPatience:
		return fmt.Errorf("a group's patience must be from %v to %v", minPatience, maxPatience)
	}
	if err := checkName(m.Group.Name); err != nil {
		return err
	}
	group.SetPatience(m.Group.Patience)
	return setSymbols(tx, group.Members(), m.Group.Members, maxMembers)
}

// OnDeleteGroup still sends the trends that were open.
//
//tandem:handler
func (*Processor) OnDeleteGroup(tx *app.Tx, m *market.DeleteGroup) error {
	if !market.State(tx).Groups().Delete(m.Name) {
		return fmt.Errorf("there is no group %q", m.Name)
	}
	boards := market.State(tx).Boards()
	if !boards.Owns(m.Name) {
		return nil
	}
	board, found := boards.Get(m.Name)
	if found {
		stopWaiting(tx, board)
	}
	return nil
}

// OnCloseTrends is for the end of the input.
//
//tandem:handler
func (*Processor) OnCloseTrends(tx *app.Tx, _ *market.CloseTrends) error {
	for _, board := range market.State(tx).Boards().All() {
		stopWaiting(tx, board)
	}
	return nil
}

func stopWaiting(tx *app.Tx, board market.Board) {
	if last, _, found := board.Periods().Last(); found {
		complete(board, last)
	}
	market.Timer(tx, &market.TrendsDue{Group: board.Group()}).After(0)
}

// OnMove runs on the group's shard. Members' shards run at their own speeds, but each
// member's moves come in order. So once a period has them all, so have those before it.
//
//tandem:handler
func (*Processor) OnMove(tx *app.Tx, m *market.Move) error {
	group, exists := market.State(tx).Groups().Get(m.Group)
	if !exists {
		return nil
	}
	board, _ := market.State(tx).Boards().GetOrAdd(m.Group)
	knownAt := market.KnownAt(m.Time, m.Daily)
	if isComplete(board, knownAt) {
		board.SetLateMoves(board.LateMoves() + 1)
		return nil
	}
	period, isNew := board.Periods().GetOrAdd(knownAt)
	if isNew {
		period.SetDaily(m.Daily)
		period.SetDeadline(tx.Now().Add(group.Patience()))
	}
	counts := period.Counts()
	counts.Add(m.Label)
	period.SetCounts(counts)
	if change, known := m.ChangePercent.Get(); known {
		period.SetChanges(period.Changes() + 1)
		period.SetChangeSum(period.ChangeSum().Add(change))
	}
	isFull := counts.Total() >= uint64(group.Members().Len())
	if isFull {
		complete(board, knownAt)
	}
	if isFull || isNew {
		sendTrends(tx, board)
	}
	return nil
}

// OnTrendsDue is a group's timer.
//
//tandem:handler
func (*Processor) OnTrendsDue(tx *app.Tx, m *market.TrendsDue) error {
	if board, exists := market.State(tx).Boards().Get(m.Group); exists {
		sendTrends(tx, board)
	}
	return nil
}

func isComplete(board market.Board, knownAt time.Time) bool {
	through, isSet := board.CompleteThrough().Get()
	return isSet && !knownAt.After(through)
}

func complete(board market.Board, knownAt time.Time) {
	if !isComplete(board, knownAt) {
		board.SetCompleteThrough(state.Some(knownAt))
	}
}

// sendTrends sends the oldest periods that need wait no longer, and sets the timer for the next.
func sendTrends(tx *app.Tx, board market.Board) {
	group, exists := market.State(tx).Groups().Get(board.Group())
	timer, members, sent := market.Timer(tx, &market.TrendsDue{Group: board.Group()}), 0, 0
	if exists {
		members = group.Members().Len()
	}
	for knownAt, period := range board.Periods().Ascending() {
		if !isComplete(board, knownAt) && period.Deadline().After(tx.Now()) && board.Periods().Len() <= maxOpenPeriods {
			timer.At(period.Deadline())
			return
		} else if sent++; sent > trendsPerTurn {
			timer.After(time.Millisecond)
			return
		}
		market.Results.Send(tx, trendOf(board.Group(), members, period))
		complete(board, knownAt)
		board.Periods().Delete(knownAt)
		board.SetTrends(board.Trends() + 1)
	}
	if timer.Cancel(); !exists {
		market.State(tx).Boards().Delete(board.Group())
	}
}

func trendOf(group market.Name, members int, period market.Period) *market.Trend {
	t := &market.Trend{Group: group, Time: period.KnownAt(), Daily: period.Daily(), Counts: period.Counts(), Label: market.LabelFirst}
	if t.Members = max(uint32(members), uint32(t.Counts.Total())); t.Daily {
		t.Time = t.Time.Truncate(market.Day)
	}
	if t.Counts.First < t.Counts.Total() {
		t.Label = labelOf(period.ChangeSum().Sign())
	}
	if period.Changes() > 0 {
		t.ChangePercent = state.Some(period.ChangeSum().Div(decimal.New(int64(period.Changes()), 0), percentPlaces))
	}
	return t
}
