package amqp

import (
	"context"
	"errors"
	"fmt"

	goamqp "github.com/Azure/go-amqp"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

type writer struct {
	*connection
	broker   *broker
	sender   *goamqp.Sender
	receipts []goamqp.SendReceipt

	// A broker may refuse one message and take the next, which makes the first
	// look like a repeat when it is sent again. So a writer sends one at a time
	// until the broker has taken one, as it will not before a queue is bound.
	window, fullWindow int
}

func (b *broker) NewWriter(ctx context.Context, _ string) (_ fabric.Writer, err error) {
	w := &writer{broker: b, window: 1, fullWindow: b.window}
	w.connection, err = b.connect(ctx, func(ctx context.Context, c *connection) error {
		target, err := b.target(ctx, c)
		if err == nil {
			w.sender, err = c.session.NewSender(ctx, target, &goamqp.SenderOptions{
				SettlementMode: goamqp.SenderSettleModeUnsettled.Ptr(), TargetCapabilities: b.capabilities(c),
			})
		}
		return err
	})
	if err != nil {
		return nil, b.explainDenial(err, "send to "+b.Topic)
	}
	return w, nil
}

func (w *writer) Tail() transport.Position { return transport.Position{} }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (held int, err error) {
	held, err = w.send(ctx, messages)
	if err != nil {
		return held, w.broker.explainDenial(err, "send to "+w.broker.Topic)
	}
	return held, nil
}

func (w *writer) send(ctx context.Context, messages []fabric.Outgoing) (held int, err error) {
	w.receipts = w.receipts[:0]
	message := goamqp.Message{Header: &goamqp.MessageHeader{Durable: true, Priority: defaultPriority}, Data: make([][]byte, 1)}
	for ; ; held++ {
		for err == nil && len(w.receipts) < min(len(messages), held+w.window) {
			var receipt goamqp.SendReceipt
			message.Data[0] = messages[len(w.receipts)].Body
			receipt, err = w.sender.SendWithReceipt(ctx, &message, nil)
			if err == nil {
				w.receipts = append(w.receipts, receipt)
			}
		}
		if held == len(w.receipts) {
			return held, explainSize(err)
		}
		state, err := w.receipts[held].Wait(ctx)
		if err != nil {
			return held, err
		} else if err := refusal(state); err != nil {
			return held, w.checkOvertaking(ctx, w.receipts[held+1:], err)
		}
		w.window = w.fullWindow
	}
}

const defaultPriority = 4

// refusal returns nil only if the broker has the message. The library's own Send takes "released" for a success.
func refusal(state goamqp.DeliveryState) error {
	switch state := state.(type) {
	case *goamqp.StateAccepted:
		return nil
	case *goamqp.StateReleased:
		return errors.New("the broker has no queue for the message; has its reader ever run?")
	case *goamqp.StateRejected:
		if state.Error != nil {
			return fmt.Errorf("the broker rejected the message: %w", explainSize(state.Error))
		}
		return errors.New("the broker rejected the message; is its queue full?")
	}
	return fmt.Errorf("the broker did not take the message: %v", state)
}

func (w *writer) checkOvertaking(ctx context.Context, later []goamqp.SendReceipt, refused error) error {
	for i := range later {
		if state, err := later[i].Wait(ctx); err == nil && refusal(state) == nil {
			return fmt.Errorf("%w; it took a later one, so Tandem's readers will drop this one as a repeat: a queue that refuses messages needs window=1", refused)
		}
	}
	return refused
}

func explainSize(err error) error {
	if cause, ok := errors.AsType[*goamqp.Error](err); ok && cause.Condition == goamqp.ErrCondMessageSizeExceeded {
		return fmt.Errorf("%w: %s", fabric.ErrTooLarge, cause.Description)
	}
	return err
}
