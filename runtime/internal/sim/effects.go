package sim

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/effect"
)

// launcher implements effect.Launcher. An attempt reaches the outside system at one instant, even if
// its node has meanwhile been replaced, and is reported at a later one. Its answer may be lost.
type launcher struct {
	*machine
	born int
}

func (l *launcher) Launch(a *effect.Attempt, done func(effect.Result)) {
	report := func(delay time.Duration, result effect.Result) {
		worker{machine: l.machine, born: l.born}.later(delay, false, func() {
			done(result)
			l.wake()
		})
	}
	l.after(l.about(5*time.Millisecond), func() {
		result := a.Run(context.Background())
		if l.chance(0.05) {
			report(a.Effect.Policy.Timeout, a.TimedOut())
		} else {
			report(l.about(10*time.Millisecond), result)
		}
	})
}

func (*launcher) CancelAll() {}
