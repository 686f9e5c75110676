package register

import "fmt"

// A healthy node reads once in two timeouts, so by default it probes every 10 s.
const readsPerProbe = 10

// Prober is a register that can be asked whether it would take a swap.
type Prober interface {
	Register
	// Probe does all that a swap would, but changes no value. It returns an error only if the
	// witness refuses: one that is slow to answer may still take a swap.
	Probe() error
}

// Probed makes a register's reads fail while it could not take a swap, as when its disk is full. A node then
// reports the trouble before a failover needs the witness, and starts no change of role that it could not finish.
// It is for one goroutine.
type Probed struct {
	register Prober
	last     Value // the last that was returned
	untilDue int   // reads before the next probe
}

// NewProbed returns a register that probes at every tenth read, and at every read after a refusal.
func NewProbed(register Prober) *Probed { return &Probed{register: register} }

// Read implements Register. It never withholds a new value, which may tell a primary that it has been deposed.
func (p *Probed) Read() (Value, error) {
	value, err := p.register.Read()
	switch {
	case err != nil:
		return Value{}, err
	case value != p.last || value == Value{}:
		p.last = value
		return value, nil
	case p.untilDue > 0:
		p.untilDue--
		return value, nil
	}
	if err := p.register.Probe(); err != nil {
		return Value{}, fmt.Errorf("the witness can be read, but could not take a swap: %w", err)
	}
	p.untilDue = readsPerProbe - 1
	return value, nil
}

// Swap implements Register.
func (p *Probed) Swap(old, next Value) (Value, error) {
	value, err := p.register.Swap(old, next)
	if err != nil {
		p.untilDue = 0
		return Value{}, err
	}
	p.last = value
	if value == next {
		p.untilDue = readsPerProbe - 1 // a swap is as good as a probe
	}
	return value, nil
}
