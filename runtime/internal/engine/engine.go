// Package engine runs an app's handlers and turns what they do into records;
// or, on a backup, turns records back into state.
//
// The replicated state is the app's entities, the runtime's own tables, each
// source's mark, each channel's outbox, and each retained segment's size and checksum.
// The engine knows nothing of sockets or of who leads.
package engine

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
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
	// Synced returns the last record that is fsynced.
	Synced func() uint64
	// Shipped reports whether the standby site, if there is one, has a record.
	Shipped func(record uint64) bool

	// Retained takes the bytes that retained segments gain, unless it is nil.
	Retained     *retained.Writes
	HasOtherSite bool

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

	config    Config
	binding   txn.Binding
	schema    *model.Schema
	sources   sources
	segments  segments
	channels  []*Channel // the first is for dead letters
	last      Position   // of the last record made or applied
	lastNanos int64      // and its time
	reader    wire.Reader
	role      admin.Role    // that the app was last told of
	routing   shard.Routing // of timers and commands

	partitioned []*partitionedField

	// Only a primary has these.
	started    bool
	place      place
	origin     origin
	resharding resharding

	// The batch under way.
	tx       txn.Tx
	now      time.Time
	begunAt  time.Duration // by config.Elapsed
	epoch    uint64
	record   []byte
	causes   cause.Writer
	spare    []byte // the last record sealed
	messages int
	wanted   bool // it must be sealed, even if empty
	ended    bool // it has no room for another message

	complaints rateLimit
}

// New returns an engine with an empty state.
func New(binding txn.Binding, config Config) (*Engine, error) {
	if err := binding.Check(); err != nil {
		return nil, err
	}
	schema, err := model.Decode(binding.State.Schema)
	if err != nil {
		return nil, err
	}
	e := &Engine{config: config, binding: binding, schema: schema, routing: shard.NewRouting(schema, nil)}
	e.beginRecord()
	e.loadPlace()
	e.declarePartitions()
	e.segments = segments{live: retained.Table{}, restored: retained.Table{}}
	e.sources.byName = map[string]*source{}
	deadLetters := &model.Channel{Decl: model.Decl{Name: model.DeadLetters}, Model: schema.Name}
	for _, c := range append([]*model.Channel{deadLetters}, schema.Channels...) {
		e.channels = append(e.channels, e.newChannel(c))
	}
	for _, addHook := range binding.Derive {
		addHook(binding.State)
	}
	binding.State.Store.OnHookPanic = func(entity string, value any) {
		config.Log.Error("a derive hook panicked, so what it derives may be wrong", "entity", entity, "panic", value)
	}
	return e, nil
}

// Model returns the name of the app's model.
func (e *Engine) Model() string { return e.schema.Name }

// Schema returns the app's model, as it is stored.
func (e *Engine) Schema() string { return e.binding.State.Schema }

// Last returns the position of the last record made or applied.
func (e *Engine) Last() Position { return e.last }

// Entities returns how many entities the state holds.
func (e *Engine) Entities() int { return e.binding.State.Store.Entities() }

// Err returns a failure of the disk under an outbox.
func (e *Engine) Err() error {
	for _, c := range e.channels {
		if err := c.Outbox.Err(); err != nil {
			return fmt.Errorf("spilling channel %s: %w", c.Name, err)
		}
	}
	return nil
}

// Close releases the engine's scratch files.
func (e *Engine) Close() {
	e.SetRole(admin.Waiting)
	e.resharding.endTask()
	for _, c := range e.channels {
		c.Outbox.Close()
	}
}
