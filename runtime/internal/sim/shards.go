package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/transport/shard"
)

// App is an app in a [System]: a pair for each shard, and any spare ones that a reshard can use.
type App struct {
	*System
	Name string // of its model

	versions  []version // of its program; the nodes start with the first
	installed map[*machine]int
	pairs     []*replicas
	addresses shard.Layout // of every pair
	requests  []request

	coordinators []*coordinatorProcess // that are running
	started      int                   // how many coordinators have been
	reshards     int                   // that a coordinator has reported done
	onStep       func()                // called as a coordinator sends a step; may be nil

	clients
}

// AddApp founds an app on some of a number of pairs. If there are several, the faults include reshards.
func (s *System) AddApp(bind func() glue.Binding, shards, pairs int) *App {
	a := &App{System: s, installed: map[*machine]int{}}
	a.versions = []version{s.versionOf(bind)}
	a.Name = a.versions[0].schema.Name
	if s.hasStarted || slices.ContainsFunc(s.apps, func(other *App) bool { return other.Name == a.Name }) {
		s.Failf("%s must be added once, before any message is sent", a.Name)
	}
	for index := range pairs {
		a.addresses = append(a.addresses, []string{fmt.Sprintf("%s-%da:1", a.Name, index), fmt.Sprintf("%s-%db:1", a.Name, index)})
	}
	for index := range a.addresses {
		founding := engine.Founding{Index: index}
		if index < shards && shards > 1 {
			founding.Layout = a.addresses[:shards]
		}
		a.addPair(founding)
	}
	s.apps = append(s.apps, a)
	return a
}

func (a *App) addPair(founding engine.Founding) {
	c := &replicas{world: a.world, network: a.network, witness: &witness{network: a.network}, sync: a.chance(0.3)}
	names := a.addresses[founding.Index]
	for i, name := range names {
		m := c.addMachine(name, c.witness, node.Config{Bind: a.binder(0), Peer: names[1-i], Sync: c.sync, Founding: founding})
		m.onStep = m.announcer()
		c.pair[i] = m
	}
	a.pairs = append(a.pairs, c)
}

// announcer returns what records each time that a machine becomes a primary.
func (m *machine) announcer() func() {
	announced := 0 // a life
	return func() {
		if m.node.Role() != admin.Primary {
			announced = 0
		} else if announced != m.life {
			announced = m.life
			m.record(true, "%s is the primary", m.label())
		}
	}
}

func (m *machine) label() string { return strings.TrimSuffix(m.name, ":1") }

// Shards returns how many the app has now.
func (a *App) Shards() int {
	a.wait("a primary", func() bool { return a.pairs[0].primary() != nil })
	return a.pairs[0].standing().Place.Count
}

func (a *App) machines() (all []*machine) {
	for _, c := range a.pairs {
		all = append(all, c.pair[:]...)
	}
	return all
}

// unfinished returns the layout of a reshard for which some shard is paused, as its log says, or "".
func (a *App) unfinished() string {
	for _, c := range a.pairs {
		standing := c.standing()
		if standing.Phase != move.Serving {
			return standing.Next
		}
	}
	return ""
}

// anotherLayout returns one with more or fewer shards than the app has.
func (a *App) anotherLayout() string {
	standing := a.pairs[0].standing()
	for {
		count := 1 + a.random.IntN(len(a.addresses))
		if count != standing.Place.Count {
			return a.addresses[:count].String()
		}
	}
}

func (a *App) allPaired() bool {
	return !slices.ContainsFunc(a.pairs, func(c *replicas) bool { return !c.paired() })
}

// awaitCoordinators waits for every run to end, and for what they sent to arrive.
func (a *App) awaitCoordinators() {
	a.await("the end of every coordinator", func() bool { return len(a.coordinators) == 0 })
	a.runFor(time.Second)
	a.await("every pair in sync", a.allPaired)
}

// finishReshard does what the log of a paused shard advises. With no faults, that must work.
func (a *App) finishReshard() {
	a.awaitCoordinators()
	layout := a.unfinished()
	if layout == "" {
		return
	}
	p := a.startCoordinator(layout, false)
	a.awaitCoordinators()
	if a.unfinished() != "" {
		a.failf("the app is still paused after a reshard to %s was run again, which returned: %v", layout, p.err)
	}
}
