package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
)

// Go cannot stop an attempt that ignores its context. No more of a type are run while this many are left over.
const maxStuckAttempts = 4096

// launcher implements effect.Launcher, with a goroutine for each attempt.
type launcher struct {
	wake  func()
	share func()

	// The node's goroutine alone uses these.
	life   context.Context // nil until an attempt is launched
	cancel context.CancelFunc

	mutex   sync.Mutex
	results []func()
	stuck   map[uint32]int // by type of message
}

func (l *launcher) Launch(a *effect.Attempt, done func(effect.Result)) {
	if l.life == nil {
		l.life, l.cancel = context.WithCancel(context.Background())
		l.share()
	}
	report := func(result effect.Result) {
		l.mutex.Lock()
		l.results = append(l.results, func() { done(result) })
		l.mutex.Unlock()
		l.wake()
	}
	if l.countStuck(a, 0) >= maxStuckAttempts {
		report(effect.Retry(frame.Failed, fmt.Sprintf("%d earlier attempts have ignored their contexts, and are still running", maxStuckAttempts)))
		return
	}
	go l.run(l.life, a, report)
}

// run gives an attempt a moment past its timeout in which to return its own error.
func (l *launcher) run(life context.Context, a *effect.Attempt, report func(effect.Result)) {
	const grace = 100 * time.Millisecond
	timeout := a.Effect.Policy.Timeout
	ctx, cancel := context.WithTimeout(life, timeout)
	defer cancel()
	abandon := time.AfterFunc(timeout+grace, func() {
		l.countStuck(a, 1)
		if life.Err() == nil {
			report(a.TimedOut())
		}
	})
	start := time.Now()
	result := a.Run(ctx)
	result.Took = time.Since(start)
	switch {
	case !abandon.Stop():
		l.countStuck(a, -1)
	case life.Err() != nil:
	case ctx.Err() != nil && !result.Final:
		report(a.TimedOut())
	default:
		report(result)
	}
}

func (l *launcher) countStuck(a *effect.Attempt, more int) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stuck[a.Effect.Type] += more
	return l.stuck[a.Effect.Type]
}

func (l *launcher) CancelAll() {
	if l.life != nil {
		l.cancel()
		l.life = nil
	}
}

// deliver reports the attempts that have ended.
func (l *launcher) deliver() {
	if l.life == nil {
		return
	}
	l.mutex.Lock()
	results := l.results
	l.results = nil
	l.mutex.Unlock()
	for _, report := range results {
		report()
	}
}
