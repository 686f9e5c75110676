package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
)

var (
	errDiskFull = errors.New("no space left on device")
	errIO       = errors.New("input/output error")
	errDying    = errors.New("the process is being killed")
)

// machine is a computer that runs one node, and restarts it as a supervisor would.
type machine struct {
	*world
	name    string
	host    *host
	disk    *vfstest.Disk
	witness *witness // nil for a node alone
	config  node.Config
	reopen  *node.Config // in its place, while the process lives on after a failure

	node     *node.Node   // nil while it is down
	life     int          // rises with each start and each death, so that old events know to do nothing
	note     poison.Note  // outlives a process
	lastNote *poison.Note // as it was when the process died in a handler, for the rest of that step
	step     alarm
	ids      int
	held     bool  // it stays down until started
	outdated bool  // its process runs a program that has been replaced, and is to stop
	exited   error // why it ended for good, if it did
	logged   []string
	onFatal  func(error)
	onStep   func()            // may be nil
	onSync   func(file string) // called before each fsync of a file that will succeed; may be nil

	pausedUntil    time.Duration
	wallOffset     time.Duration
	diskLatency    time.Duration
	diskStallUntil time.Duration
	diskFullUntil  time.Duration
	failingSyncs   int
	flipped        bool   // a bit on its disk has been
	fuse           int    // disk operations until death strikes, if positive
	death          func() // what strikes then
	jobDelay       time.Duration
	onNode         bool // the node's own goroutine is running, which must never wait for the disk
}

func (m *machine) Elapsed() time.Duration {
	if m.lastNote != nil {
		panic(errDying)
	}
	return m.now
}

func (m *machine) Wall() time.Time { return time.Unix(1_800_000_000, 0).Add(m.now + m.wallOffset) }

func (m *machine) newDisk() { m.mount(vfstest.NewDisk(m.random)) }

func (m *machine) mount(disk *vfstest.Disk) {
	m.disk = disk
	m.note = poison.Note{}
	m.disk.OnRead = m.checkOffNode
	m.disk.Fault = func(op vfstest.Op, name string) error {
		m.checkOffNode(name)
		if m.fuse > 0 {
			m.fuse--
		}
		switch {
		case m.death != nil && m.fuse == 0:
			return errDying
		case m.now < m.diskFullUntil && (op == vfstest.Write || op == vfstest.Create):
			return errDiskFull
		case m.failingSyncs > 0 && (op == vfstest.Sync || op == vfstest.SyncDir):
			m.failingSyncs--
			return errIO
		case op == vfstest.Sync && m.onSync != nil:
			m.onSync(name)
		}
		return nil
	}
}

// offNode runs work that may use the disk, wherever it is called from.
func (m *machine) offNode(work func()) {
	was := m.onNode
	m.onNode = false
	work()
	m.onNode = was
}

func (m *machine) checkOffNode(file string) {
	if m.onNode {
		m.failf("%s: the node's own goroutine has used %s", m.name, file)
	}
}

// died carries out a death whose fuse has burnt down in the middle of some work.
func (m *machine) died() bool {
	death := m.death
	if death == nil || m.fuse > 0 {
		return false
	}
	m.death = nil
	death()
	return true
}

func (m *machine) start() {
	if m.held = false; m.node != nil {
		return
	}
	m.life++
	m.host.dark, m.host.listening, m.exited = false, true, nil
	world := node.World{
		Remains: poison.Remains{Note: &m.note},
		FS:      m.disk, Reader: m.disk, Network: m.host, Clock: m,
		NewRunner: func(name string) env.Runner { return worker{m, m.life, name == "witness"} },
		Effects:   &launcher{machine: m, born: m.life},
		NewID: func() string {
			m.ids++
			return fmt.Sprintf("%s%d", m.name, m.ids)
		},
	}
	if m.witness != nil {
		world.Witness = caller{m.witness, m}
	}
	config := m.config
	if m.reopen != nil {
		config = *m.reopen
	}
	config.Address = m.name
	opened, err := node.Open(config, world)
	switch {
	case m.died():
	case err != nil:
		m.ended(err)
	default:
		m.node = opened
		m.pausedUntil = m.now + m.about(2*time.Millisecond) // connections queue while it loads
		m.wake()
	}
}

func (m *machine) wake() { m.step.within(m.about(20 * time.Microsecond)) }

