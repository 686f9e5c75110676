package txn

import (
	"cmp"
	"errors"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// State is the state of one app.
type State struct {
	Store   store.Store
	Builtin *builtin.Tables
	Schema  string // the model, as model.Schema encodes it
	Root    any    // the app's root table, whose type only generated code knows
	Runtime Runtime

	// The app's own metrics.
	Counters   []*Counter
	Gauges     []Gauge
	Histograms []*Histogram
}

// NewState returns a state that has only the runtime's own tables.
func NewState(schema string) *State {
	s := &State{Schema: schema}
	s.Builtin = builtin.New(&s.Store)
	return s
}

// Binding is an app's handlers and hooks, with an empty state.
type Binding struct {
	State      *State // nil if none of the methods names a model
	Handlers   []Handler
	Effects    []Effect
	Answers    []Answer
	Derive     []func(*State) // each adds a derive hook
	Migrations []func(*State) // each adds one
	Start      []func(*Tx) error
	Role       []func(admin.Role)
	Unhandled  func(*Tx, Unhandled) error

	// Err is why the handlers cannot make an app, if they cannot.
	Err error
}

// Handler handles one type of message.
type Handler struct {
	Type      uint32
	ReplyType uint32 // zero if it has no reply
	Method    string // for errors
	Query     bool
	Command   bool // only an operator, or a timer, may run it
	Handle    func(tx *Tx, payload []byte) error

	Lookahead Lookahead // nil unless its message has a key of one of the root's maps
	Meter     *Meter    // set by the engine, unless the handler is not one of the app's
}

// Unhandled is a message that has no handler.
type Unhandled struct {
	Channel string // empty for a timer's
	Name    string // empty if the model has no such message
	Type    uint32
	Payload []byte
}

// CommandTypes returns those of the messages that have commands.
func (b *Binding) CommandTypes() []uint32 {
	return b.typesOf(func(h Handler) bool { return h.Command })
}

// QueryTypes returns those of the messages that have queries.
func (b *Binding) QueryTypes() []uint32 { return b.typesOf(func(h Handler) bool { return h.Query }) }

func (b *Binding) typesOf(wanted func(Handler) bool) (types []uint32) {
	for _, h := range b.Handlers {
		if wanted(h) {
			types = append(types, h.Type)
		}
	}
	return types
}

// Check returns why the binding cannot make an app, if it cannot.
func (b *Binding) Check() error {
	if b.Err == nil && b.State == nil {
		return errors.New("the app has no //tandem:handler method")
	}
	return cmp.Or(b.Err, b.checkEffects())
}
