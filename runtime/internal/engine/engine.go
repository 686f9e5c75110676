// Package engine runs an app's handlers and turns what they do into records;
// or, on a backup, turns records back into state.
//
// The replicated state is the app's entities, the runtime's own tables, each
// source's watermark, each channel's outbox, and each retained segment's size and
// checksum. The engine knows nothing of sockets or of who leads.
//
// A primary calls Lead once. For each batch it calls Begin, then any of Process,
// Call, RunLocal and the methods of its parts, and then Seal. A backup calls Apply with each record.
package engine

import (
	"crypto/rand"
	"io"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Position is a place in the journal, or in a stream of messages.
type Position = journal.Position

// Config is what an Engine needs besides the app.
type Config struct {
	Outbox      outbox.Config
	RecordBytes int // a batch ends when its record passes this size
	Log         *slog.Logger

	// Elapsed is a clock that never goes back.
	Elapsed func() time.Duration
	// Overdue reports whether the batch has run long enough.
	Overdue func() bool

	// Retained takes the bytes that retained segments gain, unless it is nil.
	Retained     *retained.Writes
	HasOtherSite bool

	// Guard keeps poison messages from running again. It may be nil.
	Guard *poison.Guard
	// Random makes the ids of effects and deferred replies. No other engine's may repeat it. If it is nil, the system's is used.
	Random io.Reader

	Founding Founding
	Groups   []GroupChange
}

// Counters count what an engine has done as primary.
type Counters struct {
	Processed   uint64
	Duplicates  uint64
	DeadLetters uint64
	Timers      uint64
	Gaps        uint64 // times that a source skipped or went back
}

// Engine is one replica of an app's state. It belongs to one goroutine.
type Engine struct {
	Counters Counters

	Draft       Draft // the record of the batch under way
	Sources     Sources
	Channels    Channels
	DeadLetters DeadLetters
	Segments    Segments
	Shard       Shard
	Origin      Origin
	Timers      Timers
	Self        Self
	Waiters     Waiters
	Effects     Effects
	Data        DataModel
	Migrations  Migrations

	config    Config
	binding   txn.Binding
	schema    *model.Schema
	last      Position // of the last record made or applied
	lastNanos int64    // and its time
	reader    wire.Reader
	role      admin.Role // that the app was last told of
	started   bool       // as a primary

	// The batch under way.
	tx       txn.Tx
	now      time.Time
	wall     time.Time     // which may be far behind now, after the clock has been set back
	begunAt  time.Duration // by config.Elapsed
	epoch    uint64
	messages int
	full     bool
	barrier  uint64 // see Barrier
	locals   uint64 // how many local transactions have run

	lookahead lookahead
	services  services
	meters    map[txn.MeterName]*txn.Meter

	complaints, refusals rateLimit
}

// New returns an engine with an empty state.
func New(binding txn.Binding, config Config) (*Engine, error) {
	if config.Guard == nil {
		config.Guard = poison.NewGuard(new(poison.Note))
	}
	if config.Random == nil {
		config.Random = rand.Reader
	}
	e := &Engine{config: config}
	return e, e.Reset(binding)
}

// Reset closes the engine, and starts it again on another, empty state. It keeps its Counters.
func (e *Engine) Reset(binding txn.Binding) error {
	if err := binding.Check(); err != nil {
		return err
	}
	schema, err := model.Decode(binding.State.Schema)
	if err != nil {
		return err
	}
	e.Close()
	*e = Engine{Counters: e.Counters, config: e.config, binding: binding, schema: schema, meters: map[txn.MeterName]*txn.Meter{}}
	for i, handler := range binding.Handlers {
		binding.Handlers[i].Meter = e.Meter(handler.Type, false)
	}
	state := binding.State
	e.Draft = Draft{store: &state.Store}
	e.Draft.begin()
	e.Shard.init(schema, state, &e.Draft)
	e.Sources = Sources{draft: &e.Draft, tables: state.Builtin, byName: map[string]*source{}}
	e.Segments = Segments{live: retained.Table{}, restored: retained.Table{}, writes: e.config.Retained}
	e.Channels.init(schema, binding, &e.Draft, e.config.Outbox)
	e.DeadLetters = DeadLetters{Channel: e.Channels.all[0], tables: state.Builtin, engine: e}
	e.Timers = Timers{e, &state.Builtin.Timers}
	e.Origin = Origin{founding: e.config.Founding, log: e.config.Log, shard: &e.Shard, sources: &e.Sources}
	e.Self = Self{Local: e.Channels.byID(model.LocalChannelID), Remote: e.Channels.byID(model.RemoteChannelID), engine: e}
	e.Self.rewind()
	e.Waiters.init(e)
	e.Effects.init(e)
	e.services.init(e)
	e.Data.init(e)
	e.Migrations.init(e)
	for _, addHook := range binding.Derive {
		addHook(state)
	}
	state.Store.OnHookPanic = func(entity string, value any) {
		e.config.Log.Error("a derive hook panicked, so what it derives may be wrong", "entity", entity, "panic", value)
	}
	return nil
}

// Model returns the app's model.
func (e *Engine) Model() *model.Schema { return e.schema }

// Binding returns the app's handlers and effects.
func (e *Engine) Binding() *txn.Binding { return &e.binding }

// Schema returns the data's model, as it is stored.
func (e *Engine) Schema() string { return e.Data.Stored }

// State returns the app's entities and the runtime's tables. Whoever changes them must commit through the Draft.
func (e *Engine) State() *txn.State { return e.binding.State }

// Last returns the position of the last record made or applied.
func (e *Engine) Last() Position { return e.last }

// LastTime returns when the last record was made, as its handlers saw it.
func (e *Engine) LastTime() time.Time { return time.Unix(0, e.lastNanos).UTC() }

// Entities returns how many entities the state holds.
func (e *Engine) Entities() int { return e.binding.State.Store.Entities() }

// Close releases the engine's scratch files.
func (e *Engine) Close() {
	e.SetRole(admin.Waiting)
	for _, c := range e.Channels.all {
		c.Outbox.Close()
	}
}
