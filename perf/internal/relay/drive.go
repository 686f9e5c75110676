package relay

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// window is how many updates may be unacked: as many as Tandem's client allows.
const window = 4 << 20 / updateBytes

// System is the relay. Its nodes are this program's "relay-backup" and "relay-primary".
type System struct{}

// Prepare implements trial.System.
func (s *System) Prepare(context.Context, string) (version string, err error) {
	return runtime.Version(), nil
}

// Run implements trial.System. The relay has no geometry, and so no alerts to audit.
func (s *System) Run(ctx context.Context, t trial.Trial) (trial.Result, error) {
	group, ctx := launch.NewGroup(ctx, t.Log)
	defer group.Close()
	address, backup := group.Address(), group.Address()
	if _, err := group.Start("backup", nil, launch.Self(), "relay-backup", backup, filepath.Join(t.Dir, "backup")); err != nil {
		return trial.Result{}, err
	}
	primary, err := group.Start("primary", nil, launch.Self(), "relay-primary", address, filepath.Join(t.Dir, "primary"), backup)
	if err != nil {
		return trial.Result{}, err
	}
	conn, err := peer.Dial(ctx, address)
	if err != nil {
		return trial.Result{}, err
	}
	g := generator{conn: conn, keys: uint64(t.Vehicles), progressed: pace.NewSignal()}
	go g.readAcks()
	return t.Measure(primary, func(run *load.Run) error { return g.offer(ctx, run) })
}

// generator offers one run after another, over one connection.
type generator struct {
	conn       net.Conn
	keys       uint64
	sent       uint64 // in runs that have ended
	current    atomic.Pointer[phase]
	progressed pace.Signal
}

// phase is a run, and how many updates came before it.
type phase struct {
	run     *load.Run
	earlier uint64
}

func (g *generator) readAcks() {
	defer close(g.progressed)
	acks, ack := bufio.NewReader(g.conn), make([]byte, ackBytes)
	for _, err := io.ReadFull(acks, ack); err == nil; _, err = io.ReadFull(acks, ack) {
		current := g.current.Load()
		current.run.Acked(binary.LittleEndian.Uint64(ack) - current.earlier)
		g.progressed.Notify()
	}
}

func (g *generator) awaitAcks(run *load.Run, unacked uint64) error {
	for p := run.Progress(); p.Sent > p.Acked+unacked; p = run.Progress() {
		if _, open := <-g.progressed; !open {
			return fmt.Errorf("the relay hung up with %d updates unacked", p.Sent-p.Acked)
		}
	}
	return nil
}

func (g *generator) offer(ctx context.Context, run *load.Run) error {
	g.current.Store(&phase{run, g.sent})
	var batch []byte
	err := run.Drive(ctx, func(i uint64, due time.Time) error {
		batch = binary.LittleEndian.AppendUint64(batch, i*2_654_435_761%g.keys) // a prime, to scatter them
		batch = append(binary.LittleEndian.AppendUint64(batch, uint64(due.UnixNano())), make([]byte, updateBytes-16)...)
		return nil
	}, func() error {
		if _, err := g.conn.Write(batch); err != nil {
			return err
		}
		batch = batch[:0]
		return g.awaitAcks(run, window)
	})
	if err != nil {
		return err
	}
	g.sent += run.Progress().Sent
	return g.awaitAcks(run, 0)
}