func (m *machine) runStep() {
	if m.node == nil {
		return
	} else if m.now < m.pausedUntil {
		m.step.within(m.pausedUntil - m.now)
		return
	}
	if m.outdated {
		m.node.Stop()
	}
	m.onNode = true
	wait, died := m.stepOrDie()
	m.onNode = false
	if died || m.died() {
		return
	}
	if err := m.node.Check(); err != nil {
		m.failf("%s: %v", m.name, err)
	}
	if err := m.node.Err(); err != nil {
		m.node.HangUp()
		if !m.outdated {
			m.reopen = new(m.node.Reopen())
		}
		m.ended(err)
		return
	}
	if m.onStep != nil {
		m.onStep()
	}
	m.step.within(wait + m.about(20*time.Microsecond))
}

func (m *machine) ended(err error) {
	m.tracef("%s: ended: %v", m.name, err)
	m.logged = append(m.logged, err.Error())
	var fatal *env.Fatal
	if errors.As(err, &fatal) || errors.Is(err, env.ErrStopped) {
		m.reopen = nil
	}
	if fatal != nil {
		m.held, m.exited = true, err
		m.onFatal(err)
	}
	m.halt()
}

// kill is kill -9: what the operating system has, it keeps.
func (m *machine) kill() {
	m.tracef("%s: killed", m.name)
	m.reopen = nil
	m.halt()
}

func (m *machine) cutPower() {
	m.tracef("%s: power cut", m.name)
	m.host.dark = true
	m.disk.CutPower()
	m.kill()
}

func (m *machine) halt() {
	m.node, m.pausedUntil = nil, 0
	m.outdated = false
	m.life++
	m.host.hangUp()
	life := m.life
	m.after(m.about(oneOf(m.world, 20*time.Millisecond, 400*time.Millisecond)), func() {
		if m.life == life && !m.held {
			m.start()
		}
	})
}

// leads reports whether it leads its pair, at either kind of site.
func (m *machine) leads() bool {
	return m.node != nil && (m.node.Role() == admin.Primary || m.node.Role() == admin.Standby)
}

func (m *machine) status() admin.Status {
	if m.node == nil {
		return admin.Status{}
	}
	return m.node.Sample().Status // without the percentiles, which would take a third of a run
}

// worker implements env.Runner. A job happens at one instant, and is reported at a later one.
type worker struct {
	*machine
	born       int
	forWitness bool
}

func (w worker) Start(work func() error, done func(error)) {
	w.later(w.about(w.diskLatency), !w.forWitness, func() {
		w.jobDelay = w.about(w.diskLatency)
		if err := work(); !w.died() {
			w.later(w.jobDelay, false, func() {
				w.onNode = true
				done(err)
				w.onNode = false
				w.wake()
			})
		}
	})
}

func (w worker) Try(work func() error) (bool, error) {
	if w.now < w.diskStallUntil || w.chance(0.5) {
		return false, nil
	}
	var err error
	w.offNode(func() { err = work() }) // the host stops trying once the disk is slow
	return true, err
}

func (w worker) later(delay time.Duration, needsDisk bool, run func()) {
	w.after(delay, func() {
		until := w.pausedUntil
		if needsDisk {
			until = max(until, w.diskStallUntil)
		}
		if w.life == w.born && w.now < until {
			w.later(until-w.now, needsDisk, run)
		} else if w.life == w.born {
			run()
		}
	})
}

// logHandler keeps a machine's warnings and errors, and traces the rest.
type logHandler struct{ *machine }

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return h.trace != nil || level >= slog.LevelWarn
}
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h logHandler) WithGroup(string) slog.Handler      { return h }

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	var line strings.Builder
	line.WriteString(record.Message)
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key != "stack" {
			line.WriteString(" " + attr.String())
		}
		return true
	})
	if h.tracef("%s: %s", h.name, &line); record.Level >= slog.LevelWarn {
		h.logged = append(h.logged, line.String())
	}
	return nil
}

// said reports whether the node has ever warned of something, or ended with it.
func (m *machine) said(text string) bool {
	return slices.ContainsFunc(m.logged, func(line string) bool { return strings.Contains(line, text) })
}

// stepOrDie steps the node, and reports whether its process has died in a handler. The engine would recover from a
// panic in the handler, so the step is cut short at the node's next look at the clock, which is before anything leaves.
func (m *machine) stepOrDie() (wait time.Duration, died bool) {
	defer func() {
		if m.lastNote == nil {
			return
		}
		_ = recover()
		m.note = *m.lastNote
		m.lastNote = nil
		m.tracef("%s: died in the handler of %v %d", m.name, poison.Message, m.note.Attempt)
		m.kill()
		died = true
	}()
	return m.node.Step(), false
}
