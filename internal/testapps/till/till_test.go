package till

import (
	"testing"

	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// smuggler is a client that puts any message on the channel for orders.
type smuggler struct{}

func (smuggler) Name() client.Channel                         { return Orders.Name() }
func (smuggler) Encode(b []byte, m *Correct) ([]byte, uint32) { return m.AppendTo(b), m.ModelID() }
func (smuggler) Decode(transport.Message) (*Correct, error)   { return nil, transport.ErrUnknownMessage }

func TestOnlyAnOperatorRunsACommand(t *testing.T) {
	a := apptest.New(t, func() *Handlers { return new(Handlers) })
	if apptest.On[*Correct](a, smuggler{}).Send(&Correct{By: 1}) == nil || apptest.On[*Correct](a, smuggler{}).Call(&Correct{By: 1}, nil) == nil {
		t.Error("a client ran a command")
	}
	if err := a.Command(&Deposit{Amount: 1}, nil); err == nil {
		t.Error("a handler ran as a command")
	}
	var balance Balance
	if err := a.Command(&Correct{By: 5}, &balance); err != nil || balance.Amount != 5 {
		t.Errorf("got %v, error %v", balance, err)
	}
}
