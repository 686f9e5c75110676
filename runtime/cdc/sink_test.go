package cdc_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/cdctest"
)

var must = testkit.Must

// mirror is a sink that refuses a change which does not fit its rows, as one made twice or out of turn would not.
type mirror struct {
	t *testing.T

	sync.Mutex
	checkpoint cdc.Checkpoint
	rows       map[string]string // by table and id
	changes    []string
	snapshots  int
	// fault is called before and after each commit, and may fail it or block.
	fault func(committed bool) error
}

func newMirror(t *testing.T) *mirror { return &mirror{t: t, fault: func(bool) error { return nil }} }

func (*mirror) String() string { return "mirror" }

func (m *mirror) Checkpoint(context.Context) (cdc.Checkpoint, error) {
	m.Lock()
	defer m.Unlock()
	return m.checkpoint, nil
}

func (m *mirror) Commit(_ context.Context, batch *cdc.Batch) error {
	if err := m.fault(false); err != nil {
		return err
	}
	m.Lock()
	defer m.Unlock()
	if batch.After != m.checkpoint {
		return cdc.ErrMoved
	}
	for _, c := range batch.Changes {
		m.changes = append(m.changes, fmt.Sprint(c.Op, " ", c.Path(), " ", text(c.AppendOld(nil)), ">", text(c.AppendNew(nil))))
		if batch.Snapshot == nil {
			m.apply(c)
		}
	}
	if m.checkpoint = batch.Through; batch.Snapshot != nil {
		m.rows, m.snapshots = map[string]string{}, m.snapshots+1
		for c := range batch.Snapshot {
			m.apply(c)
		}
	}
	return m.fault(true)
}

func (m *mirror) apply(c cdc.Change) {
	id := fmt.Sprint(c.Table.Name, " ", c.ID())
	if old := text(c.AppendOld(nil)); old != m.rows[id] {
		m.t.Errorf("record %d's %v of %s finds %q, and the sink has %q", c.Record, c.Op, id, old, m.rows[id])
	}
	if m.rows[id] = text(c.AppendNew(nil)); c.Op == cdc.Delete {
		delete(m.rows, id)
	}
}

func text(values []cdc.Value) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, v.Text())
	}
	return strings.Join(texts, ",")
}

func (m *mirror) await(record uint64) {
	m.t.Helper()
	await(m.t, fmt.Sprint("record ", record), func() bool {
		c, _ := m.Checkpoint(m.t.Context())
		return c.Record == record
	})
}

// mustEqual compares the rows with those of a snapshot of a folder.
func (m *mirror) mustEqual(dir string) {
	m.t.Helper()
	fresh := newMirror(m.t)
	must(m.t, cdctest.Once(m.t, dir, fresh, cdc.Options{HoldBytes: -1}))
	m.Lock()
	defer m.Unlock()
	if !maps.Equal(m.rows, fresh.rows) || m.checkpoint != fresh.checkpoint {
		m.t.Fatalf("at %v the sink has\n%v\nand at %v the state is\n%v", m.checkpoint, m.rows, fresh.checkpoint, fresh.rows)
	}
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("there is still no ", what)
		}
	}
}

// log keeps what is logged.
type log struct {
	sync.Mutex
	lines []string
}

func (l *log) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

func (l *log) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *log) has(text string) bool {
	l.Lock()
	defer l.Unlock()
	return slices.ContainsFunc(l.lines, func(line string) bool { return strings.Contains(line, text) })
}

// start captures until the test ends, or stop is called.
func start(t *testing.T, dir string, sink cdc.Sink, options cdc.Options) (logged *log, stop func()) {
	logged = new(log)
	options.Log = logged.logger()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := cdc.Run(ctx, dir, sink, options); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return logged, stop
}

var errDown = errors.New("the sink is down")
