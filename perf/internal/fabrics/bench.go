package fabrics

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
)

const (
	// window is how many messages may be under way. Without a limit, a producer that
	// is faster than its consumer would only measure how a broker fills up.
	window = 1 << 15

	benchKeys   = 100_000
	warmUpCount = 64
)

// Trial is one measurement of a broker.
type Trial struct {
	Bare     bool // with the broker's own client, and nothing of Tandem
	Relayed  bool // through two topics, with a pair or a bare relay between them
	Rate     float64
	Duration time.Duration
}

// Result is a trial's. Latency runs from when a message was due to when it was consumed.
type Result struct {
	PerSecond float64
	Latency   *load.Histogram
}

// Bench is a running broker.
type Bench struct {
	kind   Kind
	server Server
	group  *launch.Group
	dir    string
	topics int
}

// NewBench starts a broker in a group.
func NewBench(ctx context.Context, kind Kind, group *launch.Group, dir string) (b *Bench, err error) {
	b = &Bench{kind: kind, group: group, dir: dir}
	if err = os.MkdirAll(filepath.Join(dir, "broker"), 0o700); err == nil {
		b.server, err = kind.Start(ctx, group, filepath.Join(dir, "broker"))
	}
	return b, err
}

// Run runs a trial on topics of its own. It fails unless as many messages arrive as were sent.
func (b *Bench) Run(ctx context.Context, t Trial) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer time.AfterFunc(t.Duration+time.Minute, func() { fail(context.DeadlineExceeded) }).Stop()
	p := &path{Bench: b, meter: newMeter(), fail: fail}
	defer p.close()
	connect := p.connectTandem
	if t.Bare {
		connect = p.connectBare
	}
	if err := connect(ctx, t.Relayed); err != nil {
		return Result{}, err
	} else if _, err := p.drive(ctx, load.NewCountedRun(warmUpCount)); err != nil {
		return Result{}, err
	}
	return p.drive(ctx, load.NewRun(t.Rate, t.Duration))
}

func (p *path) drive(ctx context.Context, run *load.Run) (Result, error) {
	p.meter.reset()
	start, sent, ping := time.Now(), uint64(0), new(echo.Ping)
	err := run.Drive(ctx, func(i uint64, due time.Time) error {
		if sent++; i%1024 == 0 && i >= window {
			if err := p.meter.await(ctx, i-window); err != nil {
				return err
			}
		}
		ping.Key, ping.Number, ping.Due = uint32(i%benchKeys), i, int64(due.Sub(p.meter.origin))
		return p.send(ctx, ping)
	}, nil)
	if err == nil {
		err = p.meter.await(ctx, sent)
	}
	took := time.Since(start)
	arrived, latency := p.meter.reset()
	if err != nil || arrived != sent {
		return Result{}, fmt.Errorf("%d of %d messages arrived: %w", arrived, sent, err)
	}
	return Result{float64(sent) / took.Seconds(), latency}, nil
}

// meter counts what a consumer gets.
type meter struct {
	origin  time.Time
	reached pace.Signal

	mutex         sync.Mutex
	count, wanted uint64
	latency       *load.Histogram
}

func newMeter() *meter { return &meter{origin: time.Now(), reached: pace.NewSignal()} }

func (m *meter) reset() (count uint64, latency *load.Histogram) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	count, latency, m.count, m.wanted, m.latency = m.count, m.latency, 0, 0, load.NewHistogram()
	return count, latency
}

func (m *meter) arrive(due int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.latency.Record(time.Since(m.origin)-time.Duration(due), 1)
	if m.count++; m.count == m.wanted {
		m.reached.Notify()
	}
}

func (m *meter) await(ctx context.Context, count uint64) error {
	m.mutex.Lock()
	waits := m.count < count
	m.wanted = count
	m.mutex.Unlock()
	if !waits {
		return nil
	}
	return m.reached.Wait(ctx)
}
