package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// How long a call may go unanswered, in simulated time. It is longer than a request to another app lives.
const waitLimit = 10 * time.Minute

// System is some apps, their clients and the faults that strike them. Its exported
// methods may be called by the function that [Simulate] runs, or by the work that it gives to Storm.
type System struct {
	*world
	network    *network
	apps       []*App
	hasStarted bool
	faults     int
	answered   int // calls

	reshardShare float64       // the chance that a turn starts a reshard, if none is under way
	progress     func() int    // rises for as long as the run is not stuck
	lacks        func() string // says what a stuck run waits for
}

func newSystem(seed uint64, trace io.Writer) *System {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), trace: trace}
	s := &System{world: w, network: newNetwork(w), reshardShare: 1}
	s.progress = func() int { return len(w.history) }
	s.lacks = func() string { return "these are the nodes:" }
	return s
}

// Outcome is what became of a run.
type Outcome struct {
	Failure     error
	History     []Event
	Fingerprint uint64 // of all that happened, which is the same whenever the seed is run
}

// Simulate runs a function in a new system. If trace is not nil, all that happens is written there.
func Simulate(seed uint64, trace io.Writer, run func(*System)) (outcome Outcome) {
	s := newSystem(seed, trace)
	s.calm = true
	s.reshardShare = 0.3
	s.progress = func() int { return s.answered }
	defer func() {
		if value := recover(); value != nil {
			s.failf("panic: %v\n%s", value, debug.Stack())
		}
		outcome = Outcome{s.failure, s.history, s.fingerprint}
		s.killProcesses()
	}()
	defer swallowEnd()
	run(s)
	s.Settle()
	for _, a := range s.apps {
		a.checkEnd()
	}
	return outcome
}

// Random returns the run's source of chance.
func (s *System) Random() *rand.Rand { return s.random }

// Failf fails the run, and does not return.
func (s *System) Failf(format string, args ...any) {
	s.failf(format, args...)
	panic(errEnded)
}

// Logf adds a line to the run's history.
func (s *System) Logf(format string, args ...any) { s.record(false, format, args...) }

func (s *System) machines() (all []*machine) {
	for _, a := range s.apps {
		all = append(all, a.machines()...)
	}
	return all
}

func (s *System) allPaired() bool {
	return !slices.ContainsFunc(s.apps, func(a *App) bool { return !a.allPaired() })
}

func (s *System) start() {
	s.hasStarted = true
	for _, m := range s.machines() {
		s.after(s.about(20*time.Millisecond), m.start)
	}
	s.await("the start of every pair", s.allPaired)
}

// startOnce also has every channel read, as it must be.
func (s *System) startOnce() {
	if s.hasStarted {
		return
	}
	s.start()
	for _, a := range s.apps {
		a.readChannels()
	}
}

// await demands that something happens. A slow configuration may take long, for as long as its traffic moves.
func (s *System) await(what string, done func() bool) {
	for before := -1; before < s.progress(); {
		before = s.progress()
		if s.runUntil(recoveryLimit, done) {
			return
		}
	}
	var statuses strings.Builder
	for _, m := range s.machines() {
		fmt.Fprintf(&statuses, "\n%s: %+v", m.label(), m.status())
	}
	s.failf("%s did not happen within %v; %s%s", what, recoveryLimit, s.lacks(), &statuses)
}

// wait blocks its caller, which may be a process, until something has happened.
func (s *System) wait(what string, done func() bool) {
	s.startOnce()
	if p := s.running; p != nil {
		p.waitUntil(s.now+waitLimit, done)
	} else {
		s.runUntil(waitLimit, done)
	}
	switch {
	case s.failure != nil, s.running != nil && s.running.killed:
		panic(errEnded)
	case !done():
		s.Failf("there was no sign of %s in %v%s", what, waitLimit, s.describeWork())
	}
}

// Sleep lets some time pass.
func (s *System) Sleep(d time.Duration) {
	until := s.now + min(d, waitLimit)
	if p := s.running; p != nil {
		s.after(until-s.now, func() { p.resume.within(0) })
	}
	s.wait("the end of a sleep", func() bool { return s.now >= until })
}

// Advance puts every machine's clock forward, and settles.
func (s *System) Advance(d time.Duration) {
	s.Settle()
	s.record(true, "the clocks go forward by %v", d)
	for _, m := range s.machines() {
		m.wallOffset += max(d, 0)
		m.wake()
	}
	s.Sleep(time.Second)
	s.Settle()
}

// Settle waits until the apps have done all that they can, but for timers that are not due.
func (s *System) Settle() {
	if s.running != nil {
		s.Failf("the work of a storm cannot wait for the apps to settle, or start another storm")
	}
	s.wait("the end of the apps' work", func() bool { return s.describeWork() == "" })
}

// describeWork says what is under way, or nothing.
func (s *System) describeWork() string {
	for _, a := range s.apps {
		if work := a.describeWork(); work != "" {
			return "; " + a.Name + " " + work
		}
	}
	return ""
}

// Storm has some clients call work over and over, for a few seconds of faults. It
// then lets the faults end, finishes any upgrade and reshard, and settles.
func (s *System) Storm(clients int, work func()) {
	s.Settle()
	s.calm = false
	duration := oneOf(s.world, 2*time.Second, 4*time.Second)
	end := s.now + duration
	pause := oneOf(s.world, 10*time.Millisecond, 50*time.Millisecond)
	working := clients
	for range clients {
		s.spawn(func() {
			for s.now < end {
				work()
				s.Sleep(time.Microsecond + s.about(pause))
			}
			working--
		})
	}
	s.strikeFor(duration)
	s.calm = true
	s.endFaults()
	s.record(true, "the faults end")
	for _, a := range s.apps {
		a.finishUpgrade()
		a.finishReshard()
	}
	s.wait("the last answers of the storm", func() bool { return working == 0 })
	s.Settle()
	if s.chance(0.5) { // which ends whatever lives only in memory, and also whatever has gone wrong only there
		s.restart()
		s.Settle()
	}
}

func (s *System) strikeFor(duration time.Duration) {
	end := s.now + duration
	var turns []func()
	for _, a := range s.apps {
		turns = append(turns, a.beginFaults(end))
	}
	gap := oneOf(s.world, 100*time.Millisecond, 400*time.Millisecond) / time.Duration(len(turns))
	for s.now < end && s.failure == nil {
		s.runFor(s.about(gap))
		oneOf(s.world, turns...)()
	}
}

func (s *System) endFaults() {
	var pairs []*replicas
	for _, a := range s.apps {
		pairs = append(pairs, a.pairs...)
	}
	for _, c := range pairs {
		c.witness.flakiness = 0
	}
	for _, m := range s.machines() {
		m.death = nil
		m.failingSyncs = 0
	}
	s.runFor(4 * time.Second) // the longest that a fault lasts
	s.await("the end of all faults", func() bool {
		return s.allPaired() && !slices.ContainsFunc(pairs, func(c *replicas) bool { return c.witness.inFlight > 0 })
	})
}

func (s *System) restart() {
	s.record(true, "every node is killed")
	for _, m := range s.machines() {
		m.kill()
	}
	s.await("the restart of every pair", s.allPaired)
}
