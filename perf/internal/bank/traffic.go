package bank

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/transport/client"
)

// Numbered returns the id of one of the accounts that Traffic pays into.
func Numbered(number uint64) AccountID {
	return MustAccountID(string(strconv.AppendUint(append(make([]byte, 0, 32), "account-"...), number, 10)))
}

// Traffic is a steady, pipelined load of deposits of 1.
type Traffic struct {
	*load.Run
	sender OrdersSender
	stop   context.CancelFunc
	ended  chan error
	sent   int64
}

// StartTraffic sends rate deposits a second, scattered over some accounts, for up to an hour.
func StartTraffic(ctx context.Context, addresses string, accounts uint64, rate float64) (*Traffic, error) {
	t := &Traffic{Run: load.NewRun(rate, time.Hour), ended: make(chan error, 1)}
	var err error
	if t.sender, err = Orders.Dial(ctx, addresses, client.Options{OnAck: t.Acked}); err != nil {
		return nil, err
	}
	ctx, t.stop = context.WithCancel(ctx)
	go func() {
		t.ended <- t.Drive(ctx, func(i uint64, _ time.Time) error {
			err := t.sender.Send(ctx, &Deposit{Account: Numbered(i * 2_654_435_761 % accounts), Amount: 1})
			if err == nil {
				t.sent++
			}
			return err
		}, nil)
	}()
	return t, nil
}

// Flush waits until all that has been sent is acked.
func (t *Traffic) Flush(ctx context.Context) error { return t.sender.Flush(ctx) }

// Stop ends the traffic, and returns how much it deposited.
func (t *Traffic) Stop(ctx context.Context) (int64, error) {
	t.stop()
	err := <-t.ended
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return t.sent, errors.Join(err, t.sender.Close(ctx))
}

// Send sends some orders, and waits until they are acked.
func Send(ctx context.Context, addresses string, count uint64, order func(i uint64) OrdersMessage) error {
	sender, err := Orders.Dial(ctx, addresses, client.Options{})
	if err != nil {
		return err
	}
	for i := uint64(0); i < count && err == nil; i++ {
		err = sender.Send(ctx, order(i))
	}
	return errors.Join(err, sender.Close(ctx))
}

// Fill deposits 1 in each of some accounts in turn, count times in all, flat out.
func Fill(ctx context.Context, addresses string, count, accounts uint64) error {
	deposit := &Deposit{Amount: 1}
	return Send(ctx, addresses, count, func(i uint64) OrdersMessage {
		deposit.Account = Numbered(i % accounts)
		return deposit
	})
}

// CheckMoney returns an error unless the bank holds so much. It may be called once.
func CheckMoney(ctx context.Context, addresses string, want int64) error {
	if err := Send(ctx, addresses, 1, func(uint64) OrdersMessage { return &Count{} }); err != nil {
		return err
	}
	reports, err := Reports.Subscribe(ctx, addresses, client.Options{})
	if err != nil {
		return err
	}
	defer reports.Close()
	m, err := reports.Next(ctx)
	if totals, ok := m.(*Totals); ok && totals.Money != want {
		return fmt.Errorf("%d was deposited, and the bank holds %d", want, totals.Money)
	}
	return err
}
