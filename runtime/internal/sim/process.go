package sim

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
)

// errEnded unwinds code that waits in a run which has failed or ended.
var errEnded = errors.New("the simulation has ended")

// process is a coroutine, which yields to the simulator whenever it waits.
type process struct {
	world  *world
	resume alarm
	yield  func(struct{}) bool
	stop   func()
	onEnd  func() // may be nil

	pausedUntil time.Duration
	killed      bool
}

func (w *world) spawn(run func()) *process {
	p := &process{world: w}
	next, stop := iter.Pull(func(yield func(struct{}) bool) {
		defer swallowEnd()
		p.yield = yield
		run()
	})
	p.stop = stop
	p.resume = alarm{world: w, ring: func() {
		if w.now < p.pausedUntil {
			p.resume.within(p.pausedUntil - w.now)
			return
		}
		w.running = p
		_, alive := next()
		w.running = nil
		if !alive {
			p.kill()
		}
	}}
	p.resume.within(0)
	w.processes = append(w.processes, p)
	return p
}

func swallowEnd() {
	if value := recover(); value != nil && value != errEnded { //nolint:errorlint // it is never wrapped
		panic(value)
	}
}

// kill ends the process. The coroutine unwinds, but can wait for nothing more.
func (p *process) kill() {
	if p.killed {
		return
	}
	p.killed = true
	outer := p.world.running
	p.world.running = p
	p.stop()
	p.world.running = outer
	p.world.processes = slices.DeleteFunc(p.world.processes, func(other *process) bool { return other == p })
	if p.onEnd != nil {
		p.onEnd()
	}
}

func (w *world) killProcesses() {
	for len(w.processes) > 0 {
		w.processes[0].kill()
	}
}

// waitUntil lets the rest of the world run until done reports true, or the process is killed, or a deadline comes.
func (p *process) waitUntil(deadline time.Duration, done func() bool) {
	for !p.killed && !done() && p.world.now < deadline {
		p.resume.within(min(deadline-p.world.now, frame.HeartbeatInterval))
		p.yield(struct{}{})
	}
}
