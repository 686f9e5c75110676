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
	reported := false
	report := func(delay time.Duration, result effect.Result) {
		if reported {
			return
		}
		reported = true
		worker{machine: l.machine, born: l.born}.later(delay, false, func() {
			done(result)
			l.wake()
		})
	}
	l.after(a.Effect.Policy.Timeout, func() { report(0, a.TimedOut()) })
	l.after(l.about(5*time.Millisecond), func() {
		l.spawn(func() {
			result := a.Run(context.Background())
			if l.calm || !l.chance(0.05) {
				report(l.about(10*time.Millisecond), result)
				return
			}
			l.record(true, "the answer to attempt %d of effect %s is lost", a.Attempt.Attempt, a.ID)
			report(l.about(200*time.Millisecond), a.TimedOut())
		})
	})
}

func (*launcher) CancelAll() {}
