package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	// Few accounts with little money make every outcome depend on the order of the rest.
	sharedAccounts = 5
	openingBalance = 100
	customers      = 4
	thinkingTime   = 2 * time.Millisecond
	checkTimeout   = time.Minute
)

type balances [sharedAccounts]int64

type transfer struct {
	from, to int
	amount   int64
}

func sharedAccount(i int) bank.AccountID { return bank.MustAccountID(fmt.Sprint("shared-", i)) }

// specification is the bank, for the checker: one transfer at a time.
func specification(start balances) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, output any) (bool, any) {
			b, t, got := state.(balances), input.(transfer), output.(bank.Outcome)
			done := b[t.from] >= t.amount
			if done {
				b[t.from] -= t.amount
				b[t.to] += t.amount
			}
			return got == bank.Outcome{ID: got.ID, Done: done, FromBalance: b[t.from], ToBalance: b[t.to]}, b
		},
	}
}

// checkHistory returns the balances that a history leaves, or an error if no
// order of its transfers, consistent with their times, gives its outcomes.
func checkHistory(start balances, operations []porcupine.Operation) (balances, error) {
	if verdict := porcupine.CheckOperationsTimeout(specification(start), operations, checkTimeout); verdict != porcupine.Ok {
		return start, fmt.Errorf("porcupine's verdict on %d transfers is %s", len(operations), verdict)
	}
	for _, operation := range operations {
		if t := operation.Input.(transfer); operation.Output.(bank.Outcome).Done {
			start[t.from] -= t.amount
			start[t.to] += t.amount
		}
	}
	return start, nil
}

// history has customers make transfers, and records what they see.
type history struct {
	start    time.Time
	senders  []bank.OrdersSender
	balances balances
	checked  int

	mutex      sync.Mutex
	lastID     uint64
	waiting    map[uint64]chan bank.Outcome
	operations []porcupine.Operation
}

// openHistory opens the accounts. If an outcome comes that nobody waits for, it calls fail.
func openHistory(ctx context.Context, addresses string, fail func(error)) (*history, error) {
	h := &history{start: time.Now(), waiting: map[uint64]chan bank.Outcome{}}
	if err := bank.Send(ctx, addresses, sharedAccounts, func(i uint64) bank.OrdersMessage {
		h.balances[i] = openingBalance
		return &bank.Deposit{Account: sharedAccount(int(i)), Amount: openingBalance}
	}); err != nil {
		return nil, err
	}
	for range customers {
		sender, err := bank.Orders.Dial(ctx, addresses, client.Options{})
		if err != nil {
			return nil, err
		}
		h.senders = append(h.senders, sender)
	}
	outcomes, err := bank.Outcomes.Subscribe(ctx, addresses, client.Options{})
	if err != nil {
		return nil, err
	}
	go func() {
		defer outcomes.Close()
		fail(h.listen(ctx, outcomes))
	}()
	return h, nil
}

func (h *history) listen(ctx context.Context, outcomes bank.OutcomesSubscriber) error {
	for seq := uint64(1); ; seq++ {
		m, err := outcomes.Next(ctx)
		if err != nil {
			return err
		}
		outcomes.Ack()
		outcome := m.(*bank.Outcome)
		h.mutex.Lock()
		customer := h.waiting[outcome.ID]
		delete(h.waiting, outcome.ID)
		h.mutex.Unlock()
		if customer == nil || outcomes.Position().Seq != seq {
			return fmt.Errorf("outcome %d has position %v, and is of transfer %d (awaited: %t)", seq, outcomes.Position(), outcome.ID, customer != nil)
		}
		customer <- *outcome
	}
}

// during makes transfers while something happens, and then checks them.
func (h *history) during(ctx context.Context, something func() error) (err error) {
	var busy sync.WaitGroup
	going, stop := context.WithCancel(context.Background())
	failures := make([]error, customers)
	for i := range customers {
		busy.Go(func() {
			for failures[i] == nil && pace.Sleep(going, thinkingTime) == nil {
				failures[i] = h.transfer(ctx, i)
			}
		})
	}
	err = something()
	stop()
	busy.Wait()
	if err := errors.Join(append(failures, err)...); err != nil {
		return err
	}
	h.balances, err = checkHistory(h.balances, h.operations)
	h.checked, h.operations = h.checked+len(h.operations), nil
	return err
}

func (h *history) transfer(ctx context.Context, customer int) error {
	t := transfer{from: rand.IntN(sharedAccounts), amount: 1 + rand.Int64N(openingBalance)}
	t.to = (t.from + 1 + rand.IntN(sharedAccounts-1)) % sharedAccounts
	answer := make(chan bank.Outcome, 1)
	h.mutex.Lock()
	h.lastID++
	id := h.lastID
	h.waiting[id] = answer
	h.mutex.Unlock()

	called, sender := time.Since(h.start), h.senders[customer]
	if err := sender.Send(ctx, &bank.Transfer{ID: id, From: sharedAccount(t.from), To: sharedAccount(t.to), Amount: t.amount}); err != nil {
		return err
	}
	if err := sender.Flush(ctx); err != nil {
		return fmt.Errorf("transfer %d has no ack: %w", id, err)
	}
	acked := time.Since(h.start) // it must have taken effect by now
	select {
	case outcome := <-answer:
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.operations = append(h.operations, porcupine.Operation{ClientId: customer, Input: t, Call: int64(called), Output: outcome, Return: int64(acked)})
		return nil
	case <-ctx.Done():
		return fmt.Errorf("transfer %d was acked, and has no outcome: %w", id, context.Cause(ctx))
	}
}
