package sim

import (
	"errors"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

// version is one build of an app's program.
type version struct {
	bind   func() glue.Binding
	schema *model.Schema
	codec  *jsonform.Codec
}

func (s *System) versionOf(bind func() glue.Binding) version {
	binding := bind()
	if binding.State == nil || binding.Err != nil {
		s.Failf("%v", binding.Check())
	}
	schema, err := model.Decode(binding.State.Schema)
	if err != nil {
		s.Failf("%v", err)
	}
	return version{bind, schema, jsonform.New(schema)}
}

// Model returns that of the app's latest version.
func (a *App) Model() *model.Schema { return a.versions[len(a.versions)-1].schema }

// AddUpgrade gives the app a later program. Each storm deploys it, with rollbacks on the way if its model allows those.
func (a *App) AddUpgrade(bind func() glue.Binding) {
	later := a.versionOf(bind)
	if a.hasStarted || len(a.versions) > 1 {
		a.Failf("%s can be given one upgrade, before any message is sent", a.Name)
	}
	if breaks := later.schema.Breaks(a.Model()); len(breaks) > 0 {
		a.Failf("the later model of %s cannot read the earlier one's data: %s", a.Name, strings.Join(breaks, "; "))
	}
	a.versions = append(a.versions, later)
	for _, m := range a.machines() {
		m.onFatal = func(err error) {
			m.held = false
			if a.mayRollBack() || a.installed[m] == 0 || !errors.Is(err, engine.ErrIncompatible) { // the earlier program has yet to be stopped
				a.failf("%s has ended for good: %v", m.label(), err)
			}
		}
	}
}

func (a *App) mayRollBack() bool { return len(a.Model().BarsRollback(a.versions[0].schema)) == 0 }

// binder returns what a node that runs a version calls for its handlers.
func (a *App) binder(number int) func() glue.Binding {
	return func() glue.Binding {
		v := a.versions[number]
		binding := v.bind()
		for _, r := range a.requests {
			if declared := v.schema.Channel(r.channel); declared != nil {
				binding.Effects = slices.Concat(binding.Effects, effect.Requests(&binding, v.schema, declared, r.call))
			}
		}
		for i := range binding.Effects {
			a.recordAttempts(&binding.Effects[i])
		}
		return binding
	}
}

// deployAtRandom gives one node the other version, or else gives one pair the later.
func (a *App) deployAtRandom() {
	pair := oneOf(a.world, a.pairs...).pair[:]
	if !a.mayRollBack() {
		a.deploy(pair[0], 1)
		a.deploy(pair[1], 1)
		return
	}
	m := oneOf(a.world, pair...)
	a.deploy(m, 1-a.installed[m])
}

// deploy installs a version, and stops the node as soon as it can hear.
func (a *App) deploy(m *machine, number int) {
	if a.installed[m] == number {
		return
	}
	a.record(true, "%s is %s", m.label(), [...]string{"rolled back", "upgraded"}[number])
	a.installed[m] = number
	m.config.Bind = a.binder(number)
	m.reopen = nil
	m.outdated = m.node != nil
	m.wake()
}

func (a *App) finishUpgrade() {
	if len(a.versions) == 1 {
		return
	}
	for _, m := range a.machines() {
		a.deploy(m, 1)
	}
	a.await("the end of the upgrade", func() bool {
		return a.allPaired() && !slices.ContainsFunc(a.machines(), func(m *machine) bool { return m.outdated })
	})
}
